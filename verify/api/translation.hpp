#pragma once

#include <vector>

#include <halfcheck/kernels.hpp>
#include <halfcheck/sweep.hpp>

#include "verify/scalar/check/scalar_check.hpp"

namespace halfcheck::verify {
class Settings;
namespace instance_norm {
struct NormSubject;
}
}  // namespace halfcheck::verify

// From the public types to the engine's. These throw std::invalid_argument.
namespace halfcheck::verify::api {

Contract contract_for(const Operation& operation, const halfcheck::Contract& contract);

/// Refuses a function whose types do not suit the operation.
Subject subject_for(const Operation& operation, const halfcheck::detail::ErasedFunction& function);
Subject lane_for(const Operation& operation, const halfcheck::PackedSubject& packed, std::size_t lane);

std::vector<instance_norm::NormSubject> subjects_of(const halfcheck::detail::ErasedInstanceNorm& kernel);

RunContext context_for(const Options& options, bool needs_gpu);

/// Runs the checks of a kernel, with the shapes and views of `options`. A UsageError becomes std::invalid_argument.
halfcheck::Report run_kernel(const std::function<std::vector<Check>(const Settings&)>& make_checks,
                             const halfcheck::Options& options);

}  // namespace halfcheck::verify::api
