#include "tools/python/binding/calling_thread.hpp"

#include <chrono>
#include <stdexcept>
#include <thread>
#include <utility>

namespace halfcheck::python {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds poll_period{20};
/// A GPU finishes a slab in less than this, and would stand idle while a sleeping thread woke.
constexpr std::chrono::microseconds spin_period{1000};

}  // namespace

void CallingThread::run(const Task& work, const Task& poll) {
  std::exception_ptr own_failure;
  std::thread worker([&] {
    try {
      work();
    } catch (...) {
      own_failure = std::current_exception();
    }
    has_ended_ = true;
    wake();
  });
  for (Clock::time_point next_poll = Clock::now(); !has_ended_;) {
    wait_briefly([&] { return has_ended_ || pending_ != nullptr; });
    if (Clock::now() >= next_poll) {
      attempt(poll);
      next_poll = Clock::now() + poll_period;
    }
    if (const Task* task = pending_) {
      attempt(*task);
      pending_ = nullptr;
      wake();
    }
  }
  worker.join();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  if (own_failure) std::rethrow_exception(own_failure);
}

void CallingThread::call(const Task& task) {
  pending_ = &task;
  wake();
  while (pending_ != nullptr) wait_briefly([&] { return pending_ == nullptr; });
  if (is_stopped_) throw std::runtime_error("interrupted");
}

void CallingThread::attempt(const Task& task) {
  if (is_stopped_) return;
  try {
    task();
  } catch (...) {
    failure_ = std::current_exception();
    is_stopped_ = true;
  }
}

void CallingThread::wait_briefly(const std::function<bool()>& is_ready) {
  for (const Clock::time_point end = Clock::now() + spin_period; Clock::now() < end; std::this_thread::yield()) {
    if (is_ready()) return;
  }
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, poll_period, is_ready);
}

void CallingThread::wake() {
  const std::scoped_lock lock(mutex_);
  changed_.notify_all();
}

}  // namespace halfcheck::python
