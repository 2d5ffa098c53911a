#pragma once

#include "verify/numbers/type.hpp"
#include "verify/run/run_context.hpp"

namespace halfcheck::verify {

/// Sweeps all 2^32 floats through both lanes of the conversion to `type` that the interval test uses, against the
/// integer reference. False if any is wrong, or if the run is interrupted.
bool proves_narrowing(Type type, const RunContext& context);

}  // namespace halfcheck::verify
