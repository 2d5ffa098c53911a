#include "tools/python/binding/run.hpp"

#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "verify/run/progress_line.hpp"
#include "tools/python/binding/keywords.hpp"
#include "verify/api/run.hpp"

namespace halfcheck::python {

/// What the runs of a process share of one GPU.
struct Gpu {
  verify::Device device;
  void* stream = nullptr;

  /// Trades with `context` what a run proves about the GPU, so that later runs need not: the canary and the screen.
  /// A run that overlaps another finds neither, and proves them for itself.
  void trade_proofs(verify::RunContext& context) {
    const std::scoped_lock lock(mutex_);
    std::swap(context.fused, fused_);
    std::swap(context.trusted, trusted_);
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<verify::FusedWorkspace> fused_;
  std::vector<verify::Target> trusted_;
};

namespace {

Gpu* gpu_for(const cli::CommonOptions& options) {
  if (chosen_target(options) != verify::Target::cuda) return nullptr;
  static std::mutex mutex;
  // CUDA may be gone before the destructors of statics run.
  static auto* const known = new std::map<std::string, Gpu>;  // NOLINT(cppcoreguidelines-owning-memory)
  const std::scoped_lock lock(mutex);
  Gpu& gpu = (*known)[options.device];
  if (gpu.stream != nullptr) return &gpu;
  // On another thread, since the caller's current device is the framework's to set.
  std::async(std::launch::async, [&] {
    gpu.device = chosen_device(options);
    if (gpu.device.is_ready()) gpu.stream = verify::create_stream();
  }).get();
  return &gpu;
}

}  // namespace

Run::Run(const cli::CommonOptions& options)
    : context_{.options = run_options(options)},
      gpu_(gpu_for(options)),
      lender_(gpu_ != nullptr ? verify::Target::cuda : verify::Target::cpu, stream(),
              [this](Request& request) { relay_.call([&] { (*callee_)(request); }); }) {
  if (options.waivers) waivers_ = cli::read_waivers(*options.waivers);
  if (gpu_ != nullptr) context_.device = gpu_->device;
  context_.interrupt = &relay_.is_stopped();
}

void* Run::stream() const { return gpu_ != nullptr ? gpu_->stream : nullptr; }

verify::Report Run::perform(const std::function<void(Request&)>& callee, const Relay::Task& poll) {
  callee_ = &callee;
  for (const verify::Check& check : checks_) context_.options.all_triples.push_back(check.id);
  const cli::Terminal terminal = cli::Terminal::of_process();
  verify::Report report;
  relay_.run(
      [&] {
        cli::ProgressLine line(terminal);
        if (gpu_ != nullptr) gpu_->trade_proofs(context_);
        report = audit(checks_, context_, [&](const verify::Progress& progress) { line.update(progress); });
        if (gpu_ != nullptr) gpu_->trade_proofs(context_);
      },
      poll);
  if (waivers_) apply_waivers(*waivers_, report);
  for (verify::Result& result : report.results) {
    result.diagnosis = with_arguments(result.diagnosis);
    for (std::string& note : result.notes) note = with_arguments(note);
  }
  return report;
}

}  // namespace halfcheck::python
