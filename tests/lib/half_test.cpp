// The half helpers of lib/, where the catalogue does not already cover them.
#include <numeric>
#include <vector>

#include <gtest/gtest.h>
#include <halfcheck/detail/software_half.hpp>
#include <halfcheck/half.hpp>

#include "tests/support/checks.hpp"

namespace halfcheck::verify {
namespace {

using tests::bits_of;

static_assert(std::is_same_v<Accumulation<HalfBits>, float> && std::is_same_v<Accumulation<double>, double>);

template <class Bits>
void compare_with_private_helper([[maybe_unused]] const std::vector<Bits>& weights,
                                 [[maybe_unused]] const std::vector<float>& widened) {
  if constexpr (requires { __internal_half2float(weights[0]); }) {
    for (std::size_t i = 0; i < weights.size(); ++i)
      ASSERT_EQ(bits_of(widened[i]), bits_of(__internal_half2float(weights[i]))) << i;
  } else {
    GTEST_SKIP() << "this build has no __internal_half2float";
  }
}

TEST(Library, WideningThroughThePublicApiHasTheBitsOfThePrivateHelper) {
  std::vector<std::uint16_t> weights(65536);
  std::iota(weights.begin(), weights.end(), std::uint16_t{0});
  std::vector<float> widened(weights.size());
  widen_weights(weights.data(), weights.size(), widened.data());
  compare_with_private_helper(weights, widened);
}

TEST(Library, TheConversionsForBuildsWithoutCudaAreRightAndGiveCanonicalNan) {
  constexpr Contract strict{.rules = {.canonical_nan = true}, .fixed_mode = true};
  EXPECT_EQ(tests::check("f16_to_f32", tests::on_bits<F32(F16)>(halfcheck::detail::software_widen), strict).status,
            Status::pass);
  EXPECT_EQ(tests::check("f32_to_f16", tests::on_bits<F16(F32)>(halfcheck::detail::software_narrow), strict).status,
            Status::pass);
}

}  // namespace
}  // namespace halfcheck::verify
