#include "verify/tensor/launch.hpp"

#include <algorithm>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include <fmt/format.h>

#include "verify/run/device/guarded_buffer.hpp"
#include "verify/system/host_mode.hpp"
#include "verify/tensor/busy_stream.hpp"

namespace halfcheck::verify {

namespace {

/// One tensor of a launch, in its form and between guard zones.
class Placed {
 public:
  Placed(const TensorCase& tensor_case, std::size_t number, const TensorSpec& spec, Target target, std::byte fill)
      : form_(tensor_case.formed.empty() || tensor_case.formed == tensor_case.names.at(number) ? tensor_case.form
                                                                                               : Form::plain),
        view_(form_ == Form::plain ? spec : view_of(spec, form_)),
        start_(start_of(form_, spec.type)),
        fill_(fill),
        buffer_(target, start_ + view_.span_in_bytes()) {
    buffer_.fill(start_ + view_.span_in_bytes(), fill);
  }

  TensorRef send(const Tensor* tensor = nullptr) {
    if (tensor != nullptr) scatter(*tensor, view_, buffer_.host() + start_);
    buffer_.send();
    return {view_, buffer_.on_target() + start_};
  }

  /// Returns whether all before and behind the tensor is as it was.
  bool fetch() {
    buffer_.fetch();
    return buffer_.guards_are_intact() &&
           std::cmp_equal(std::count(buffer_.host(), buffer_.host() + start_, fill_), start_);
  }

  const std::byte* data() const { return buffer_.host() + start_; }

  bool holds(const Tensor& tensor) const {
    if (view_ == tensor.spec()) return std::equal(tensor.data(), tensor.data() + tensor.size_in_bytes(), data());
    std::vector<std::byte> sent(view_.span_in_bytes(), fill_);
    scatter(tensor, view_, sent.data());
    return std::equal(sent.begin(), sent.end(), data());
  }

 private:
  Form form_;
  TensorSpec view_;
  std::size_t start_;
  std::byte fill_;
  GuardedBuffer buffer_;
};

void launch_in_form(const TensorCase& tensor_case, Target target, const TensorCall& call) {
  std::optional<BusyStream> busy;
  if (tensor_case.form == Form::busy) busy.emplace(call.arguments, std::chrono::milliseconds(20));
  tensor_case.launch(call);
  if (target == Target::cuda) finish_device_work();
  if (tensor_case.form != Form::large) return;
  try {
    // The driver launches once with each fill, and judges both.
    launch_repeated(tensor_case.launch, call, tensor_case.repeats, call.fill == second_fill);
  } catch (const OutOfDeviceMemory&) {
    throw std::invalid_argument("the GPU has too little free memory");
  }
}

}  // namespace

Launched launch_guarded(const TensorCase& tensor_case, Target target, std::byte fill, const RunContext& context) {
  if (target == Target::cuda) use_device(context.device);
  // Another thread's cudaFree would hold a launch back until the busy stream is done; and large tensors need the room.
  static std::shared_mutex gpu;
  std::unique_lock alone(gpu, std::defer_lock);
  std::shared_lock among_others(gpu, std::defer_lock);
  if (target == Target::cuda) is_of_whole_call(tensor_case.form) ? alone.lock() : among_others.lock();
  std::vector<Placed> placed;
  TensorCall call{.is_backward = tensor_case.is_backward,
                  .parameters = tensor_case.parameters,
                  .may_refuse = tensor_case.may_refuse,
                  .fill = fill};
  for (const Tensor& tensor : tensor_case.inputs)
    call.arguments.push_back(
        placed.emplace_back(tensor_case, placed.size(), tensor.spec(), target, input_guard).send(&tensor));
  for (const auto& [spec, companion] : tensor_case.outputs)
    call.results.push_back(placed.emplace_back(tensor_case, placed.size(), spec, target, fill).send());
  try {
    const HostModeScope mode;
    enter(context.watch, {.label = tensor_case.name});
    launch_in_form(tensor_case, target, call);
    leave(context.watch);
  } catch (const std::invalid_argument& error) {
    if (!tensor_case.may_refuse) throw;
    leave(context.watch);
    throw Refusal(*error.what() == '\0' ? "std::invalid_argument" : error.what());
  } catch (const CudaError& error) {
    if (tensor_case.form == Form::plain) throw;
    if (is_of_whole_call(tensor_case.form)) throw CudaError(fmt::format("{}, at {}", error.what(), tensor_case.name));
    throw CudaError(fmt::format("{}, at {}; {} says that it requires contiguous, aligned arrays", error.what(),
                                tensor_case.name, spell(context.options.syntax, "views", "false")));
  }

  Launched launched;
  const std::size_t inputs = tensor_case.inputs.size();
  for (std::size_t i = 0; i < inputs; ++i) {
    if (placed[i].fetch() && placed[i].holds(tensor_case.inputs[i])) continue;
    launched.out_of_bounds = tensor_case.may_refuse && !tensor_case.names.empty()
                                 ? fmt::format("writes to its argument {} or beside it", tensor_case.names[i])
                                 : fmt::format("writes to input {} or beside it", i);
  }
  for (std::size_t i = 0; i < tensor_case.outputs.size(); ++i) {
    if (!placed[inputs + i].fetch()) launched.out_of_bounds = fmt::format("writes outside output {}", i);
    Tensor& tensor = launched.outputs.emplace_back(tensor_case.outputs[i].spec);
    std::copy_n(placed[inputs + i].data(), tensor.size_in_bytes(), tensor.data());
  }
  return launched;
}

}  // namespace halfcheck::verify
