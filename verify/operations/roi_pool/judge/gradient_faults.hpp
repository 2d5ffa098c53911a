#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <halfcheck/format.hpp>

namespace halfcheck::verify::roi_pool {

struct WrongCell {
  std::vector<std::uint64_t> terms;
  std::uint64_t got;
};

/// The faults of a backward pass whose prediction gives the bits of some wrong cells. With no cell, all do.
struct GradientFaults {
  bool in_half = true;
  bool stored = true;
  bool dropped = true;
  bool not_cleared = true;

  static GradientFaults of(Format format, const std::vector<WrongCell>& cells);

  /// Keeps those that also explain another case.
  void narrow_to(const GradientFaults& other);
  /// Names the one that predicts most narrowly, or gives "".
  std::string text(Format format) const;
};

}  // namespace halfcheck::verify::roi_pool
