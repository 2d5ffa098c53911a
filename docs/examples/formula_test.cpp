#include <cmath>
#include <cstddef>
#include <vector>

#include <halfcheck/formula.hpp>
#include <halfcheck/gtest.hpp>
#include <halfcheck/half.hpp>

using halfcheck::HalfBits;
using halfcheck::Term;

// It stands in for your kernel's launcher.
void unit_rows(const halfcheck_call& call) {
  const halfcheck_tensor& x = *halfcheck_tensor_named(&call, "x");
  auto* output = static_cast<HalfBits*>(halfcheck_tensor_named(&call, "output")->data);
  for (std::size_t row = 0; row < x.shape[0]; ++row) {
    const auto at = [&](std::size_t column) {
      return halfcheck::widen(static_cast<const HalfBits*>(x.data)[row * x.strides[0] + column * x.strides[1]]);
    };
    float squares = 1e-6F;
    for (std::size_t i = 0; i < x.shape[1]; ++i) squares += at(i) * at(i);
    for (std::size_t i = 0; i < x.shape[1]; ++i) *output++ = halfcheck::narrow(at(i) / std::sqrt(squares));
  }
}

TEST(MyKernel, FollowsItsFormula) {
  const halfcheck::Reference reference{
      .name = "unit_rows",
      .arguments = {{"x", HALFCHECK_F16, {8, 512}}},
      .result_types = {HALFCHECK_F16},
      .formula = [](const std::vector<Term>& x) { return std::vector{x[0] * rsqrt(sum(x[0] * x[0]) + 1e-6)}; }};
  HALFCHECK_EXPECT(halfcheck::sweep(reference, {.forward = unit_rows}, {.level = halfcheck::Level::quick}));
}
