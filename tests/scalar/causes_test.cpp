// A fault is named only if the subject gives the bits that it predicts.
#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "tests/support/checks.hpp"

namespace halfcheck::verify {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using tests::check;
using Half = std::uint16_t;

template <class F>
Half narrowed_under(double value, const Rules& rules = {}) {
  static const Operation& narrowing = operation_named(F::type == F16::type ? "f64_to_f16" : "f64_to_bf16");
  return static_cast<Half>(narrowing.expect(tests::bits_of(value), rules).bits);
}

double in_half(double value) { return to_double(binary16, narrowed_under<F16>(value)); }
double in_float(double value) { return static_cast<float>(value); }

template <class F = F16>
Result of_function(const char* operation, double (*function)(double), const Rules& rules = {}, const Rules& kept = {}) {
  Subject subject =
      tests::on_bits<F(F)>([=](Half a) { return narrowed_under<F>(function(to_double(F::type, a)), kept); });
  subject.short_batches = 0;
  return check(operation, subject, {rules});
}

double clamped_exp(double a) { return std::exp(std::min(a, 11.0)); }

TEST(Cause, AClampedOperandIsNoRoundingMode) {
  for (const double max_ulp : {0.0, 1.0, 4.0}) {
    EXPECT_THAT(of_function("f16_exp", clamped_exp, {.max_ulp = max_ulp}).diagnosis,
                testing::AnyOf(StartsWith("mishandles overflow"), "no known fault fits"));
    const Result result =
        of_function<BF16>("bf16_exp", [](double a) { return std::exp(std::min(a, 88.72)); }, {.max_ulp = max_ulp});
    EXPECT_THAT(result.diagnosis, StartsWith("mishandles overflow"));
  }
}

TEST(Cause, AFastSiluIsNoRoundingMode) {
  const auto fast = [](double a) { return std::exp(-a) > 0x1p126 ? 0 * a : in_float(a / in_float(1 + std::exp(-a))); };
  for (const double max_ulp : {0.0, 0.501, 1.0, 4.0}) {
    for (const bool flushes : {false, true}) {
      const Result result = of_function<BF16>("bf16_silu", fast, {.max_ulp = max_ulp}, {.flush_subnormals = flushes});
      EXPECT_EQ(result.status, Status::fail);
      EXPECT_THAT(result.diagnosis, Not(testing::ContainsRegex("truncates|rounds (up|down|ties)")));
    }
  }
}

TEST(Cause, AFunctionThatDoesTruncateIsCalledSoUnderABoundToo) {
  const Result result = of_function("f16_sqrt", [](double a) { return std::sqrt(a); }, {.max_ulp = 0.6},
                                    {.rounding = Rounding::toward_zero});
  EXPECT_EQ(result.diagnosis, "truncates toward zero");
  EXPECT_THAT(result.notes, Contains("it would pass with --rounding toward-zero"));
}

TEST(Cause, AFunctionInFloatRoundsTwiceAndIsOfferedItsBound) {
  const Result result = of_function("f16_exp", [](double a) { return in_float(std::exp(a)); });
  EXPECT_EQ(result.diagnosis, "rounds twice, by way of float");
  EXPECT_THAT(result.notes, Contains("it would pass with --max-ulp 0.501"));
}

TEST(Cause, RoundingByWayOfDouble) {
  const Result wide =
      check("i64_to_bf16",
            tests::on_bits<BF16(I64)>([](std::int64_t a) { return narrowed_under<BF16>(static_cast<double>(a)); }));
  const Result fused =
      check("bf16_fma", host_subject<BF16(BF16, BF16, BF16), Half>([](Half a, Half b, Half c) {
              return narrowed_under<BF16>(to_double(bfloat16, a) * to_double(bfloat16, b) + to_double(bfloat16, c));
            }));
  for (const Result& result : {wide, fused}) {
    EXPECT_EQ(result.diagnosis, "rounds twice, by way of double");
    EXPECT_THAT(result.notes, Not(Contains(HasSubstr("would pass"))));
  }
}

TEST(Cause, NoRangeIsOfferedToHideAnOverflow) {
  const auto softplus = [](double a) { return std::log1p(in_float(std::exp(a))); };
  const Result result = of_function("f16_softplus", softplus, {.max_ulp = 1});
  EXPECT_EQ(result.diagnosis, "an intermediate overflows, as exp(a) does in float32");
  EXPECT_THAT(result.notes, Contains("that explains every mismatch"));
  const auto inexact = [](double a) { return in_half(std::log1p(in_half(std::exp(a)))); };
  EXPECT_THAT(of_function("f16_softplus", inexact).notes, Not(Contains(HasSubstr("would pass"))));
}

TEST(Cause, AnOverflowIsNamedAmongResultsThatAreMerelyInexact) {
  EXPECT_THAT(of_function("f16_sigmoid", [](double a) { return 1 / in_half(1 + in_half(std::exp(-a))); }).diagnosis,
              StartsWith("an intermediate overflows, as exp(-a) does in float16, but"));
  EXPECT_THAT(of_function<BF16>("bf16_silu", [](double a) { return a / (1 + in_float(std::exp(-a))); }).diagnosis,
              HasSubstr("as exp(-a) does in float32"));
  const auto tanh = [](double a) { return (in_half(std::exp(2 * a)) - 1) / (in_half(std::exp(2 * a)) + 1); };
  EXPECT_THAT(of_function("f16_tanh", tanh).diagnosis, HasSubstr("as exp(2a) does in float16"));
  const auto gelu = [](double a) { return in_half(a * in_half(1 + std::erf(a / std::sqrt(2)))) / 2; };
  EXPECT_THAT(of_function("f16_gelu", gelu).diagnosis, HasSubstr("as a * (1 + erf) does in float16"));
}

TEST(Cause, ZerosThatSetInElsewhereAreNoOverflow) {
  EXPECT_THAT(of_function("f16_sigmoid", [](double a) { return (1 + in_half(std::tanh(a / 2))) / 2; }).diagnosis,
              Not(HasSubstr("overflow")));
  const auto sigmoid = [](double a) { return 1 / (1 + std::exp(-a)); };
  EXPECT_THAT(of_function("f16_sigmoid", sigmoid, {}, {.flush_subnormals = true}).diagnosis,
              "flushes subnormals to zero");
}

}  // namespace
}  // namespace halfcheck::verify
