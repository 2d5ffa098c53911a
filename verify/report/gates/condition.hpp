#pragma once

#include <functional>
#include <string>
#include <vector>

#include "verify/report/report.hpp"

namespace halfcheck::verify {

/// A set of inputs, such as "a is -inf and |b| < 1 or b is nan". docs/gates.md has the grammar.
class Condition {
 public:
  /// Throws std::invalid_argument.
  explicit Condition(const std::string& text);

  /// Whether one of its alternatives holds throughout the box.
  bool covers(const InputBox& box) const;

 private:
  std::vector<std::vector<std::function<bool(const InputBox&)>>> alternatives_{1};
};

/// The narrowest condition that covers the box.
std::string describe(const InputBox& box);

}  // namespace halfcheck::verify
