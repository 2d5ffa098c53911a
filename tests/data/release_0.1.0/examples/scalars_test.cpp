#include <cmath>

#include <Eigen/Core>
#include <halfcheck/define.hpp>
#include <halfcheck/gtest.hpp>

TEST(MyHalf, NarrowsEveryFloat) {
  HALFCHECK_EXPECT(halfcheck::sweep("f32_to_f16", [](float x) { return Eigen::half(x); }));
}

TEST(MyHalf, TanhIsWithinOneUlp) {
  const auto my_tanh = [](Eigen::half x) { return Eigen::half(std::tanh(static_cast<float>(x))); };
  HALFCHECK_EXPECT(halfcheck::sweep("f16_tanh", my_tanh, {.max_ulp = 1}));
}

TEST(MyHalf, SoftsignIsWithinOneUlp) {
  const auto softsign =
      halfcheck::define_operation("softsign", [](const halfcheck::Real& x) { return x / (1 + abs(x)); });
  const auto mine = [](Eigen::half x) {
    return Eigen::half(static_cast<float>(x) / (1 + std::abs(static_cast<float>(x))));
  };
  HALFCHECK_EXPECT(halfcheck::sweep(softsign, mine, {.max_ulp = 1}));
}
