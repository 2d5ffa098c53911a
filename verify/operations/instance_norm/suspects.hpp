#pragma once

#include <bitset>
#include <string_view>

#include "verify/operations/instance_norm/judge.hpp"

// Known faults, each tested by predicting what it would have returned. They explain a verdict, and never change one.
namespace halfcheck::verify::instance_norm {

/// Where several explain the same results, the earlier is named. So the narrower predictions come first.
enum class Fault : std::uint8_t {
  lost_nan,
  saturated_results,
  flushed_results,
  flushed_inputs,
  truncated_results,
  epsilon_in_half,
  epsilon_outside_root,
  epsilon_left_out,
  variance_in_half,
  sum_in_half,
  sample_variance,
  padding_in_variance,
  other_image,
  whole_batch,
  mean_in_half,
  float_overflow,
  squares_in_half,
  dropped_tail,
  one_pass_variance,
  scale_by_plane,
  other_slope,
  half_arithmetic,
  gradient_without_mean,
  gradient_without_variance,
  gradient_in_half,
  partial_sums_in_half,
};
inline constexpr std::size_t fault_count = static_cast<std::size_t>(Fault::partial_sums_in_half) + 1;

/// It follows "consistent with".
std::string_view name_of(Fault fault);

using Suspects = std::bitset<fault_count>;

/// The faults that would give what tensor `k` holds in one failing plane, or in one channel of a weight's gradient.
Suspects suspects_of(const Judge& judge, const Outputs& outputs, const Marks& marks, std::size_t k, std::size_t plane);

}  // namespace halfcheck::verify::instance_norm
