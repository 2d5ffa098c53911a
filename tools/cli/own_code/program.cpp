#include "tools/cli/own_code/program.hpp"

#include <array>
#include <cerrno>
#include <sstream>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/cli/terminal.hpp"

namespace halfcheck::cli {
namespace {

namespace fs = std::filesystem;

bool is_program(const fs::path& path) { return path.is_absolute() && access(path.c_str(), X_OK) == 0; }

}  // namespace

Finished run_program(const std::vector<std::string>& arguments) {
  std::vector<std::string> words = arguments;
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category(), "cannot make a pipe");

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
  pid_t process = 0;
  const int error = posix_spawnp(&process, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  Finished finished;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = read(ends[0], block.data(), block.size())) > 0;)
    finished.output.append(block.data(), count);
  close(ends[0]);
  if (error != 0) {
    return {.output = fmt::format("error: cannot run {}: {}\n", words[0], std::generic_category().message(error))};
  }
  int status = 0;
  finished.succeeded = waitpid(process, &status, 0) == process && status == 0;
  if (WIFSIGNALED(status))
    finished.output += fmt::format("error: {} was ended by signal {}\n", words[0], WTERMSIG(status));
  return finished;
}

std::optional<std::string> find_program(const std::string& name, const std::vector<fs::path>& last_resorts) {
  std::vector<fs::path> folders;
  std::istringstream path{std::string(environment_variable("PATH"))};
  for (std::string folder; std::getline(path, folder, ':');) folders.emplace_back(folder);
  folders.insert(folders.end(), last_resorts.begin(), last_resorts.end());
  for (const fs::path& folder : folders) {
    if (is_program(folder / name)) return folder / name;
  }
  return std::nullopt;
}

std::optional<fs::path> find_nvcc() {
  if (fs::path named = environment_variable("CUDACXX"); is_program(named)) return named;
  return find_program("nvcc", {fs::path(environment_variable("CUDA_HOME")) / "bin",
                               fs::path(environment_variable("CUDA_PATH")) / "bin", "/usr/local/cuda/bin"});
}

std::string host_compiler() {
  return std::string(environment_variable("CXX").empty() ? "c++" : environment_variable("CXX"));
}

}  // namespace halfcheck::cli
