#pragma once

#include <gtest/gtest.h>
#include <halfcheck/kernels.hpp>
#include <halfcheck/limits.hpp>
#include <halfcheck/sweep.hpp>

/// Expects that a Report of a sweep, or an Outcome of laws, has passed. A failure prints its summary. Without the GPU
/// that it needs, the test is skipped from here on.
#define HALFCHECK_EXPECT(...)                                                  \
  do {                                                                         \
    const auto& halfcheck_found = (__VA_ARGS__);                               \
    if (halfcheck_found.skipped()) GTEST_SKIP() << halfcheck_found.summary();  \
    if (!halfcheck_found.passed()) ADD_FAILURE() << halfcheck_found.summary(); \
  } while (false)
