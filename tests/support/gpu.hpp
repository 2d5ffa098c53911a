#pragma once

#include <gtest/gtest.h>

#include "verify/run/run_context.hpp"

namespace halfcheck::tests {

inline const verify::Device& gpu() {
  static const verify::Device device = verify::find_device(0);
  return device;
}

/// The fixture of every test that needs a GPU. Name the suite Device..., so that `--gtest_filter='*Device*'` finds it.
/// Without a GPU the test is skipped, visibly. With one that cannot be used, it fails.
class OnDevice : public ::testing::Test {
 protected:
  void SetUp() override {
    if (gpu().state == verify::Device::State::absent) GTEST_SKIP() << gpu().problem;
    ASSERT_TRUE(gpu().is_ready()) << gpu().problem;
    context.device = gpu();
  }

  verify::RunContext context;
};

}  // namespace halfcheck::tests
