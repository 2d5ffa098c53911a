#pragma once

#include <gtest/gtest.h>

#include <halfcheck/law.hpp>

namespace halfcheck::tests {

inline ::testing::AssertionResult holds(const Law& law, int cases) {
  const Outcome outcome = halfcheck::check({law}, cases);
  return ::testing::AssertionResult(outcome.passed()) << outcome.summary();
}

}  // namespace halfcheck::tests
