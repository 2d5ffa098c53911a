#pragma once

#include <string>
#include <vector>

#include "verify/run/check.hpp"
#include "verify/operations/instance_norm/cases.hpp"
#include "verify/operations/instance_norm/judge.hpp"
#include "verify/operations/instance_norm/kernel.hpp"

namespace halfcheck::verify::instance_norm {

struct NormSubject {
  std::string name;  ///< SUBJECT[/VARIANT]
  Target target = Target::cpu;
  NormKernel kernel{};
  Variant variant{};
  NormContract contract{};
};

/// What a user's kernel has after its name: "", "/backward", "/channels-last" or "/backward-channels-last".
const char* suffix_of(const Variant& variant);

/// A kernel on all the built-in cases.
Check make_check(const NormSubject& subject);

/// Results that were made elsewhere, one tensor for each role. The problem must not be empty.
Check check_of_given(Problem problem, const NormContract& contract, const std::vector<Role>& roles, Outputs outputs);

/// One launch of a kernel, with its judge. The tensor driver runs it.
TensorCase make_case(Problem problem, const NormContract& contract, const NormKernel& kernel, int threads);

/// The library on both targets, and cuDNN.
void add_checks(std::vector<Check>& checks);

}  // namespace halfcheck::verify::instance_norm
