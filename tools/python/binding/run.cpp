#include "tools/python/binding/run.hpp"

#include <chrono>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include <nanobind/nanobind.h>

#include "verify/api/run.hpp"
#include "verify/run/environment.hpp"
#include "verify/run/progress_line.hpp"

namespace halfcheck::python {

/// What the runs of a process share of one GPU.
struct Gpu {
  verify::Device device;
  void* stream = nullptr;

  /// Trades with `context` what a run proves about the GPU, so that later runs need not: the canary and the interval
  /// test. A run that overlaps another finds neither, and proves them for itself.
  void trade_proofs(verify::RunContext& context) {
    const std::scoped_lock lock(mutex_);
    std::swap(context.fused, fused_);
    std::swap(context.trusted, trusted_);
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<verify::FusedWorkspace> fused_;
  std::vector<Target> trusted_;
};

namespace {

Gpu* gpu_for(const verify::DeviceChoice& device) {
  if (device.target != Target::cuda) return nullptr;
  static std::mutex mutex;
  // CUDA may be gone before the destructors of statics run.
  static auto* const known = new std::map<std::string, Gpu>;  // NOLINT(cppcoreguidelines-owning-memory)
  const std::scoped_lock lock(mutex);
  Gpu& gpu = (*known)[device.text()];
  if (gpu.stream != nullptr) return &gpu;
  // On another thread, since the caller's current device is the framework's to set.
  std::async(std::launch::async, [&] {
    gpu.device = device.find();
    if (gpu.device.is_ready()) gpu.stream = verify::create_stream();
  }).get();
  return &gpu;
}

}  // namespace

verify::Settings settings_of(const Options& keywords) {
  verify::Settings settings(verify::Syntax::keywords);
  for (const auto& [keyword, text] : keywords) settings.set(keyword, text);
  return settings;
}

Run::Run(const verify::RunRequest& request, const verify::GateRequest& gate)
    : context_(request.context()),
      gate_(gate),
      gpu_(gpu_for(request.device)),
      exchange_(gpu_ != nullptr ? Target::cuda : Target::cpu, stream(), [this](verify::TensorCall& call) {
        std::optional<std::string> refusal;
        caller_.call([&] { refusal = (*callee_)(call); });
        return refusal;
      }) {
  if (gpu_ != nullptr) context_.device = gpu_->device;
  context_.interrupt = &caller_.is_stopped();
}

void* Run::stream() const { return gpu_ != nullptr ? gpu_->stream : nullptr; }

void Run::with_device(const CallingThread::Task& task) {
  if (gpu_ == nullptr) return task();
  const nanobind::gil_scoped_release released;
  std::async(std::launch::async, [&] {
    use_device(context_.device);
    verify::finish_stream(stream());
    task();
  }).get();
}

void Run::on_calling_thread(const CallingThread::Task& task) {
  if (callee_ == nullptr) return task();
  exchange_.in_turn([&] { caller_.call(task); });
}

std::string Run::progress() const {
  const std::scoped_lock lock(mutex_);
  return progress_;
}

verify::Report Run::perform(const verify::ArrayExchange::Callee& callee, const CallingThread::Task& poll) {
  callee_ = &callee;
  const verify::Terminal terminal = verify::Terminal::of_process();
  const auto start = std::chrono::steady_clock::now();
  verify::Report report;
  caller_.run(
      [&] {
        verify::ProgressLine line(terminal);
        if (gpu_ != nullptr) gpu_->trade_proofs(context_);
        report = audit(checks_, context_, [&](const verify::Progress& progress) {
          line.update(progress);
          const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
          if (terminal.shows_progress || elapsed.count() < 1) return;
          const std::scoped_lock lock(mutex_);
          progress_ = progress_text(progress, elapsed.count());
        });
        if (gpu_ != nullptr) gpu_->trade_proofs(context_);
      },
      poll);
  add_time_and_commit(report);
  gate_.apply(report);
  return report;
}

}  // namespace halfcheck::python
