#include "verify/run/progress_line.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace halfcheck::verify {
namespace {

constexpr std::string_view erase_line = "\r\x1b[K";

std::string time_left(double fraction, double elapsed_seconds) {
  if (fraction <= 0 || elapsed_seconds < 0.2) return "? s";
  const double seconds = std::ceil(elapsed_seconds * (1 - fraction) / fraction);
  return seconds < 120 ? fmt::format("{} s", seconds) : fmt::format("{} min", std::round(seconds / 60));
}

}  // namespace

std::string progress_text(const Progress& progress, double elapsed_seconds) {
  constexpr int cells = 10;
  const double fraction = std::clamp(progress.fraction, 0.0, 1.0);
  return fmt::format("[{:.<{}}] {:3}%  {}/{}  {} left  {}",
                     std::string(static_cast<std::size_t>(fraction * cells), '#'), cells,
                     static_cast<int>(fraction * 100), progress.checks_done, progress.checks,
                     time_left(fraction, elapsed_seconds), progress.id);
}

void ProgressLine::update(const Progress& progress) {
  if (!terminal_->shows_progress) return;
  const Clock::time_point now = Clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + std::chrono::milliseconds(100);
  // Wrapping is off while the line is written, so that a narrow terminal cuts it instead of scrolling.
  *terminal_->err << erase_line << "\x1b[?7l"
                  << progress_text(progress, std::chrono::duration<double>(now - start_).count()) << "\x1b[?7h"
                  << std::flush;
}

ProgressLine::~ProgressLine() {
  if (terminal_->shows_progress) *terminal_->err << erase_line << std::flush;
}

}  // namespace halfcheck::verify
