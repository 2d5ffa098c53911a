#pragma once

#include <memory>
#include <string>
#include <vector>

#include <halfcheck/detail/erased.hpp>

#include "verify/scalar/subject/subject.hpp"
#include "verify/operations/instance_norm/checks.hpp"
#include "verify/operations/roi_pool/kernel.hpp"

// Subjects from the C ABI, which the C++ API uses too. These throw std::invalid_argument if it does not offer what is
// asked for.
namespace halfcheck::verify::abi {

using halfcheck::detail::Erased;

Target target_of(const Erased& given);

Subject scalar_subject(const Erased& given);

roi_pool::Kernel roi_pool_kernel(const Erased& given, const RoiPoolContract& contract);

/// One for each pass that it has. `name` is that of the forward pass, channels first.
std::vector<instance_norm::NormSubject> instance_norm_subjects(const Erased& given, const std::string& name,
                                                               Layout layout,
                                                               const instance_norm::NormContract& contract);

/// A host subject from the address of a C function with the operation's types, halves being uint16_t.
Subject subject_of_symbol(const Signature& signature, void* address);

}  // namespace halfcheck::verify::abi
