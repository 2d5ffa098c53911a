#pragma once

#include <boost/core/noncopyable.hpp>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace halfcheck::verify {

/// The lines of a file or a pipe, in constant memory, without their `#` comments. A line ends with LF, CRLF or CR,
/// and a UTF-8 byte-order mark may start one. Everything here throws UsageError.
class Lines : boost::noncopyable {
 public:
  /// "-" is standard input. While it waits for a pipe, it asks `is_interrupted` whether to stop.
  Lines(const std::string& path, std::function<bool()> is_interrupted);
  ~Lines();

  /// Moves to the next line. False at the end, and after an interrupt.
  bool next();

  std::string_view text() const;
  /// Whether a line end or a comment follows the text.
  bool is_finished() const { return is_finished_; }
  std::uint64_t number() const { return number_; }
  const std::string& name() const { return name_; }
  /// How much of the file is read; zero for a pipe.
  double fraction() const;

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  bool refill();
  [[noreturn]] void refuse_file() const;

  std::string name_;
  std::function<bool()> is_interrupted_;
  int descriptor_;
  std::uint64_t size_ = 0;
  std::uint64_t bytes_read_ = 0;
  std::vector<char> buffer_;
  std::string_view unread_;
  std::string line_;
  std::uint64_t number_ = 0;
  bool is_finished_ = true;
  bool after_return_ = false;
  bool at_end_ = false;
};

}  // namespace halfcheck::verify
