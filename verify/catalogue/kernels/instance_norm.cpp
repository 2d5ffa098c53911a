// The built-in instance-norm checks.
#include "verify/catalogue/kernels/cudnn.hpp"
#include "verify/catalogue/kernels/kernels.hpp"

namespace halfcheck::verify::instance_norm {
namespace {

template <class T, class W, class Run>
void run_as(const NormCall& call, Run run) {
  const auto* input = static_cast<const T*>(call.input);
  const auto* scale = static_cast<const W*>(call.scale);
  const auto* bias = static_cast<const W*>(call.bias);
  if (call.grad_output == nullptr) {
    run(InstanceNormForward<T, W>{call.norm, input, scale, bias, static_cast<T*>(call.output)});
  } else {
    run(InstanceNormBackward<T, W>{call.norm, input, scale, bias, static_cast<const T*>(call.grad_output),
                                   static_cast<T*>(call.grad_input), static_cast<W*>(call.grad_scale),
                                   static_cast<W*>(call.grad_bias)});
  }
}

/// Calls `run` with the library's typed form of the call.
template <class Run>
void run_typed(const NormCall& call, Run run) {
  const bool half_weights = call.weights.bits == 16;
  if (call.type == BF16::type) {
    half_weights ? run_as<Bfloat16Bits, Bfloat16Bits>(call, run) : run_as<Bfloat16Bits, float>(call, run);
  } else if (call.weights == BF16::type) {
    run_as<float, Bfloat16Bits>(call, run);
  } else if (call.type == F16::type) {
    half_weights ? run_as<HalfBits, HalfBits>(call, run) : run_as<HalfBits, float>(call, run);
  } else {
    half_weights ? run_as<float, HalfBits>(call, run) : run_as<float, float>(call, run);
  }
}

NormSubject library(Target target, const Variant& variant, const std::string& suffix) {
  return {"halfcheck" + suffix,
          target,
          target == Target::cpu ? library_on_host : library_on_device,
          variant,
          {.accuracy = Accuracy::tight}};
}

void add_library(std::vector<Check>& checks, Target target) {
  const auto add = [&](const std::string& suffix, const Variant& variant) {
    checks.push_back(make_check(library(target, variant, suffix)));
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
  check.run = [run = check.run, run_deeper = make_check(subject).run, variant = subject.variant](RunContext& context,
                                                                                                 Result& result) {
    if (!cudnn_problem().empty()) {
      result.status = Status::skipped;
      result.reason = cudnn_problem();
      return;
    }
    result.notes.push_back("cuDNN " + cudnn_version());
    Result deeper = result;
    run(context, result);
    // Witnesses come in the order of the cases, and the outliers are the last.
    if (result.status != Status::fail || result.witnesses.empty()) return;
    if (result.witnesses.front().index >> 32 != recipes(variant, result.level).size() - 1) return;
    run_deeper(context, deeper);
    if (deeper.status != Status::pass) return;
    result.status = Status::waived;
    result.reason =
        "a lone outlier moves cuDNN's mean beyond the bound for a tree, but not beyond that for sums 256 deep";
  };
  return check;
}

}  // namespace

void library_on_host(const NormCall& call) {
  run_typed(call, [](const auto& typed) { instance_norm_on_host(typed); });
}

void library_on_device([[maybe_unused]] const NormCall& call) {
#if HALFCHECK_WITH_CUDA
  const DeviceBuffer workspace(instance_norm_workspace_bytes(call.norm));
  run_typed(call, [&](const auto& typed) {
    const cudaError_t status =
        instance_norm_on_device(typed, workspace.data(), static_cast<cudaStream_t>(thread_stream()));
    if (status != cudaSuccess)
      throw CudaError(std::string("CUDA error in instance norm: ") + cudaGetErrorString(status));
  });
#endif
  finish_device_work();
}

void add_checks(std::vector<Check>& checks) {
  add_library(checks, Target::cpu);
  add_library(checks, Target::cuda);
  checks.push_back(cudnn_check("cudnn", F16::type));
  checks.push_back(cudnn_check("cudnn/f32", F32::type));
}

void add_later_checks(std::vector<Check>& checks) {
  for (const Target target : {Target::cpu, Target::cuda}) {
    for (const Layout layout : {Layout::channels_first, Layout::channels_last}) {
      for (const bool backward : {false, true}) {
        const Variant variant{.layout = layout, .backward = backward};
        checks.push_back(shape_check_of(library(target, variant, suffix_of(variant))));
      }
    }
    checks.push_back(make_check(library(target, {.type = BF16::type, .weights = BF16::type}, "/bf16")));
    checks.push_back(make_check(
        library(target, {.type = BF16::type, .weights = F32::type, .layout = Layout::channels_last, .backward = true},
                "/backward-bf16-channels-last")));
  }
}

}  // namespace halfcheck::verify::instance_norm
