#pragma once

#include <string>
#include <vector>

#include "verify/operations/operation.hpp"
#include "verify/run/check.hpp"
#include "verify/run/request.hpp"

namespace halfcheck::verify {

/// Results that were computed elsewhere. Files and a tensor operation's arrays are among the settings.
struct JudgeRequest {
  std::string operation;
  Settings settings{};
  std::vector<Tensor> arrays{};  ///< In place of a file of vectors: one for each operand, and then the results.
  std::optional<std::string> name{};
};

// These throw UsageError.
Check check_of(const TensorOperation& operation, const Settings& settings);
Check check_of(JudgeRequest& request);

Report judge(JudgeRequest request, const RunRequest& run);

}  // namespace halfcheck::verify
