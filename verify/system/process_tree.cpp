#include "verify/system/process_tree.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace halfcheck::verify {
namespace {

namespace fs = std::filesystem;

struct Process {
  pid_t id = 0;
  char state = 0;
  pid_t parent = 0;
};

std::vector<Process> all_processes() {
  std::vector<Process> processes;
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    Process process;
    std::string stat;
    if (!(std::istringstream(entry->path().filename()) >> process.id)) continue;
    std::getline(std::ifstream(entry->path() / "stat"), stat, '\0');
    // The name before it is in parentheses, and may hold any character.
    if (std::istringstream(stat.substr(stat.rfind(')') + 1)) >> process.state >> process.parent)
      processes.push_back(process);
  }
  return processes;
}

std::vector<pid_t> children_of(pid_t parent) {
  std::vector<pid_t> children;
  for (const Process& process : all_processes()) {
    if (process.parent == parent) children.push_back(process.id);
  }
  return children;
}

bool any_is_busy(pid_t root, const std::vector<Process>& all) {
  return std::ranges::any_of(all, [&](const Process& process) {
    if (process.id == root) return process.state == 'R' || process.state == 'D';
    return process.parent == root && any_is_busy(process.id, all);
  });
}

void kill_from(pid_t root) {
  kill(root, SIGSTOP);  // so that it starts no more
  for (const pid_t child : children_of(root)) kill_from(child);
  kill(root, SIGKILL);
}

}  // namespace

bool is_busy(pid_t root) { return any_is_busy(root, all_processes()); }

void kill_tree(pid_t root) {
  kill_from(root);
  while (waitpid(root, nullptr, 0) < 0 && errno == EINTR) {
  }
}

OrphanReaper::OrphanReaper() : spared_(children_of(getpid())) {
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));  // if it is ignored, a child's status is lost
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

OrphanReaper::~OrphanReaper() {
  for (bool found = true; found;) {
    found = false;
    for (const pid_t child : children_of(getpid())) {
      if (std::ranges::count(spared_, child) != 0 || kill(child, 0) != 0) continue;
      kill_tree(child);
      found = true;
    }
  }
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

}  // namespace halfcheck::verify
