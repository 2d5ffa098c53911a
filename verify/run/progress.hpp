#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

namespace halfcheck::verify {

struct Progress {
  std::string_view id;  ///< A check that is running.
  std::size_t checks_done = 0;
  std::size_t checks = 0;
  double fraction = 0;  ///< Of the whole run's estimated work.
};

/// Adds up the progress of checks that run side by side, and tells it from one thread at a time.
class ProgressMeter {
 public:
  ProgressMeter(std::vector<double> costs, std::function<void(const Progress&)> listener)
      : costs_(std::move(costs)),
        fractions_(costs_.size()),
        total_(std::accumulate(costs_.begin(), costs_.end(), 1e-9)),
        listener_(std::move(listener)) {}

  void advance(std::size_t position, std::string_view id, double fraction) {
    const std::scoped_lock lock(mutex_);
    credit(position, fraction);
    if (listener_) listener_({id, finished_, costs_.size(), done_ / total_});
  }

  void finish(std::size_t position) {
    const std::scoped_lock lock(mutex_);
    credit(position, 1);
    ++finished_;
  }

 private:
  void credit(std::size_t position, double fraction) {
    done_ += (fraction - std::exchange(fractions_[position], fraction)) * costs_[position];
  }

  std::mutex mutex_;
  std::vector<double> costs_;
  std::vector<double> fractions_;
  double total_;
  double done_ = 0;
  std::size_t finished_ = 0;
  std::function<void(const Progress&)> listener_;
};

}  // namespace halfcheck::verify
