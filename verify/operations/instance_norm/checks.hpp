#pragma once

#include <string>
#include <vector>

#include "verify/operations/instance_norm/cases.hpp"
#include "verify/operations/instance_norm/judge.hpp"
#include "verify/operations/instance_norm/kernel.hpp"
#include "verify/operations/shapes.hpp"

namespace halfcheck::verify::instance_norm {

const TensorOperation& operation();
/// With its axes in the order of a layout, and for volumes with a third spatial one.
const TensorOperation& operation_in(Layout layout, bool of_volumes = false);

// These throw UsageError.
InstanceNormContract contract_of(const Settings& settings);
Layout layout_of(const Settings& settings);

struct NormSubject {
  std::string name;  ///< SUBJECT[/VARIANT]
  Target target = Target::cpu;
  NormKernel kernel{};
  Variant variant{};
  InstanceNormContract contract{};
  TensorKernel as_declared{};  ///< In place of `kernel`: one that takes the arguments which the operation declares.
  Views views = Views::misaligned;
};

/// What a user's kernel has after its name: "", "/backward", "/channels-last" or "/backward-channels-last".
const char* suffix_of(const Variant& variant);

/// A kernel on all the built-in cases.
Check make_check(const NormSubject& subject);

Check shape_check_of(const NormSubject& subject, const Shapes& given = {}, bool of_volumes = false);

/// The built-in cases and the shapes, for each of a user's passes; or only the shapes that `settings` give.
std::vector<Check> checks_of(const std::vector<NormSubject>& subjects, const Settings& settings);

/// Results that were made elsewhere, one tensor for each role. The problem must not be empty.
Check check_of_given(Problem problem, const InstanceNormContract& contract, const std::vector<Role>& roles,
                     Outputs outputs);

/// One launch of a kernel, with its judge. The tensor driver runs it.
TensorCase make_case(Problem problem, const NormSubject& subject, int threads);

}  // namespace halfcheck::verify::instance_norm
