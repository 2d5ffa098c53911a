#pragma once

#include <string>
#include <vector>

#include "verify/run/settings.hpp"
#include "verify/run/request.hpp"
#include "verify/subjects/code/own_code.hpp"
#include "verify/system/terminal.hpp"

// One function for each command, after parsing. They throw UsageError.
namespace halfcheck::cli {

ExitStatus diff_command(const std::vector<std::string>& paths, const Terminal& terminal);
ExitStatus audit_command(CommonOptions options, const Terminal& terminal);
ExitStatus list_command(const std::vector<std::string>& filters, const Terminal& terminal);
ExitStatus toolchain_command(const std::vector<std::string>& flags, const std::string& folder,
                             const CommonOptions& options, const Terminal& terminal);
ExitStatus explain_command(const std::vector<std::string>& words, const CommonOptions& options,
                           const Terminal& terminal);
ExitStatus judge_command(const std::vector<std::string>& words, const OperationOptions& given, CommonOptions options,
                         const Terminal& terminal);
/// `sweep`; or `equiv`, if `code` has two sources.
ExitStatus sweep_command(const std::vector<std::string>& words, const OwnCode& code, const OperationOptions& given,
                         CommonOptions options, const Terminal& terminal);
ExitStatus merge_command(const std::vector<std::string>& paths, CommonOptions options, const Terminal& terminal);

struct PortabilityOptions {
  std::vector<std::string> flags;
  std::vector<std::string> compilers;
  std::optional<std::string> database;
};
ExitStatus portability_command(const std::vector<std::string>& paths, const PortabilityOptions& given,
                               const CommonOptions& options, const Terminal& terminal);

// What `judge` checks for each tensor operation. They read the files, so a bad one is refused before any work.
verify::Check judge_instance_norm(const OperationOptions& given);
verify::Check judge_roi_pool(const OperationOptions& given);

}  // namespace halfcheck::cli
