#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "verify/run/request.hpp"
#include "verify/report/gates/waivers.hpp"
#include "verify/api/function.hpp"
#include "tools/python/binding/calling_thread.hpp"

namespace halfcheck::python {

struct Gpu;

/// One call of `sweep` or `judge`, from its options to its report.
class Run {
 public:
  /// Throws UsageError. Of the options it takes the device, the level, the threads, the seed and the waivers.
  explicit Run(const cli::CommonOptions& options);

  verify::Target target() const { return lender_.target(); }
  int ordinal() const { return context_.device.ordinal; }
  bool is_ready() const { return target() == verify::Target::cpu || context_.device.is_ready(); }
  /// What the callee must make wait for its results. Null on the host.
  void* stream() const;

  Lender& lender() { return lender_; }
  std::vector<verify::Check>& checks() { return checks_; }

  /// `callee` and `poll` are called on this thread, and what they throw comes through.
  verify::Report perform(const std::function<void(Request&)>& callee, const Relay::Task& poll);

 private:
  verify::RunContext context_;
  std::optional<std::vector<cli::Waiver>> waivers_;
  Gpu* gpu_;
  Relay relay_;
  const std::function<void(Request&)>* callee_ = nullptr;
  Lender lender_;
  std::vector<verify::Check> checks_;
};

}  // namespace halfcheck::python
