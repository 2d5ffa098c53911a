#pragma once

#include <string>
#include <vector>

#include <halfcheck/detail/erased.hpp>

#include "verify/operations/instance_norm/checks.hpp"
#include "verify/operations/roi_pool/kernel.hpp"
#include "verify/scalar/subject/subject.hpp"

// Subjects from the C ABI, which the C++ API uses too. These throw std::invalid_argument if it does not offer what is
// asked for.
namespace halfcheck::verify::abi {

using halfcheck::detail::Erased;

Target target_of(const Erased& given);

Type type_of_code(std::uint32_t code, std::uint32_t last = HALFCHECK_U8);

/// Its `forward` and `backward`, with the tensors named as the operation names them.
TensorKernel declared_kernel(const std::shared_ptr<const TensorOperation>& operation, const Erased& given);

Subject scalar_subject(const Erased& given);

roi_pool::Kernel roi_pool_kernel(const Erased& given, const RoiPoolContract& contract);

/// One for each pass that it has. `name` is that of the forward pass, channels first.
std::vector<instance_norm::NormSubject> instance_norm_subjects(const Erased& given, const std::string& name,
                                                               Layout layout, const InstanceNormContract& contract);

/// The checks of a tensor operation, under the contract that `settings` state.
std::vector<Check> tensor_checks(const TensorOperation& operation, const Erased& given, const std::string& name,
                                 const Settings& settings);

/// A host subject from the address of a C function with the operation's types, halves being uint16_t.
Subject subject_of_symbol(const Signature& signature, void* address);

}  // namespace halfcheck::verify::abi
