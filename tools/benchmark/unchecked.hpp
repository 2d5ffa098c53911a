#pragma once

#include <string_view>

namespace halfcheck::bench {

/// The device time of all 2^32 cases of "f16_add", "f16_gt" or "f32_to_f16" in a plain loop, with nothing checked.
/// For "f16_fma", that of the 2^32 triples with one first operand.
double unchecked_seconds(std::string_view operation);

}  // namespace halfcheck::bench
