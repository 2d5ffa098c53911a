#pragma once

#include <cstdint>

#include "verify/scalar/subject/subject.hpp"

namespace halfcheck::tests {

enum class DeviceFault : std::uint8_t {
  ties_away,         ///< f32_to_f16
  not_greater,       ///< f16_le
  flushed_sum,       ///< f16_add, judged through the interval test
  scattered_sum,     ///< f16_add, judged through the interval test: one bit wrong where the index is a multiple of
                     ///< 1,000,003
  wrong_in_a_crowd,  ///< f16_add: wrong at (1, 1), but only in a block's second warp or later
  illegal_address,   ///< f16_add
};

verify::Subject faulty_device_subject(DeviceFault fault);

}  // namespace halfcheck::tests
