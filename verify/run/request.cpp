#include "verify/run/request.hpp"

#include <charconv>
#include <limits>

#include <fmt/format.h>

#include "verify/system/names.hpp"
#include "tools/cli/shard_option.hpp"

namespace halfcheck::cli {
namespace {

using verify::Device;
using verify::Level;
using verify::Target;

std::optional<std::uint64_t> whole_number(std::string_view text) {
  const bool hex = text.starts_with("0x");
  if (hex) text.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, hex ? 16 : 10);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

int ordinal_of(const std::string& device) {
  if (device == "auto" || device == "cpu" || device == "cuda") return 0;
  const std::optional<std::uint64_t> ordinal =
      device.starts_with("cuda:") ? whole_number(device.substr(5)) : std::nullopt;
  if (ordinal && *ordinal <= std::numeric_limits<int>::max()) return static_cast<int>(*ordinal);
  throw UsageError(fmt::format("unknown device '{}'; valid: auto, cpu, cuda or cuda:N", device));
}

}  // namespace

std::uint64_t number_between(std::string_view option, const std::string& text, std::uint64_t least,
                             std::uint64_t most) {
  const std::optional<std::uint64_t> value = whole_number(text);
  if (value && *value >= least && *value <= most) return *value;
  throw UsageError(fmt::format("{} takes a whole number from {} to {}, not '{}'", option, least, most, text));
}

verify::RunOptions run_options(const CommonOptions& options) {
  verify::RunOptions run;
  if (options.level) run.level = choose("level", *options.level, std::array{Level::quick, Level::full, Level::deep});
  if (options.threads) run.threads = static_cast<int>(number_between("--threads", *options.threads, 1, 1024));
  if (options.seed) run.seed = number_between("--seed", *options.seed, 0, std::numeric_limits<std::uint64_t>::max());
  run.shard = choose_shard(options.shard).shard;
  run.all_triples = options.all_triples;
  run.host_reference = options.reference == "host";
  if (!run.host_reference && options.reference != "auto")
    throw unknown("reference", options.reference, {"auto", "host"});
  return run;
}

std::optional<double> chosen_timeout(const CommonOptions& options) {
  if (!options.timeout) return std::nullopt;
  return static_cast<double>(number_between("--timeout", *options.timeout, 1, 1000000));
}

std::optional<Target> chosen_target(const CommonOptions& options) {
  ordinal_of(options.device);
  if (options.device == "auto") return std::nullopt;
  return options.device == "cpu" ? Target::cpu : Target::cuda;
}

Device chosen_device(const CommonOptions& options) {
  if (chosen_target(options) == Target::cpu) return {.problem = "--device cpu was given"};
  const std::optional<std::uint32_t> rank = choose_shard(options.shard).local_rank;
  const bool by_rank = rank && !options.device.starts_with("cuda:");
  Device device = verify::find_device(by_rank ? static_cast<int>(*rank) : ordinal_of(options.device));
  if (by_rank && device.state == Device::State::no_such_ordinal) {
    device = verify::find_device(static_cast<int>(*rank) % device.count);
  }
  if (device.state == Device::State::no_such_ordinal) {
    std::vector<std::string> valid;
    valid.reserve(device.count);
    for (int i = 0; i < device.count; ++i) valid.push_back(fmt::format("cuda:{}", i));
    throw unknown("device", options.device, valid);
  }
  return device;
}

std::optional<std::string> report_path(const CommonOptions& options, const std::optional<std::string>& given,
                                       const char* fallback) {
  const auto [shard, local_rank] = choose_shard(options.shard);
  if (!local_rank || given == "/dev/stdout" || (!given && fallback == nullptr)) return given;
  return path_for_shard(given ? *given : fallback, shard.index, shard.count);
}

}  // namespace halfcheck::cli
