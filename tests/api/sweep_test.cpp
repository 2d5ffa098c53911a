// The public C++ API, on the host.
#include <atomic>
#include <bit>
#include <cfenv>
#include <cmath>

#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>
#include <Eigen/Core>
#include <halfcheck/define.hpp>
#include <halfcheck/gtest.hpp>

#include "verify/system/float16.hpp"

namespace halfcheck {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Bits = std::uint16_t;
using Half = Eigen::half;

const Options quick{.level = Level::quick};

Bits bits_of(float value) { return narrow(value).bits; }
float value_of(Bits bits) { return widen(HalfBits{bits}); }
Bits flushed(Bits bits) { return (bits & 0x7c00) == 0 ? bits & 0x8000 : bits; }
Bits ties_away(float x) {
  return bits_of(std::isfinite(x) ? std::bit_cast<float>(std::bit_cast<std::uint32_t>(x) | 1) : x);
}
Bits saturated(Bits bits) { return (bits & 0x7fff) == 0x7c00 ? bits - 1 : bits; }

TEST(Sweep, TakesAHalfInAnyTwoByteType) {
  for (const Subject& subject : std::vector<Subject>{value_of, [](const Half& a) { return static_cast<float>(a); },
                                                     [](HalfBits a) noexcept { return widen(a); }}) {
    const Report report = sweep("f16_to_f32", subject);
    HALFCHECK_EXPECT(report);
    EXPECT_TRUE(report.exhaustive());
    EXPECT_EQ(report.cases(), 65536U);
  }
#if HALFCHECK_HAS_FLOAT16
  HALFCHECK_EXPECT(sweep("f16_neg", [](_Float16 a) -> _Float16 { return -a; }));
#endif
}

TEST(Sweep, AFailedAssertionShowsTheCountTheCauseAndAWitness) {
  const Report report = sweep("f32_to_f16", ties_away, {}, quick);
  EXPECT_FALSE(report.exhaustive());
  for (const char* shown : {"31,744 of", "rounds ties away from zero", "(0x33000000)", "30,720 tie",
                            "explains every mismatch", "would pass with --rounding nearest-away"}) {
    EXPECT_NONFATAL_FAILURE([&] { HALFCHECK_EXPECT(report); }(), shown);
  }
  HALFCHECK_EXPECT(sweep("f32_to_f16", ties_away, {.rounding = Rounding::nearest_away}, quick));
}

TEST(Sweep, RefusesTypesThatDoNotSuitTheOperation) {
  const auto refused = [](const char* operation, const Subject& subject, const char* cause) {
    EXPECT_THAT([&] { static_cast<void>(sweep(operation, subject)); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(cause)));
  };
  refused("f16_neg", value_of, "ever converted");
  refused("f16_add", flushed, "2 operands");
  refused("i32_to_f16", bits_of, "another kind");
  refused("f16_to_i16", [](Half a) { return a; }, "another kind");
  refused("f16_nag", flushed, "f16_nag");
}

TEST(Sweep, AnExceptionIsAnErrorAndNoPass) {
  const Report report = sweep("f16_neg", [](Bits /*a*/) -> Bits { throw std::runtime_error("mine"); });
  EXPECT_FALSE(report.passed() || report.skipped());
  EXPECT_EQ(report.diagnosis(), "mine");
}

TEST(Sweep, ASubjectThatIsRightOnlyTheFirstTimeFails) {
  std::atomic<int> calls = 0;
  const Report report = sweep("f16_neg", [&](Bits a) -> Bits { return a == 0x5234 && calls++ > 0 ? 0 : a ^ 0x8000; });
  EXPECT_THAT(report.diagnosis(), HasSubstr("does not repeat itself"));
}

TEST(Sweep, AnIntegerOutOfRangeIsJudgedOnlyIfTheContractSaysSo) {
  const auto wraps = [](Bits a) {
    return static_cast<std::int8_t>(std::isfinite(value_of(a)) ? std::lrint(value_of(a)) : 5);
  };
  const Report open = sweep("f16_to_i8", wraps);
  HALFCHECK_EXPECT(open);
  EXPECT_FALSE(open.exhaustive());
  EXPECT_FALSE(sweep("f16_to_i8", wraps, {.saturate = true}).passed());
  EXPECT_FALSE(sweep("f16_to_i8", wraps, {.rounding = Rounding::toward_zero}).passed());
}

TEST(Diagnosis, NamesEachModelAndTheirCombinations) {
  const auto of = [](const char* operation, const Subject& subject) {
    return sweep(operation, subject, {}, quick).diagnosis();
  };
  const auto product = [](Bits a, Bits b) { return bits_of(value_of(a) * value_of(b)); };
  EXPECT_EQ(of("f16_mul", [=](Bits a, Bits b) { return product(flushed(a), flushed(b)); }),
            "flushes subnormal operands, but not results");
  EXPECT_EQ(of("f16_mul", [=](Bits a, Bits b) { return flushed(product(a, b)); }),
            "flushes subnormal results, but not operands");
  EXPECT_EQ(of("f16_lt", [](Bits a, Bits b) { return a < b; }), "compares raw bits");
  EXPECT_EQ(of("f16_lt", [](std::int16_t a, std::int16_t b) { return a < b; }),
            "compares raw bits, as signed integers");
  EXPECT_THAT(of("f16_lt", [](Half a, Half b) { return !(a < b); }), HasSubstr("the negated comparison"));
  EXPECT_EQ(of("f32_to_f16", [](float x) -> Bits { return std::isnan(x) ? 0 : saturated(flushed(ties_away(x))); }),
            "rounds ties away from zero; flushes subnormals to zero; mishandles overflow: it saturates, and so does "
            "infinity; loses NaN");
}

TEST(Diagnosis, SaysWhenAModelLeavesSomeCasesOrNoneFits) {
  const Report partly = sweep("f32_to_f16", [](float x) -> Bits { return x == 3 ? 0x4000 : ties_away(x); }, {}, quick);
  EXPECT_EQ(partly.diagnosis(), "rounds ties away from zero, but that leaves 1 cases unexplained");
  EXPECT_THAT(partly.summary(), testing::Not(HasSubstr("explains every")));
  EXPECT_EQ(sweep("f16_neg", [](Bits a) -> Bits { return a ^ 0x4000; }).diagnosis(), "no known fault fits");
  EXPECT_THAT(sweep("f16_neg", [](Bits /*a*/) -> Bits { return 0; }, {.max_ulp = 4096}).diagnosis(),
              testing::Not(HasSubstr("instead")));
  const Report odd = sweep("f16_abs", [](Bits a) -> Bits { return a == 0x3c00 ? 0x3c02 : a & 0x7fff; });
  EXPECT_EQ(odd.diagnosis(), "no known fault fits");
  EXPECT_THAT(odd.summary(), HasSubstr("would pass with --max-ulp 2.001"));
}

TEST(Packed, BothLanesAreSweptAndASwapIsNamed) {
  const Report right = sweep("f16_abs", packed([](std::uint32_t pair) { return pair & 0x7fff7fffU; }));
  HALFCHECK_EXPECT(right);
  EXPECT_EQ(right.cases(), 4U * 65536);
  EXPECT_EQ(sweep("f16_abs", packed([](std::uint32_t pair) { return pair & 0xffff7fffU; })).mismatches(),
            2 * (32768U - 1023));
  EXPECT_EQ(
      sweep("f16_neg", packed([](std::uint32_t pair) { return pair == 0 ? 0 : pair ^ 0x80008000U; })).mismatches(), 2U);
  EXPECT_THAT(
      sweep("f16_abs", packed([](std::uint32_t pair) { return std::rotl(pair & 0x7fff7fffU, 16); })).diagnosis(),
      HasSubstr("lanes are swapped"));
}

TEST(Equiv, ComparesRawBitsWhetherOrNotEitherIsRight) {
  HALFCHECK_EXPECT(equiv("f16_neg", flushed, [](Bits a) { return flushed(a); }));
  EXPECT_EQ(equiv("f32_to_f16", ties_away, bits_of, quick).mismatches(), 31744U);
  const Report payload =
      equiv("f16_neg", [](Bits a) { return a; }, [](Bits a) -> Bits { return a == 0x7e00 ? 0x7e01 : a; });
  EXPECT_EQ(payload.mismatches(), 1U);
  EXPECT_THAT(payload.summary(), HasSubstr("got nan (0x7e00), want nan (0x7e01)"));
}

TEST(Equiv, NeitherGetsTheRoundingModeThatTheOtherLeaves) {
  const auto whole = [](Bits a) {
    const volatile float value = value_of(a);
    return bits_of(std::nearbyint(value));
  };
  const auto upward = [=](Bits a) { return std::fesetround(FE_UPWARD) == 0 ? whole(a) : a; };
  EXPECT_EQ(equiv("f16_rint", whole, upward).mismatches(), 24576U);
  EXPECT_EQ(equiv("f16_rint", upward, whole).mismatches(), 24576U);
}

TEST(OwnOperation, AgreesWithTheBuiltInOneInEveryModeAndOnSpecialValues) {
  const Operation root = define_operation("root", [](const Real& x) { return x == 0 ? x : sqrt(x); });
  HALFCHECK_EXPECT(sweep(root, [](Bits a) { return bits_of(std::sqrt(value_of(a))); }));
  const Operation third = define_operation("third_of_triple", [](const Real& x) { return x / 3 * 3; });
  for (const Rounding rounding : {Rounding::toward_zero, Rounding::up}) {
    HALFCHECK_EXPECT(sweep(third, [](Bits a) { return a; }, {.rounding = rounding}));
  }
  EXPECT_EQ(sweep(third, flushed).diagnosis(), "flushes subnormals to zero");
}

TEST(OwnOperation, OnTwoOperandsIsSampledAndSaysSo) {
  const Operation product = define_operation("product", [](const Real& a, const Real& b) { return a * b; });
  const Report report = sweep(product, [](Half a, Half b) { return a * b; });
  HALFCHECK_EXPECT(report);
  EXPECT_FALSE(report.exhaustive());
  EXPECT_THROW(static_cast<void>(define_operation("f16_add", [](const Real& x) { return x; })), std::invalid_argument);
}

struct WrongEpsilon {
  Bits bits;
};

}  // namespace
}  // namespace halfcheck

// NOLINTBEGIN(readability-identifier-naming): the standard's names
template <>
struct std::numeric_limits<halfcheck::WrongEpsilon> {
  using T = halfcheck::WrongEpsilon;
  static constexpr bool is_specialized = true;
  static constexpr int digits = 11, min_exponent = -13, max_exponent = 16;
  static T min() { return {0x0400}; }
  static T max() { return {0x7bff}; }
  static T lowest() { return {0xfbff}; }
  static T epsilon() { return {0x1800}; }
  static T denorm_min() { return {1}; }
  static T infinity() { return {0x7c00}; }
  static T quiet_NaN() { return {0x7e00}; }
};
// NOLINTEND(readability-identifier-naming)

namespace halfcheck {

TEST(Limits, AWrongConstantAndAMissingSpecialisationAreFound) {
  EXPECT_THAT(numeric_limits_faults<WrongEpsilon>(),
              ElementsAre("numeric_limits::epsilon() is 0x1800, and should be 0x1400"));
  EXPECT_THAT(numeric_limits_faults<HalfBits>(), ElementsAre(HasSubstr("not specialised")));
}

}  // namespace halfcheck
