#include "tools/cli/shard_option.hpp"

#include <array>
#include <filesystem>

#include <fmt/format.h>

#include "verify/run/request.hpp"
#include "verify/system/terminal.hpp"

namespace halfcheck::cli {
namespace {

using verify::environment_variable;
using verify::max_shards;
using verify::parse_count;
using verify::UsageError;

struct Launcher {
  const char* size;
  const char* rank;
  const char* local_rank;
  const char* sign = size;  ///< The variable that tells it from the others.
};

// Open MPI and MPICH come first, since they also run inside Slurm jobs; but srun may set PMI_SIZE too. Slurm is known
// by the size of a step: the script of an sbatch job has SLURM_NTASKS and a rank, though it is the only process.
constexpr std::array launchers{
    Launcher{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK"},
    Launcher{"PMI_SIZE", "PMI_RANK", "MPI_LOCALRANKID", "MPI_LOCALRANKID"},
    Launcher{"SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_LOCALID"},
    Launcher{"PMI_SIZE", "PMI_RANK", "PMI_RANK"},
};

std::uint32_t variable_between(const char* name, std::uint32_t least, std::uint32_t most) {
  return static_cast<std::uint32_t>(parse_count(name, std::string(environment_variable(name)), least, most));
}

ShardChoice from_launcher() {
  for (const Launcher& launcher : launchers) {
    if (environment_variable(launcher.sign).empty()) continue;
    const std::uint32_t count = variable_between(launcher.size, 1, max_shards);
    return {{variable_between(launcher.rank, 0, count - 1), count},
            variable_between(launcher.local_rank, 0, count - 1)};
  }
  throw UsageError("--shard auto found no launcher; start it with mpirun, mpiexec or srun, or give --shard I/N");
}

}  // namespace

ShardChoice choose_shard(const std::optional<std::string>& option) {
  if (!option) return {};
  if (*option == "auto") return from_launcher();
  const std::size_t slash = option->find('/');
  if (slash == std::string::npos) throw UsageError(fmt::format("--shard takes I/N or auto, not '{}'", *option));
  const std::uint64_t count = parse_count("the N of --shard I/N", option->substr(slash + 1), 1, max_shards);
  const std::uint64_t index = parse_count("the I of --shard I/N", option->substr(0, slash), 0, count - 1);
  return {{static_cast<std::uint32_t>(index), static_cast<std::uint32_t>(count)}};
}

std::string path_for_shard(const std::string& path, std::uint64_t index, std::uint64_t count) {
  std::filesystem::path named = path;
  return named.replace_filename(
      fmt::format("{}.{}-of-{}{}", named.stem().string(), index, count, named.extension().string()));
}

std::vector<std::string> common_to_shards(const std::vector<std::string>& arguments) {
  std::vector<std::string> kept;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string name = arguments[i].substr(0, arguments[i].find('='));
    if (name != "--shard" && name != "--json" && name != "--junit" && name != "--html") {
      kept.push_back(arguments[i]);
    } else if (name == arguments[i]) {
      ++i;
    }
  }
  return kept;
}

}  // namespace halfcheck::cli
