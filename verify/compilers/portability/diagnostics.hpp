#pragma once

#include <string>
#include <vector>

#include "verify/system/program.hpp"

namespace halfcheck::verify::portability {

struct Diagnostic {
  std::string place{};  ///< `file:line`, or empty.
  std::string message{};
  std::string only_for{};  ///< The architectures that give it, unless all do.
  bool operator==(const Diagnostic&) const = default;
};

/// The errors in a compiler's output. There is at least one if it failed.
std::vector<Diagnostic> errors_of(const Finished& finished);

}  // namespace halfcheck::verify::portability
