#include <halfcheck/format.hpp>

#include <bit>
#include <limits>

#include <gtest/gtest.h>

namespace halfcheck {
namespace {

TEST(Format, HalfConstantsHaveTheirKnownBits) {
  EXPECT_EQ(binary16.one(), 0x3c00U);
  EXPECT_EQ(binary16.epsilon(), 0x1400U);
  EXPECT_EQ(binary16.lowest(), 0xfbffU);
  EXPECT_EQ(binary16.max_finite(), 0x7bffU);
  EXPECT_EQ(binary16.min_normal(), 0x0400U);
  EXPECT_EQ(binary16.infinity(), 0x7c00U);
  EXPECT_EQ(bfloat16.one(), 0x3f80U);
}

TEST(Format, WideConstantsAreThoseOfNumericLimits) {
  EXPECT_EQ(binary32.epsilon(), std::bit_cast<std::uint32_t>(std::numeric_limits<float>::epsilon()));
  EXPECT_EQ(binary32.lowest(), std::bit_cast<std::uint32_t>(std::numeric_limits<float>::lowest()));
  EXPECT_EQ(binary64.epsilon(), std::bit_cast<std::uint64_t>(std::numeric_limits<double>::epsilon()));
  EXPECT_EQ(binary64.infinity(), std::bit_cast<std::uint64_t>(std::numeric_limits<double>::infinity()));
}

}  // namespace
}  // namespace halfcheck
