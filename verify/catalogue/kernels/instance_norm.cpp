// The built-in instance-norm checks.
#include "verify/operations/instance_norm/checks.hpp"
#include "verify/catalogue/kernels/cudnn.hpp"

namespace halfcheck::verify::instance_norm {
namespace {

void add_library(std::vector<Check>& checks, Target target) {
  const auto add = [&](const std::string& name, const Variant& variant) {
    checks.push_back(make_check({.name = "halfcheck" + name,
                                 .target = target,
                                 .kernel = target == Target::cpu ? library_on_host : library_on_device,
                                 .variant = variant,
                                 .contract = {.accuracy = Accuracy::tight}}));
  };
  // Each tensor type meets every pattern in weights of both types.
  constexpr Layout last = Layout::channels_last;
  add("", {});
  add("/f32", {.type = F32::type, .weights = F32::type});
  add("/channels-last", {.weights = F32::type, .layout = last});
  add("/f32-channels-last", {.type = F32::type, .layout = last});
  add("/backward", {.backward = true});
  add("/backward-f32-channels-last", {.type = F32::type, .weights = F32::type, .layout = last, .backward = true});
}

Check cudnn_check(const std::string& name, Type type) {
  NormSubject subject{.name = name,
                      .target = Target::cuda,
                      .kernel = cudnn_on_device,
                      .variant = {.type = type, .weights = type, .has_leaky_relu = false}};
  Check check = make_check(subject);
  subject.contract.sum_depth = 256;  // the limit of its known deviation; see docs/instance-norm.md
  // Looked for only now, so that listing the checks does not load it.
  check.run = [run = check.run, run_deeper = make_check(subject).run](RunContext& context, Result& result) {
    if (!cudnn_problem().empty()) {
      result.status = Status::skipped;
      result.reason = cudnn_problem();
      return;
    }
    result.notes.push_back("cuDNN " + cudnn_version());
    Result deeper = result;
    run(context, result);
    // Witnesses come in the order of the cases, and that case is the last.
    if (result.status != Status::fail || result.witnesses.empty()) return;
    if (!result.witnesses.front().place.starts_with(outlier_case)) return;
    run_deeper(context, deeper);
    if (deeper.status != Status::pass) return;
    result.status = Status::waived;
    result.reason =
        "a lone outlier moves cuDNN's mean beyond the bound for a tree, but not beyond that for sums 256 deep";
  };
  return check;
}

}  // namespace

void add_checks(std::vector<Check>& checks) {
  add_library(checks, Target::cpu);
  add_library(checks, Target::cuda);
  checks.push_back(cudnn_check("cudnn", F16::type));
  checks.push_back(cudnn_check("cudnn/f32", F32::type));
}

}  // namespace halfcheck::verify::instance_norm
