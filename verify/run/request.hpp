#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/system/errors.hpp"
#include "verify/run/check.hpp"

// The options that several commands share, as typed, and their meaning. Everything here throws UsageError.
namespace halfcheck::cli {

struct CommonOptions {
  std::string device = "auto";
  std::optional<std::string> level;
  std::optional<std::string> threads;
  std::optional<std::string> seed;
  std::optional<std::string> timeout;
  std::string reference = "auto";
  std::optional<std::string> json;
  std::optional<std::string> junit;
  std::optional<std::string> html;
  std::optional<std::string> shard;
  std::optional<std::string> waivers;
  std::optional<std::string> baseline;
  std::vector<std::string> filters;

  std::vector<std::string> arguments;    ///< The whole command line, less the program's name.
  std::vector<std::string> input_files;  ///< No report may replace one.
  std::vector<std::string> all_triples;  ///< The FMAs that filters name; see RunOptions.
};

/// `option` is what a message calls it.
std::uint64_t number_between(std::string_view option, const std::string& text, std::uint64_t least, std::uint64_t most);

verify::RunOptions run_options(const CommonOptions& options);

/// In seconds.
std::optional<double> chosen_timeout(const CommonOptions& options);

/// The GPU that `--device` names, or else this rank's. For `cpu` it is absent, and CUDA is not started.
verify::Device chosen_device(const CommonOptions& options);

/// The one target that `--device` names, or nothing for `auto`.
std::optional<verify::Target> chosen_target(const CommonOptions& options);

/// Where a report goes. Under a launcher each rank has a file of its own, named after `given` or else `fallback`.
std::optional<std::string> report_path(const CommonOptions& options, const std::optional<std::string>& given,
                                       const char* fallback = nullptr);

}  // namespace halfcheck::cli
