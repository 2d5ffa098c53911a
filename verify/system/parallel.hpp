#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace halfcheck::verify {

/// The number of processors that this process may use.
int available_threads();

/// Hands out the numbers below `count`, each once, to the threads of run_in_parallel().
class WorkQueue {
 public:
  explicit WorkQueue(std::uint64_t count) : count_(count) {}

  bool take(std::uint64_t& item) {
    item = next_.fetch_add(1, std::memory_order_relaxed);
    return item < count_;
  }
  /// Leaves the remaining items undone.
  void close() { next_.store(count_, std::memory_order_relaxed); }
  std::uint64_t count() const { return count_; }

 private:
  std::uint64_t count_;
  std::atomic<std::uint64_t> next_{0};
};

/// Runs `worker(thread)` on up to `threads` threads, and no more than the queue has items. If one throws, the queue
/// is closed, and the first exception is thrown again once all have returned.
void run_in_parallel(int threads, WorkQueue& queue, const std::function<void(int)>& worker);

/// Calls `body` with each number below `count`, on up to `threads` threads, each in the default floating-point mode.
void parallel_for(int threads, std::uint64_t count, const std::function<void(std::uint64_t)>& body);

}  // namespace halfcheck::verify
