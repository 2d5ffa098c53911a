#pragma once

#include <cstdint>

#include "verify/operations/roi_pool/kernel.hpp"

namespace halfcheck::tests {

enum class RoiFault : std::uint8_t {
  none,
  starts_from_zero,
  starts_from_lowest,
  nan_propagates,
  last_wins,
  index_in_half,
  geometry_in_half,
  geometry_in_float,
  geometry_in_double,
  truncates_corners,
  excludes_end,
  ignores_image,
  drops_last_cell,
  flushes_subnormals,
  orders_zeros,
  packed_store,
  skips_empty_bins,
  sums_backwards,  ///< No fault: any order of additions is allowed.
  sums_in_half,
  stores_gradients,
  never_clears,
  packed_atomic,
};

/// ROI pool for half on the host, as a textbook has it, with one fault. It shares no code with the library's kernel or
/// the references. It claims the default contract, and fails the test if it is given a box that is not ordinary.
verify::roi_pool::Kernel textbook_roi_pool(RoiFault fault);

}  // namespace halfcheck::tests
