#pragma once

#include <string>
#include <vector>

#include "tools/cli/common_options.hpp"
#include "verify/api/commands/commands.hpp"

// One function for each command, after parsing. They throw UsageError.
namespace halfcheck::cli {

using Words = std::vector<std::string>;

ExitStatus audit_command(const CommonOptions& options, const Terminal& terminal);
ExitStatus list_command(const Words& filters, const Terminal& terminal);
ExitStatus diff_command(const Words& paths, CommonOptions options, const Terminal& terminal);
ExitStatus merge_command(const Words& paths, CommonOptions options, const Terminal& terminal);
ExitStatus judge_command(const Words& words, const verify::Settings& settings, CommonOptions options,
                         const Terminal& terminal);
/// `sweep`; or `equiv`, if `code` has two sources.
ExitStatus sweep_command(const Words& words, verify::OwnCode code, const verify::Settings& settings,
                         CommonOptions options, const Terminal& terminal);
ExitStatus toolchain_command(verify::ToolchainRequest request, const CommonOptions& options, const Terminal& terminal);
ExitStatus portability_command(const verify::PortabilityRequest& request, CommonOptions options,
                               const Terminal& terminal);

}  // namespace halfcheck::cli
