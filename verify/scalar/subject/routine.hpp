#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <type_traits>

#include "verify/scalar/subject/subject.hpp"

namespace halfcheck::verify {

/// A Subject as plain data: function pointers, and a small callable for them to work on. The catalogue has thousands
/// of subjects, and a std::function of each one's own type would take much of its build time.
struct Routine {
  class State {
   public:
    template <class Callable>
    void hold(const Callable& callable) {
      static_assert(std::is_trivially_copyable_v<Callable> && sizeof callable <= sizeof bytes_ &&
                    alignof(Callable) <= alignof(State));
      new (bytes_.data()) Callable(callable);
    }
    template <class Callable>
    const Callable& as() const {
      return *std::launder(reinterpret_cast<const Callable*>(bytes_.data()));
    }

   private:
    alignas(8) std::array<std::byte, 40> bytes_{};
  };

  // Each member is that of Subject.
  Target target = Target::cpu;
  void (*run)(const State&, const Batch&) = nullptr;
  void (*run_fused)(const State&, const FusedLaunch&) = nullptr;
  Rules fused_rules{};
  bool fused_uses_intervals = false;
  const char* unavailable = "";

  State state{};
  bool has_other_lane = false;
  State beside_others{};  ///< The state for Subject::run_beside_others.
};

Subject subject_of(const Routine& routine);

}  // namespace halfcheck::verify
