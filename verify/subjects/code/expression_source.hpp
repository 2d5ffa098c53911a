#pragma once

#include <string>

#include "verify/numbers/signature.hpp"
#include "verify/run/device/device.hpp"

namespace halfcheck::verify {

// The C functions that a source defines. The first is a kernel on a GPU; the last exists only on the host.
/// void (const void* a, const void* b, const void* c, void* results, size_t count)
inline constexpr const char* run_symbol = "halfcheck_run";
/// void (DenseBatch), a kernel, where fits_slabs().
inline constexpr const char* dense_symbol = "halfcheck_run_dense";
/// bool (int limits[10]): false unless the result's type is a half with numeric_limits.
inline constexpr const char* limits_symbol = "halfcheck_limits";

/// A C++14 source that computes `expression` on a batch. `half` is the name of the type of 16-bit floating operands,
/// and `label` is the file name that the compiler's messages give the expression.
std::string expression_source(const std::string& expression, const std::string& label, const Signature& signature,
                              const std::string& half, Target target);

}  // namespace halfcheck::verify
