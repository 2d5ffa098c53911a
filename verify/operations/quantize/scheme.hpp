#pragma once

#include <array>
#include <map>
#include <string>

#include "verify/operations/settings.hpp"

// A quantiser gives each block of a matrix a scale, and each element a small float that it multiplies.
// docs/quantizers.md is the guide.
namespace halfcheck::verify::quantize {

/// How a power of two is chosen, from the block's largest magnitude.
enum class ScaleRule : std::uint8_t { floor, ceil, even, rceil };
inline const std::vector<std::string> scale_rules{"floor", "ceil", "even", "rceil"};

struct Scheme {
  static constexpr std::size_t whole = std::size_t{1} << 31;  ///< As a block's extent.

  Type element;
  Type scale;
  std::size_t block_rows = 1;
  std::size_t block_columns = whole;
  ScaleRule rule = ScaleRule::floor;
  double least_scale = 0;
  double global_scale = 1;
  bool is_packed = false;  ///< Two elements to a byte, the first in the low bits.
  bool is_finite = false;
  std::map<std::string, std::string> options{};  ///< As the user gave them.

  /// This one, with the user's options. Throws UsageError.
  Scheme with(const Settings& settings) const;
  std::string text() const;

  /// Those for an input of this shape, whose axes before the last are its rows.
  TensorSpec output_for(const Extents& shape) const;
  TensorSpec scales_for(const Extents& shape) const;
  double largest_element() const;
};

}  // namespace halfcheck::verify::quantize
