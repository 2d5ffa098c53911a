#pragma once

#include <chrono>
#include <string>

#include <boost/core/noncopyable.hpp>
#include "verify/run/progress.hpp"
#include "verify/system/terminal.hpp"

namespace halfcheck::verify {

/// One line that rewrites itself during a run, and is gone afterwards. It writes nothing unless to a terminal.
class ProgressLine : boost::noncopyable {
 public:
  explicit ProgressLine(const Terminal& terminal) : terminal_(&terminal) {}
  ~ProgressLine();

  void update(const Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;
  const Terminal* terminal_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_ = start_;
};

/// "[####......]  41%  57/140  12 s left  f16_gt/cpu/eigen"
std::string progress_text(const Progress& progress, double elapsed_seconds);

}  // namespace halfcheck::verify
