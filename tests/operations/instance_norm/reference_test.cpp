// The chain of trust: the textbook formula in Eigen over Boost, then the oracle, then the fast reference.
#include <cmath>

#include <gtest/gtest.h>
#include <Eigen/Core>
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <boost/multiprecision/eigen.hpp>

#include "tests/operations/instance_norm/problems.hpp"
#include "verify/numbers/exact.hpp"
#include "verify/numbers/seeded.hpp"
#include "verify/numbers/value.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::tests {
namespace {

using norm::Role;
using verify::F16;
using verify::F32;
using Real = boost::multiprecision::cpp_bin_float_50;
using Plane = Eigen::Array<Real, Eigen::Dynamic, 1>;

Plane plane_from(const verify::Tensor& tensor) {
  Plane plane(tensor.size());
  for (Eigen::Index i = 0; i < plane.size(); ++i) plane[i] = to_double(tensor.type(), tensor.bits(i));
  return plane;
}

Plane textbook(const Plane& x, const Real& scale, const Real& bias, const InstanceNorm& parameters) {
  const Plane centred = x - x.mean();
  Plane y = centred * (scale / sqrt((centred * centred).mean() + parameters.epsilon)) + bias;
  for (Real& value : y) value *= value < 0 ? double{parameters.negative_slope} : 1.0;
  return y;
}

TEST(Oracle, IsTheTextbookFormulaAndItsNumericalDerivative) {
  for (const double mean : {0.0, -1000.0}) {
    for (const float slope : {1.0F, 0.25F}) {
      const norm::Problem problem = noisy({.width = 19, .negative_slope = slope}, mean,
                                          {.type = mean == 0 ? F32::type : F16::type, .backward = true});
      norm::Oracle oracle(problem);
      const Plane x = plane_from(problem.input);
      const Plane dy = plane_from(problem.grad_output);
      const Real scale = plane_from(problem.scale)[0];
      const Real bias = plane_from(problem.bias)[0];
      const Plane y = textbook(x, scale, bias, problem.norm);
      const Real step = 0x1p-80;
      const auto derivative = [&](const Plane& moved_x, const Real& moved_scale, const Real& moved_bias) {
        return static_cast<double>(((textbook(moved_x, moved_scale, moved_bias, problem.norm) - y) * dy).sum() / step);
      };
      for (Eigen::Index i = 0; i < x.size(); ++i) {
        Plane moved = x;
        moved[i] += step;
        EXPECT_DOUBLE_EQ(oracle.value(Role::output, i).value(), static_cast<double>(y[i]));
        EXPECT_DOUBLE_EQ(oracle.value(Role::grad_input, i).value(), derivative(moved, scale, bias));
      }
      EXPECT_DOUBLE_EQ(oracle.value(Role::grad_scale, 0).value(), derivative(x, scale + step, bias));
      EXPECT_DOUBLE_EQ(oracle.value(Role::grad_bias, 0).value(), derivative(x, scale, bias + step));
    }
  }
}

/// Returns how many elements were compared.
int expect_reference_near_oracle(const norm::Problem& problem, const std::string& name) {
  const norm::Reference reference(problem, tight, 2);
  norm::Oracle oracle(problem);
  verify::Draws draws(1);
  int compared = 0;
  for (const Role role : {Role::output, Role::grad_input, Role::grad_scale, Role::grad_bias}) {
    for (int sample = 0; sample < 24; ++sample) {
      const std::size_t index = draws.below(problem.count(role));
      const std::optional<double> exact = oracle.value(role, index);
      if (!exact) continue;
      const norm::Expected expected = reference.expected(role, index, F32::type, reference.allowance(role));
      EXPECT_LE(std::abs(expected.value - *exact), expected.error * 0x1p-16) << name << ", element " << index;
      ++compared;
    }
  }
  return compared;
}

TEST(Reference, UsesAtMostOnePartIn65536OfTheTightBoundOnEveryCase) {
  for (const norm::Variant& variant :
       {norm::Variant{.backward = true}, {.type = F32::type, .layout = Layout::channels_last, .backward = true}}) {
    for (const norm::Recipe& recipe : norm::recipes(variant, Level::quick)) {
      EXPECT_GT(expect_reference_near_oracle(make_problem(recipe, variant, 1), recipe.name), 20) << recipe.name;
    }
  }
}

TEST(Reference, KeepsOneUlpOfSpreadInALongPlaneOfFloats) {
  norm::Problem problem = plane_of({1234.567}, 100'003, {.type = F32::type, .backward = true});
  problem.norm.epsilon = 0;
  problem.input.set_bits(7, problem.input.bits(7) + 1);
  EXPECT_EQ(expect_reference_near_oracle(problem, "one outlier"), 96);
}

TEST(Reference, DoesNotDependOnTheNumberOfThreads) {
  const norm::Problem problem = noisy({.channels = 3, .width = 50'001}, 3, in_float);
  const norm::Reference one(problem, {}, 1);
  const norm::Reference three(problem, {}, 3);
  for (std::size_t plane = 0; plane < 3; ++plane) {
    EXPECT_EQ(one.moments(plane).offset, three.moments(plane).offset);
    EXPECT_EQ(one.moments(plane).variance, three.moments(plane).variance);
  }
}

void expect_cell_ends_where_rounding_does(verify::Type type, std::uint64_t bits) {
  const auto exactly_rounded = [&](double value) {
    return round_to_format(verify::oracle::decode(verify::F64::type, std::bit_cast<std::uint64_t>(value)), type.format,
                           Rounding::nearest_even);
  };
  verify::Tensor tensor(type, 2);
  tensor.set_bits(0, bits);
  const verify::Cell cell = verify::Values(tensor).cell(0);
  for (const auto& [end, inward] : {std::pair{cell.low, HUGE_VAL}, {cell.high, -HUGE_VAL}}) {
    if (std::isinf(end)) continue;
    const double inside = std::nextafter(end, inward);
    const double outside = std::nextafter(end, -inward);
    ASSERT_EQ(exactly_rounded(inside), bits);
    ASSERT_NE(exactly_rounded(outside), bits);
    ASSERT_EQ(verify::nearest_bits(type.format, inside), bits);
    ASSERT_EQ(verify::nearest_bits(type.format, end), exactly_rounded(end));
  }
}

TEST(Cells, EndWhereRoundingDoesForEveryHalfAndAtTheEdgesOfFloat) {
  for (std::uint64_t bits = 0; bits < 1 << 16; ++bits) {
    if (!binary16.is_nan(bits)) expect_cell_ends_where_rounding_does(F16::type, bits);
  }
  for (const std::uint64_t magnitude :
       {0U, 1U, 0x7fffffU, 0x800000U, 0x3f800000U, 0x7f7ffffeU, 0x7f7fffffU, 0x7f800000U}) {
    expect_cell_ends_where_rounding_does(F32::type, magnitude);
    expect_cell_ends_where_rounding_does(F32::type, magnitude | binary32.sign_mask());
  }
}

}  // namespace
}  // namespace halfcheck::tests
