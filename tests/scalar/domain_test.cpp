#include <algorithm>
#include <cmath>
#include <ranges>

#include <gtest/gtest.h>

#include "tests/support/checks.hpp"
#include "verify/numbers/value.hpp"
#include "verify/scalar/domain/levels.hpp"

namespace halfcheck::verify {
namespace {

using tests::bits_of;

Domain quick(const char* operation, std::uint64_t seed = 1) {
  return domain_for(operation_named(operation).signature, Level::quick, seed);
}

bool has(const Domain& domain, Packed input) {
  return std::ranges::binary_search(std::views::iota(std::int64_t{0}, static_cast<std::int64_t>(domain.size())), input,
                                    {}, [&](std::int64_t index) { return domain.at(index); });
}

TEST(Domain, DoublesHoldEveryMidpointWithItsNeighboursAndEachStickyBit) {
  const Domain domain = quick("f64_to_f16");
  for (std::uint64_t half = 0; half < 0x7c00; ++half) {
    const double next = half == 0x7bff ? 65536 : to_double(binary16, half + 1);
    const std::uint64_t tie =
        bits_of((to_double(binary16, half) + next) / 2) | (half % 3 == 0 ? binary64.sign_mask() : 0);
    ASSERT_TRUE(has(domain, tie) && has(domain, tie - 1) && has(domain, bits_of(next)) &&
                has(domain, bits_of(next) - 1))
        << half;
    for (int sticky = 0; sticky < 41; ++sticky)
      ASSERT_TRUE(has(domain, tie + (std::uint64_t{1} << sticky))) << half << " " << sticky;
  }
  for (int payload = 0; payload < 52; ++payload)
    EXPECT_TRUE(has(domain, binary64.infinity() | (std::uint64_t{1} << payload)));
}

TEST(Domain, ListedInputsAscendWithoutRepeats) {
  for (const char* operation : {"f32_to_f16", "i64_to_f16", "f16_gt"}) {
    const Domain domain = quick(operation);
    EXPECT_EQ(domain.coverage(), Coverage::sampled);
    for (std::uint64_t i = 1; i < domain.size(); ++i) ASSERT_LT(domain.at(i - 1), domain.at(i)) << operation;
  }
}

TEST(Domain, TheSeedChoosesTheSample) {
  const auto sum = [](const Domain& domain) {
    std::uint64_t total = 0;
    for (std::uint64_t i = 0; i < domain.size(); ++i) total += domain.at(i);
    return total;
  };
  EXPECT_EQ(sum(quick("f32_to_f16", 8)), sum(quick("f32_to_f16", 8)));
  EXPECT_NE(sum(quick("f32_to_f16", 8)), sum(quick("f32_to_f16", 9)));
}

TEST(Domain, OnlyAllInputsCountAsExhaustive) {
  EXPECT_EQ(quick("f16_to_f32").size(), 65536U);
  EXPECT_EQ(quick("f16_to_f32").coverage(), Coverage::exhaustive);
  const Domain pairs = domain_for(operation_named("f16_gt").signature, Level::full, 1);
  EXPECT_EQ(pairs.size(), std::uint64_t{1} << 32);
  EXPECT_EQ(pairs.coverage(), Coverage::exhaustive);
  EXPECT_EQ(domain_for(operation_named("i64_to_f16").signature, Level::deep, 1).coverage(), Coverage::sampled);
  EXPECT_EQ(in_range_domain(operation_named("f16_to_i32").signature).size(), 2U * 0x7c00);
  EXPECT_NE(in_range_domain(operation_named("f16_to_i32").signature).coverage(), Coverage::exhaustive);
}

TEST(Domain, PairsCountByAAndThenB) {
  const Domain pairs = Domain::all(operation_named("f16_gt").signature);
  std::array<std::uint16_t, 3> a{};
  std::array<std::uint16_t, 3> b{};
  pairs.fill(0, 0x3c00fffe, 3, a.data(), best_isa());
  pairs.fill(1, 0x3c00fffe, 3, b.data(), best_isa());
  EXPECT_EQ(a, (std::array<std::uint16_t, 3>{0x3c00, 0x3c00, 0x3c01}));
  EXPECT_EQ(b, (std::array<std::uint16_t, 3>{0xfffe, 0xffff, 0}));
}

}  // namespace
}  // namespace halfcheck::verify
