#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "verify/subjects/code/shared_watch.hpp"

namespace halfcheck::verify {

struct ChildLimits {
  int threads = 1;
  double call_seconds = 0;
  std::optional<double> total_seconds{};
};

struct ChildEnd {
  std::string cause{};                 ///< "crashed with signal 11 (Segmentation fault)". Empty if the work returned.
  std::vector<OpenCall> open_calls{};  ///< If one hung, only that.
};

/// Does `work` in a child process, whose standard output goes to standard error. It is killed if it passes a limit, or
/// does not end soon after an interrupt; and so is all that it started. The caller must have no other threads, and must
/// not have started CUDA.
ChildEnd run_in_child(const ChildLimits& limits, const std::function<void(Watch&)>& work);

}  // namespace halfcheck::verify
