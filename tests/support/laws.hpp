#pragma once

#include <gtest/gtest.h>

#include "properties/law.hpp"

namespace halfcheck::tests {

inline ::testing::AssertionResult holds(const properties::Law& law, int cases) {
  const properties::Outcome outcome = properties::check_law(law, cases);
  return outcome.holds ? ::testing::AssertionSuccess() << law.name << " holds"
                       : ::testing::AssertionFailure() << outcome.message;
}

}  // namespace halfcheck::tests
