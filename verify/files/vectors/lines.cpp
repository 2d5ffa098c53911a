#include "verify/files/vectors/lines.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include "verify/run/check.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace {

constexpr std::size_t longest_line = 4096;
constexpr std::size_t longest_with_comment = std::size_t{1} << 20;
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

bool is_spreadsheet_error(std::string_view text) {
  const bool is_overflow =
      text.starts_with("###") && is_among(text.substr(std::min(text.find_first_not_of('#'), text.size())), {",", ";"});
  return is_overflow || is_among(text, {"#N/A", "#VALUE!", "#NUM!", "#DIV/0!", "#REF!", "#NAME?", "#NULL!"});
}

}  // namespace

Lines::Lines(const std::string& path, std::function<bool()> is_interrupted)
    : name_(path == "-" ? "standard input" : path),
      is_interrupted_(std::move(is_interrupted)),
      descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)),
      buffer_(std::size_t{1} << 16) {
  if (descriptor_ < 0) refuse_file();
  struct stat status{};
  if (fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
}

Lines::~Lines() { close(descriptor_); }

bool Lines::refill() {
  while (!at_end_ && !is_interrupted_()) {
    pollfd waiting{.fd = descriptor_, .events = POLLIN};
    const int ready = poll(&waiting, 1, 100);
    if (ready == 0) continue;
    const ssize_t count = ready < 0 ? -1 : read(descriptor_, buffer_.data(), buffer_.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) refuse_file();
    at_end_ = count == 0;
    if (count <= 0) continue;
    bytes_read_ += count;
    unread_ = {buffer_.data(), static_cast<std::size_t>(count)};
    return true;
  }
  return false;
}

bool Lines::next() {
  line_.clear();
  ++number_;
  is_finished_ = true;
  bool in_comment = false;
  std::string comment;
  for (std::size_t length = 0; !unread_.empty() || refill(); ++length) {
    if (length > longest_with_comment) refuse(fmt::format("it is longer than {} MiB", longest_with_comment >> 20));
    const char letter = unread_.front();
    unread_.remove_prefix(1);
    if (std::exchange(after_return_, letter == '\r') && letter == '\n') continue;
    if (letter == '\n' || letter == '\r') return true;
    if (letter == '\0') refuse("it holds a zero byte, so the file is binary or UTF-16; save it as ASCII or UTF-8");
    in_comment = in_comment || letter == '#';
    if (in_comment && comment.size() < 32) {
      comment += letter;
      if (is_spreadsheet_error(comment)) refuse(fmt::format("{} is a spreadsheet's error, and no comment", comment));
    }
    if (in_comment) continue;
    if (line_.size() == longest_line) refuse(fmt::format("it is longer than {} characters", longest_line));
    line_ += letter;
  }
  is_finished_ = in_comment;
  return at_end_ && !line_.empty();
}

std::string_view Lines::text() const {
  return std::string_view(line_).substr(line_.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

double Lines::fraction() const {
  return size_ == 0 ? 0 : static_cast<double>(bytes_read_) / static_cast<double>(size_);
}

void Lines::refuse(std::string_view cause) const {
  throw UsageError(fmt::format("{}, line {}: {}", name_, number_, cause));
}

void Lines::refuse_file() const {
  throw UsageError(fmt::format("cannot read {}: {}", name_, std::generic_category().message(errno)));
}

}  // namespace halfcheck::verify
