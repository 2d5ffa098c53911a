#pragma once

#include <cstddef>
#include <string>

#include "verify/run/run_context.hpp"
#include "verify/tensor/tensor_case.hpp"

namespace halfcheck::verify {

/// The kernel does not take a case that it may refuse.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Launched {
  Outputs outputs;
  std::string out_of_bounds;  ///< What the subject wrote that was not its to write. Empty if nothing.
};

/// Runs one case on a target, with every tensor between guard zones and the outputs filled beforehand.
Launched launch_guarded(const TensorCase& tensor_case, Target target, std::byte fill, const RunContext& context);

}  // namespace halfcheck::verify
