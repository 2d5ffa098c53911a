#pragma once

#include <optional>
#include <string>

#include "verify/engine/check.hpp"
#include "verify/engine/subject.hpp"
#include "verify/operation/operation.hpp"

namespace halfcheck::verify {

/// How a built-in subject is known to break its contract. It is waived only while it follows `rules` on every case,
/// so a deviation that changes fails again.
struct KnownDeviation {
  Rules rules;
  std::string reason;
};

struct ScalarCheck {
  const Operation* operation = nullptr;
  std::string name{};  ///< SUBJECT[/VARIANT]
  Contract contract{};
  Subject subject{};
  std::optional<KnownDeviation> known_deviation{};

  std::string id() const;
};

Check make_check(ScalarCheck scalar);

}  // namespace halfcheck::verify
