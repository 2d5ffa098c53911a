#pragma once

#include <array>
#include <boost/core/noncopyable.hpp>
#include <cfenv>
#include <cstdint>
#include <optional>

namespace halfcheck::verify {

/// A state of the host's floating-point unit.
enum class HostMode : std::uint8_t { standard, round_up, round_down, round_toward_zero, flush_to_zero };

inline constexpr std::array unusual_host_modes{HostMode::round_up, HostMode::round_down, HostMode::round_toward_zero,
                                               HostMode::flush_to_zero};

/// Puts the calling thread in a mode, and on leaving restores what it found, whatever a subject did in between.
class HostModeScope : boost::noncopyable {
 public:
  explicit HostModeScope(HostMode mode = HostMode::standard);
  ~HostModeScope();

 private:
  std::optional<std::fenv_t> saved_;  ///< Empty if it found the standard mode, and kept it.
};

}  // namespace halfcheck::verify
