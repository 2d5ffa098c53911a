#pragma once

#include <vector>

#include <sys/types.h>
#include <boost/core/noncopyable.hpp>

// Compilers and subjects start processes of their own. These find them through /proc, so that all can stay in
// halfcheck's process group, where a terminal or a job runner expects them.
namespace halfcheck::verify {

/// Whether `root` or a descendant is computing, or waiting for a disk.
bool is_busy(pid_t root);

/// Kills the child `root` and its descendants, and reaps it.
void kill_tree(pid_t root);

/// Adopts the processes that children leave behind, and kills them when it ends. It spares the children that were there
/// before it, such as the `tee` of a shell's process substitution.
class OrphanReaper : boost::noncopyable {
 public:
  OrphanReaper();
  ~OrphanReaper();

 private:
  std::vector<pid_t> spared_;
};

}  // namespace halfcheck::verify
