#pragma once

#include <cstdint>
#include <halfcheck/detail/vocabulary.hpp>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace halfcheck {

namespace verify {
struct Report;
}

struct Options {
  /// Without one, `full`; but `quick` for an operation of your own on two operands, whose every case is dear.
  std::optional<Level> level{};
  std::uint64_t seed = 1;
  int threads = 0;  ///< 0 is all processors. Give 1 for a function that is not thread-safe.
  int gpu = 0;
  std::vector<std::vector<std::size_t>> shapes{};  ///< For a kernel: only these. See docs/shapes.md.
  bool views = true;                               ///< False if the code requires aligned arrays. The report says so.
};

/// What a sweep found.
class Report {
 public:
  explicit Report(std::shared_ptr<const verify::Report> held) : held_(std::move(held)) {}

  /// Every check ran, and none failed.
  bool passed() const;
  /// Nothing ran, since there is no GPU. That is not a pass.
  bool skipped() const;
  /// Every input was checked.
  bool exhaustive() const;
  std::uint64_t cases() const;
  std::uint64_t mismatches() const;
  /// The cause of the first failure, or the reason for an error or a skip. Empty after a pass.
  std::string diagnosis() const;

  /// What the command would print.
  std::string summary() const;
  /// What its --json would write.
  std::string json() const;

 private:
  std::shared_ptr<const verify::Report> held_;
};

}  // namespace halfcheck
