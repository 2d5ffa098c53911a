#include "tools/cli/common_options.hpp"

#include "tools/cli/shard_option.hpp"
#include "verify/system/interrupt.hpp"
#include "verify/system/names.hpp"

namespace halfcheck::cli {

verify::RunRequest CommonOptions::request() const {
  verify::RunRequest run{.device = verify::parse_device(device), .interrupt = &verify::InterruptScope::flag()};
  verify::RunOptions& options = run.options;
  if (level) options.level = verify::parse_level(*level);
  if (threads) options.threads = parse_threads(options.syntax, *threads);
  if (seed) options.seed = parse_seed(options.syntax, *seed);
  const ShardChoice chosen = choose_shard(shard);
  options.shard = chosen.shard;
  run.device.local_rank = chosen.local_rank;
  options.host_reference = reference == "host";
  if (!options.host_reference && reference != "auto") throw verify::unknown("reference", reference, {"auto", "host"});
  if (timeout) run.timeout = verify::parse_count("--timeout", *timeout, 1, 1000000);
  return run;
}

}  // namespace halfcheck::cli
