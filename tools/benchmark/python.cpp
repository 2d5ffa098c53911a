// The conversation with the Python process that times the PyTorch baselines.
#include <array>
#include <string>

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <boost/core/noncopyable.hpp>
#include "tools/benchmark/measure.hpp"

namespace halfcheck::bench {
namespace {

class PythonServer : boost::noncopyable {
 public:
  PythonServer() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      throw std::runtime_error("cannot make a socket pair");
    socket_ = ends[0];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    std::string program = "python3";
    std::string script = "tools/benchmark/serve.py";
    const std::array<char*, 3> arguments{program.data(), script.data(), nullptr};
    if (posix_spawnp(&process_, program.c_str(), &actions, nullptr, arguments.data(), environ) != 0) process_ = 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
  }
  ~PythonServer() {
    close(socket_);
    if (process_ != 0) waitpid(process_, nullptr, 0);
  }

  std::string ask(const std::string& line) const {
    if (process_ == 0) throw Unavailable("python3 was not found");
    send(socket_, line.data(), line.size(), MSG_NOSIGNAL);
    std::string answer;
    for (char letter = 0; read(socket_, &letter, 1) == 1; answer += letter) {
      if (letter == '\n') return answer;
    }
    throw std::runtime_error("tools/benchmark/serve.py ended without an answer");
  }

 private:
  int socket_ = -1;
  pid_t process_ = 0;
};

}  // namespace

double python_seconds(const std::string& module, const std::string& function, const std::vector<long>& arguments) {
  static const PythonServer server;
  std::string request = module + " " + function;
  for (const long argument : arguments) request += " " + std::to_string(argument);
  const std::string answer = server.ask(request + "\n");
  if (answer.starts_with("unavailable ")) throw Unavailable(answer.substr(answer.find(' ') + 1));
  return std::stod(answer);
}

}  // namespace halfcheck::bench
