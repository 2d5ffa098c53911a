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

std::optional<std::filesystem::path> find_nvcc() {
  namespace fs = std::filesystem;
  std::vector<fs::path> places{environment_variable("CUDACXX")};
  std::istringstream folders{std::string(environment_variable("PATH"))};
  for (std::string folder; std::getline(folders, folder, ':');) places.push_back(fs::path(folder) / "nvcc");
  for (const std::string_view root :
       {environment_variable("CUDA_HOME"), environment_variable("CUDA_PATH"), std::string_view("/usr/local/cuda")}) {
    if (!root.empty()) places.push_back(fs::path(root) / "bin/nvcc");
  }
  for (const fs::path& place : places) {
    if (place.is_absolute() && access(place.c_str(), X_OK) == 0) return place;
  }
  return std::nullopt;
}

std::string host_compiler() {
  return std::string(environment_variable("CXX").empty() ? "c++" : environment_variable("CXX"));
}

}  // namespace halfcheck::cli
