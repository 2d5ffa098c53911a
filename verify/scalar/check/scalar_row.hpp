#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "verify/report/coverage.hpp"
#include "verify/scalar/operation/operation.hpp"
#include "verify/scalar/subject/subject.hpp"

// A scalar check as data. The lists of rows are slow to compile, so this header stays clear of runs and reports.
namespace halfcheck::verify {

/// How a built-in subject is known to break its contract. It is waived only while it follows `rules` on every case,
/// so a deviation that changes fails again.
struct KnownDeviation {
  Rules rules;
  std::string reason;
  /// How many of all its inputs it gets wrong, where that is known. A sweep of them all must find as many, and a
  /// sweep of some no more.
  std::optional<std::uint64_t> mismatches{};

  bool allows(std::uint64_t found, Coverage coverage) const {
    return !mismatches || (coverage == Coverage::exhaustive ? found == *mismatches : found <= *mismatches);
  }
};

struct ScalarCheck {
  const Operation* operation = nullptr;
  std::string name{};  ///< SUBJECT[/VARIANT]
  Contract contract{};
  Subject subject{};
  std::optional<KnownDeviation> known_deviation{};
  bool all_triples_at_deep = true;  ///< On a GPU, it then visits all 2^48, which takes minutes.
  const char* (*note)() = nullptr;  ///< It is asked once the subject has run.

  std::string id() const;
};

}  // namespace halfcheck::verify
