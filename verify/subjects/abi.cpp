#include "verify/subjects/abi.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <mutex>
#include <stdexcept>

#include <fmt/format.h>

#include "verify/numbers/text.hpp"
#include "verify/operations/roi_pool/checks.hpp"

#include "verify/run/watch.hpp"

namespace halfcheck::verify::abi {
namespace {

void require(bool holds, const std::string& message) {
  if (!holds) throw std::invalid_argument(message);
}

void require_success(int code) {
  if (code != 0) throw std::runtime_error(fmt::format("the subject returned the error code {}", code));
}

/// By their codes.
constexpr std::array types{F16::type,  F32::type,  F64::type,  BF16::type,     I32::type,
                           I64::type,  E4M3::type, E5M2::type, E4M3FNUZ::type, E5M2FNUZ::type,
                           E2M3::type, E3M2::type, E2M1::type, E8M0::type,     U8::type};

Type type_of(std::uint32_t code) { return type_of_code(code, HALFCHECK_BF16); }

Views views_of(const halfcheck_subject& subject, Views most) {
  return (subject.flags & HALFCHECK_NO_VIEWS) != 0 ? Views::none : most;
}

void* stream_on(Target target) { return target == Target::cuda ? thread_stream() : nullptr; }

/// Launchers often share a workspace, so one call ends before the next starts. To wait for a turn is not to hang.
class Launcher {
 public:
  explicit Launcher(const Erased& given) : given_(given), target_(target_of(given)) {}

  template <class Call>
  void operator()(int (*function)(void*, const Call*), Call call) const {
    call.stream = stream_on(target_);
    Pulse pulse;
    std::unique_lock lock(*mutex_, std::defer_lock);
    for (bool is_ours = false; !is_ours; pulse()) is_ours = lock.try_lock_for(std::chrono::milliseconds(100));
    const int code = function(given_.subject.context, &call);
    if (code == HALFCHECK_REFUSED && std::is_same_v<Call, halfcheck_call>)
      throw std::invalid_argument("it returned HALFCHECK_REFUSED");
    require_success(code);
    if (target_ == Target::cuda) finish_device_work();
    pulse();
  }

  void operator()(int (*function)(void*, const halfcheck_roi_pool*), const RoiPoolShape& shape,
                  halfcheck_roi_pool call) const {
    call.images = shape.images;
    call.channels = shape.channels;
    call.height = shape.height;
    call.width = shape.width;
    call.rois = shape.rois;
    call.pooled_height = shape.pooled_height;
    call.pooled_width = shape.pooled_width;
    (*this)(function, call);
  }

 private:
  Erased given_;
  Target target_;
  std::shared_ptr<std::timed_mutex> mutex_ = std::make_shared<std::timed_mutex>();
};

halfcheck_instance_norm call_of(const instance_norm::NormCall& call) {
  const InstanceNorm& norm = call.norm;
  return {.images = norm.images,
          .channels = norm.channels,
          .depth = norm.depth,
          .height = norm.height,
          .width = norm.width,
          .channels_last = norm.layout == Layout::channels_last ? 1 : 0,
          .negative_slope = norm.negative_slope,
          .epsilon = norm.epsilon,
          .input = call.input,
          .scale = call.scale,
          .bias = call.bias,
          .output = call.output,
          .grad_output = call.grad_output,
          .grad_input = call.grad_input,
          .grad_scale = call.grad_scale,
          .grad_bias = call.grad_bias};
}

/// A call of a declared operation, as ABI 2 has it.
void launch_declared(const Launcher& launch, const halfcheck_subject& subject, const TensorOperation& operation,
                     const TensorCall& call) {
  std::deque<std::string> names;  // it never moves them
  std::vector<halfcheck_tensor> tensors;
  const auto add = [&](std::string name, const TensorRef& tensor) {
    const auto code = static_cast<std::uint32_t>(std::ranges::find(types, tensor.spec.type) - types.begin());
    tensors.push_back({names.emplace_back(std::move(name)).c_str(), tensor.as(), code,
                       static_cast<std::uint32_t>(tensor.spec.shape.size()), tensor.spec.shape.data(),
                       tensor.spec.strides.data()});
  };
  const std::vector<TensorRole> inputs = operation.inputs(call.is_backward);
  const std::vector<TensorRole> outputs = operation.outputs(call.is_backward);
  for (std::size_t k = 0; k < call.arguments.size(); ++k) add(inputs.at(k).name, call.arguments[k]);
  for (std::size_t k = 0; k < call.saved.size(); ++k) add(operation.results[k + 1].name, call.saved[k]);
  for (std::size_t k = 0; k < call.results.size(); ++k) add(outputs.at(k).name, call.results[k]);

  std::vector<halfcheck_option> options;
  for (std::size_t k = 0; k < call.parameters.size(); ++k) {
    const auto set = [&](const char* suffix, double value) {
      options.push_back(
          {names.emplace_back(fmt::format("{}{}", operation.parameter_names.at(k), suffix)).c_str(), value});
    };
    std::visit(
        [&]<class Value>(Value value) {
          if constexpr (std::is_arithmetic_v<Value>) {
            set("", static_cast<double>(value));
          } else {
            set("_height", value.first);
            set("_width", value.second);
          }
        },
        call.parameters[k]);
  }
  launch(call.is_backward ? subject.backward : subject.forward,
         halfcheck_call{names.emplace_back(operation.name).c_str(), tensors.size(), tensors.data(), options.size(),
                        options.data(), nullptr});
}

std::vector<Check> declared_checks(const TensorOperation& operation, const Erased& given, const std::string& name,
                                   Settings settings) {
  const halfcheck_subject& subject = given.subject;
  require(subject.forward != nullptr, "the subject has a `backward` and no `forward`");
  require(subject.backward == nullptr || operation.has_backward(),
          fmt::format("{} has no backward pass", operation.name));
  require((subject.flags & HALFCHECK_TAKES_LEAKY_RELU) == 0,
          "a leaky ReLU is checked through instance_norm_forward, and not through `forward`");
  if ((subject.flags & HALFCHECK_TAKES_INVALID_BOXES) != 0) settings.set("invalid_boxes", "empty");
  const TensorSubject declared{
      .name = name,
      .target = target_of(given),
      .type = type_of(subject.tensor_type),
      .weights = type_of(subject.parameter_type),
      .output = type_of((subject.flags & HALFCHECK_HAS_OUTPUT_TYPE) != 0 ? subject.output_type : subject.tensor_type),
      .has_backward = subject.backward != nullptr,
      .results = (subject.flags & HALFCHECK_NO_ARGMAX) != 0 ? 1 : operation.results.size(),
      .views = views_of(subject, Views::strided),
      .kernel = declared_kernel({std::shared_ptr<void>(), &operation}, given)};
  for (const Type type : {declared.type, declared.weights, *declared.output})
    require(std::ranges::count(operation.types, type) != 0,
            fmt::format("{} is not checked in {}", operation.name, numpy_name(type)));
  return operation.sweep(declared, settings);
}

}  // namespace

Type type_of_code(std::uint32_t code, std::uint32_t last) {
  require(code <= last, fmt::format("the subject has the unknown type {}", code));
  return types.at(code);
}

TensorKernel declared_kernel(const std::shared_ptr<const TensorOperation>& operation, const Erased& given) {
  return [launch = Launcher(given), subject = given.subject, operation](const TensorCall& call) {
    launch_declared(launch, subject, *operation, call);
  };
}

Target target_of(const Erased& given) {
  require(given.subject.target <= HALFCHECK_ON_CUDA,
          fmt::format("the subject has the unknown target {}", given.subject.target));
  return given.subject.target == HALFCHECK_ON_CPU ? Target::cpu : Target::cuda;
}

Subject scalar_subject(const Erased& given) {
  require(given.subject.batch != nullptr, "the subject has no batch function");
  const Target target = target_of(given);
  const auto run = [given, stream = stream_on(target)](const Batch& batch) {
    const halfcheck_batch call{batch.count, batch.a, batch.b, batch.c, batch.results, stream};
    require_success(given.subject.batch(given.subject.context, &call));
  };
  return {.target = target,
          .run = run,
          .short_batches = target == Target::cpu ? Subject::most_short_batches : Subject::fewer_short_batches};
}

roi_pool::Kernel roi_pool_kernel(const Erased& given, const RoiPoolContract& contract) {
  const halfcheck_subject& subject = given.subject;
  require(subject.roi_pool_forward != nullptr || subject.roi_pool_backward != nullptr,
          "the subject has neither pass of ROI pool");
  roi_pool::Kernel kernel{.target = target_of(given),
                          .type = type_of(subject.tensor_type),
                          .box_type = type_of(subject.parameter_type),
                          .views = views_of(subject, Views::misaligned),
                          .model = {contract, (subject.flags & HALFCHECK_TAKES_INVALID_BOXES) != 0},
                          .has_argmax = (subject.flags & HALFCHECK_NO_ARGMAX) == 0};
  require(kernel.box_type != BF16::type && kernel.box_type->bits >= roi_pool::box_type_for(kernel.type).bits,
          "the subject's boxes must be no narrower than its tensors, and floats beside bfloat16");
  const Launcher launch(given);
  if (const auto function = subject.roi_pool_forward) {
    kernel.forward = [launch, function](const roi_pool::ForwardCall& call) {
      launch(function, call.shape,
             {.spatial_scale = call.scale,
              .boxes = call.boxes,
              .input = call.input,
              .output = call.output,
              .argmax = call.argmax});
    };
  }
  if (const auto function = subject.roi_pool_backward) {
    kernel.backward = [launch, function](const roi_pool::BackwardCall& call) {
      launch(function, call.shape,
             {.boxes = call.boxes,
              .argmax = const_cast<std::int32_t*>(call.argmax),
              .grad_output = call.grad_output,
              .grad_input = call.grad_input});
    };
  }
  return kernel;
}

std::vector<instance_norm::NormSubject> instance_norm_subjects(const Erased& given, const std::string& name,
                                                               Layout layout, const InstanceNormContract& contract) {
  const halfcheck_subject& subject = given.subject;
  instance_norm::Variant variant{.type = type_of(subject.tensor_type),
                                 .weights = type_of(subject.parameter_type),
                                 .layout = layout,
                                 .has_leaky_relu = (subject.flags & HALFCHECK_TAKES_LEAKY_RELU) != 0,
                                 .takes_both_weights = false};
  require(variant.type != F64::type && variant.weights != F64::type,
          "instance norm is checked in half, bfloat16 and float only");
  const Launcher launch(given);
  std::vector<instance_norm::NormSubject> subjects;
  for (const auto function : {subject.instance_norm_forward, subject.instance_norm_backward}) {
    if (function != nullptr) {
      subjects.push_back({name + suffix_of(variant),
                          target_of(given),
                          [launch, function](const instance_norm::NormCall& call) { launch(function, call_of(call)); },
                          variant,
                          contract,
                          {},
                          views_of(subject, Views::misaligned)});
    }
    variant.backward = true;
  }
  require(!subjects.empty(), "the subject has neither pass of instance norm");
  return subjects;
}

std::vector<Check> tensor_checks(const TensorOperation& operation, const Erased& given, const std::string& name,
                                 const Settings& settings) {
  if (given.subject.forward != nullptr || given.subject.backward != nullptr)
    return declared_checks(operation, given, name, settings);
  // ABI 1 has a struct for each of two operations.
  if (&operation == &roi_pool::operation()) {
    return checks_of(roi_pool_kernel(given, roi_pool::contract_of(roi_pool_kernel(given, {}).type, settings)), name,
                     settings);
  }
  require(&operation == &instance_norm::operation(), "the subject has no `forward`");
  return checks_of(
      instance_norm_subjects(given, name, instance_norm::layout_of(settings), instance_norm::contract_of(settings)),
      settings);
}

}  // namespace halfcheck::verify::abi
