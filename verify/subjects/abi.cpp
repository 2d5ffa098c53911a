#include "verify/subjects/abi.hpp"

#include <array>
#include <bit>
#include <chrono>
#include <mutex>
#include <stdexcept>

#include <fmt/format.h>

#include "verify/numbers/value.hpp"
#include "verify/operations/roi_pool/checks.hpp"
#include "verify/run/device/guarded_buffer.hpp"
#include "verify/run/watch.hpp"

namespace halfcheck::verify::abi {
namespace {

void require(bool holds, const std::string& message) {
  if (!holds) throw std::invalid_argument(message);
}

void require_success(int code) {
  if (code != 0) throw std::runtime_error(fmt::format("the subject returned the error code {}", code));
}

Type type_of(std::uint32_t code) {
  require(code <= HALFCHECK_F64, fmt::format("the subject has the unknown type {}", code));
  return std::array{F16::type, F32::type, F64::type}.at(code);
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
    require_success(function(given_.subject.context, &call));
    if (target_ == Target::cuda) finish_device_work();
    pulse();
  }

  /// With the boxes widened to the type that the subject takes.
  void operator()(int (*function)(void*, const halfcheck_roi_pool*), const RoiPoolShape& shape, Type box_type,
                  halfcheck_roi_pool call) const {
    call.images = shape.images;
    call.channels = shape.channels;
    call.height = shape.height;
    call.width = shape.width;
    call.rois = shape.rois;
    call.pooled_height = shape.pooled_height;
    call.pooled_width = shape.pooled_width;
    const Type wanted = type_of(given_.subject.parameter_type);
    if (wanted == box_type) return (*this)(function, call);

    Tensor boxes(box_type, std::size_t{5} * shape.rois);
    if (target_ == Target::cuda) copy_to_host(boxes.data(), call.boxes, boxes.size_in_bytes());
    const void* narrow = target_ == Target::cuda ? boxes.data() : call.boxes;
    GuardedBuffer wide(target_, boxes.size() * wanted.bytes());
    for (std::size_t i = 0; i < boxes.size(); ++i) {
      const double value = to_double(box_type, load_bits(box_type, narrow, i));
      store_bits(wanted, wide.host(), i,
                 wanted == F64::type ? std::bit_cast<std::uint64_t>(value)
                                     : std::bit_cast<std::uint32_t>(static_cast<float>(value)));
    }
    wide.send(boxes.size() * wanted.bytes());
    call.boxes = wide.on_target();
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

}  // namespace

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
                          .model = {contract, (subject.flags & HALFCHECK_TAKES_INVALID_BOXES) != 0},
                          .has_argmax = (subject.flags & HALFCHECK_NO_ARGMAX) == 0};
  require(type_of(subject.parameter_type).bits >= kernel.type.bits,
          "the subject's boxes must be no narrower than its tensors");
  const Launcher launch(given);
  if (const auto function = subject.roi_pool_forward) {
    kernel.forward = [launch, function](const roi_pool::ForwardCall& call) {
      launch(function, call.shape, call.box_type,
             {.spatial_scale = call.scale,
              .boxes = call.boxes,
              .input = call.input,
              .output = call.output,
              .argmax = call.argmax});
    };
  }
  if (const auto function = subject.roi_pool_backward) {
    kernel.backward = [launch, function](const roi_pool::BackwardCall& call) {
      launch(function, call.shape, call.box_type,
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
  require(variant.type != F64::type && variant.weights != F64::type, "instance norm is checked in half and float only");
  const Launcher launch(given);
  std::vector<instance_norm::NormSubject> subjects;
  for (const auto function : {subject.instance_norm_forward, subject.instance_norm_backward}) {
    if (function != nullptr) {
      subjects.push_back({name + suffix_of(variant), target_of(given),
                          [launch, function](const instance_norm::NormCall& call) { launch(function, call_of(call)); },
                          variant, contract});
    }
    variant.backward = true;
  }
  require(!subjects.empty(), "the subject has neither pass of instance norm");
  return subjects;
}

std::vector<Check> tensor_checks(const TensorOperation& operation, const Erased& given, const std::string& name,
                                 const Settings& settings) {
  // ABI 1 has a struct for each of two operations.
  if (&operation == &roi_pool::operation()) {
    return checks_of(roi_pool_kernel(given, roi_pool::contract_of(roi_pool_kernel(given, {}).type, settings)), name,
                     settings);
  }
  require(&operation == &instance_norm::operation(), fmt::format("ABI {} has no {}", HALFCHECK_ABI, operation.name));
  return checks_of(
      instance_norm_subjects(given, name, instance_norm::layout_of(settings), instance_norm::contract_of(settings)),
      settings);
}

}  // namespace halfcheck::verify::abi
