#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>

namespace halfcheck::python {

/// Runs the engine on threads of its own, and the user's callable on the thread that asked for the sweep. Only there
/// do its current stream, its gradient mode and Ctrl-C mean what the user expects.
class CallingThread {
 public:
  using Task = std::function<void()>;

  /// Serves call() until `work` has ended, with a `poll` every few milliseconds. The first exception of a task or a
  /// poll stops the work, and is thrown when that has ended.
  void run(const Task& work, const Task& poll);

  /// From one of the work's threads at a time. Throws std::runtime_error once the work is to stop.
  void call(const Task& task);

  const std::atomic<bool>& is_stopped() const { return is_stopped_; }

 private:
  void attempt(const Task& task);
  void wait_briefly(const std::function<bool()>& is_ready);
  void wake();

  std::atomic<const Task*> pending_ = nullptr;
  std::atomic<bool> has_ended_ = false;
  std::atomic<bool> is_stopped_ = false;
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace halfcheck::python
