#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "tools/python/binding/calling_thread.hpp"
#include "verify/api/function.hpp"
#include "verify/report/gates/gate.hpp"
#include "verify/run/request.hpp"

namespace halfcheck::python {

struct Gpu;

using Options = std::map<std::string, std::string>;

verify::Settings settings_of(const Options& keywords);

/// One call of `sweep` or `judge`, from its options to its report.
class Run {
 public:
  /// Throws UsageError.
  Run(const verify::RunRequest& request, const verify::GateRequest& gate);

  Target target() const { return exchange_.target(); }
  int ordinal() const { return context_.device.ordinal; }
  bool is_ready() const { return target() == Target::cpu || context_.device.is_ready(); }
  /// What the callee must make wait for its results. Null on the host.
  void* stream() const;

  verify::ArrayExchange& exchange() { return exchange_; }
  std::vector<verify::Check>& checks() { return checks_; }

  /// Does a task that reads arrays, once they are ready. On a GPU that takes another thread, since the caller's current
  /// device is the framework's to set.
  void with_device(const CallingThread::Task& task);

  /// Has the thread that asked for the run do `task`, from any thread.
  void on_calling_thread(const CallingThread::Task& task);

  /// `callee` and `poll` are called on this thread, and what they throw comes through.
  verify::Report perform(const verify::ArrayExchange::Callee& callee, const CallingThread::Task& poll);

  /// A line on how far a long run has come. It is empty at first, and where a terminal shows that already.
  std::string progress() const;

 private:
  mutable std::mutex mutex_;
  std::string progress_;
  verify::RunContext context_;
  verify::Gate gate_;
  Gpu* gpu_;
  CallingThread caller_;
  const verify::ArrayExchange::Callee* callee_ = nullptr;  // null until the run is performed
  verify::ArrayExchange exchange_;
  std::vector<verify::Check> checks_;
};

}  // namespace halfcheck::python
