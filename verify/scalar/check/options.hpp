#pragma once

#include "verify/run/settings.hpp"
#include "verify/operations/instance_norm/problem.hpp"
#include "verify/scalar/operation/operation.hpp"
#include "verify/operations/roi_pool/reference/model.hpp"

// The contracts that options state. These throw UsageError.
namespace halfcheck::cli {

verify::Contract scalar_contract(const verify::Operation& operation, const OperationOptions& given);
RoiPoolContract roi_pool_contract(verify::Type type, const OperationOptions& given);
verify::instance_norm::NormContract instance_norm_contract(const OperationOptions& given);
Layout chosen_layout(const OperationOptions& given);

}  // namespace halfcheck::cli
