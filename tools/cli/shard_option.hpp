#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "verify/run/shard.hpp"

// The meaning of --shard. Everything here throws UsageError.
namespace halfcheck::cli {

inline constexpr const char* default_shard_path = "shard.json";

struct ShardChoice {
  verify::Shard shard{};
  /// Under `auto`, this process's place among those of its machine.
  std::optional<std::uint32_t> local_rank{};
};

/// Reads "I/N", or for "auto" the variables that mpirun and srun set.
ShardChoice choose_shard(const std::optional<std::string>& option);

/// "audit.json" becomes "audit.2-of-8.json".
std::string path_for_shard(const std::string& path, std::uint64_t index, std::uint64_t count);

/// A command's arguments without those that differ from one shard to the next.
std::vector<std::string> common_to_shards(const std::vector<std::string>& arguments);

}  // namespace halfcheck::cli
