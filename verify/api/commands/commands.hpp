#pragma once

#include <functional>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "verify/operations/settings.hpp"
#include "verify/report/report.hpp"
#include "verify/run/check.hpp"
#include "verify/run/request.hpp"
#include "verify/subjects/code/own_code.hpp"

// The commands that need the catalogue or a compiler; `judge` is in the folder above. They throw UsageError.
namespace halfcheck::verify {

/// The built-in checks that any filter matches, or all if there is none.
Report audit_catalogue(const std::vector<std::string>& filters, const RunRequest& run);

/// With two sources it proves them equal instead.
struct SweepRequest {
  std::string operation;
  OwnCode code{};
  Settings settings{};
  std::ostream* compiler_messages = nullptr;
  void (*add_checks)(std::vector<Check>&) = nullptr;  ///< Further ones of the same subject.
  std::optional<std::string> name{};
};

/// The code runs in a child process. So the caller must have no other threads, and must not have started CUDA.
Report sweep_code(const SweepRequest& request, RunRequest run);

struct ToolchainRequest {
  std::vector<std::string> flags{};
  std::string reproducers = "halfcheck-reproducers";
  /// Called if there is an nvcc and a GPU.
  std::function<void(const Environment&, std::size_t kernels)> on_build{};
};

Report check_toolchain(const ToolchainRequest& request, const RunRequest& run);

struct PortabilityRequest {
  std::vector<std::string> paths{};
  std::vector<std::string> flags{};
  std::vector<std::string> compilers{};
  std::optional<std::string> database{};
};

struct PortabilityReport {
  std::string text{};
  ExitStatus status = ExitStatus::ok;
  std::string problem{};  ///< What could not be done.
  Report report{};        ///< A result for each scan and each compilation.
};

PortabilityReport check_portability(const PortabilityRequest& request, const RunRequest& run);

/// `words` are one half pattern, or an operation and its operands. `model` is for a tensor core's.
ExitStatus explain(const std::vector<std::string>& words, const std::optional<std::string>& model,
                   const DeviceChoice& device, std::ostream& out);

}  // namespace halfcheck::verify
