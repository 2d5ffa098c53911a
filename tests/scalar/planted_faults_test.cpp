// Faults that people have shipped, each planted in a host subject and caught at `quick`.
#include <cfenv>
#include <cmath>

#include <gmock/gmock.h>
#include <halfcheck/detail/software_half.hpp>

#include "tests/support/checks.hpp"
#include "verify/scalar/domain/levels.hpp"

namespace halfcheck::verify {
namespace {

using halfcheck::detail::software_narrow;
using halfcheck::detail::software_widen;
using testing::HasSubstr;
using tests::bits_of;
using tests::check;
using tests::on_bits;
using Half = std::uint16_t;

constexpr std::uint64_t nan_patterns = 2046;

template <class Callable>
Result narrowing(Callable function, Contract contract = {}) {
  return check("f32_to_f16", on_bits<F16(F32)>(function), contract);
}

void expect_first_witness(const Result& result, const std::vector<std::string>& inputs, const char* got,
                          const char* want) {
  EXPECT_EQ(result.status, Status::fail) << result.reason;
  ASSERT_FALSE(result.witnesses.empty());
  std::vector<std::string> found;
  for (const Shown& input : result.witnesses[0].inputs) found.push_back(input.bits);
  EXPECT_EQ(found, inputs);
  EXPECT_EQ(result.witnesses[0].got.bits, got);
  EXPECT_EQ(result.witnesses[0].want.bits, want);
}

Half truncated(float value) {
  const Half nearest = software_narrow(value);
  return std::abs(software_widen(nearest)) > std::abs(value) ? nearest - 1 : nearest;
}

TEST(PlantedFault, NoneInTheCorrectConversion) {
  const Result result = narrowing(software_narrow);
  EXPECT_EQ(result.status, Status::pass);
  EXPECT_EQ(result.max_ulp, 0.5);
  EXPECT_TRUE(result.notes.empty());
}

TEST(PlantedFault, SubnormalResultsFlushed) {
  const auto flushing = [](float value) -> Half {
    const Half half = software_narrow(value);
    return (half & 0x7c00) == 0 ? half & 0x8000 : half;
  };
  const Result result = narrowing(flushing);
  expect_first_witness(result, {"0x33000001"}, "0x0000", "0x0001");
  EXPECT_EQ(result.diagnosis, "flushes subnormals to zero");
  EXPECT_EQ(narrowing(flushing, {{.flush_subnormals = true}}).status, Status::pass);
}

TEST(PlantedFault, SubnormalOperandsFlushedAreCountedInTheirClass) {
  const Result result =
      check("f16_to_f32", on_bits<F32(F16)>([](Half a) { return software_widen((a & 0x7c00) == 0 ? a & 0x8000 : a); }));
  expect_first_witness(result, {"0x0001"}, "0x00000000", "0x33800000");
  EXPECT_EQ(result.mismatches, 2046U);
  EXPECT_EQ(result.classes.at(static_cast<std::size_t>(PatternClass::subnormal)).mismatches, 2046U);
}

TEST(PlantedFault, Truncation) {
  const Result result = narrowing(truncated);
  expect_first_witness(result, {"0x33000001"}, "0x0000", "0x0001");
  EXPECT_EQ(result.diagnosis, "truncates toward zero");
  EXPECT_GT(result.max_ulp, 0.999);
  EXPECT_EQ(narrowing(truncated, {{.rounding = Rounding::toward_zero}}).status, Status::pass);
}

TEST(PlantedFault, TiesAwayFromZeroMissOnEveryOtherMidpoint) {
  const Result result = narrowing([](float value) {
    return software_narrow(std::isfinite(value) ? std::bit_cast<float>(bits_of(value) | 1) : value);
  });
  expect_first_witness(result, {"0x33000000"}, "0x0001", "0x0000");
  EXPECT_EQ(result.mismatches, 31744U);
  EXPECT_EQ(result.max_ulp, 0.5);
  EXPECT_EQ(result.diagnosis, "rounds ties away from zero");
}

TEST(PlantedFault, RoundingModeIgnored) {
  const Result result = narrowing(software_narrow, {{.rounding = Rounding::toward_zero}});
  expect_first_witness(result, {"0x33000001"}, "0x0001", "0x0000");
  EXPECT_EQ(result.diagnosis, "rounds to nearest even");
}

TEST(PlantedFault, DoubleNarrowedByWayOfFloat) {
  const Result result =
      check("f64_to_f16", on_bits<F16(F64)>([](double a) { return software_narrow(static_cast<float>(a)); }));
  expect_first_witness(result, {"0x3e60000000000001"}, "0x0000", "0x0001");
  EXPECT_EQ(result.diagnosis, "rounds twice, by way of float");
}

TEST(PlantedFault, NanWithALowPayloadLost) {
  const Result result = narrowing([](float value) -> Half {
    const std::uint32_t bits = bits_of(value);
    return std::isnan(value) ? static_cast<Half>(((bits >> 16) & 0xfc00) | ((bits >> 13) & 0x3ff))
                             : software_narrow(value);
  });
  expect_first_witness(result, {"0x7f800001"}, "0x7c00", "0x7fff");
  EXPECT_THAT(result.diagnosis, HasSubstr("loses NaN"));
}

TEST(PlantedFault, DoubleNanInTheLowWordLost) {
  const Operation& operation = operation_named("f64_to_f16");
  const Result result =
      check("f64_to_f16", on_bits<F16(F64)>([&](double a) {
              return static_cast<Half>(operation.expect(std::isnan(a) ? bits_of(a) >> 32 << 32 : bits_of(a), {}).bits);
            }));
  expect_first_witness(result, {"0x7ff0000000000001"}, "0x7c00", "0x7fff");
  EXPECT_EQ(result.mismatches, 2U * 32);
}

TEST(PlantedFault, OverflowSaturates) {
  const Result result = narrowing([](float value) {
    return std::isfinite(value) && std::abs(value) > 65504 ? truncated(value) : software_narrow(value);
  });
  expect_first_witness(result, {"0x477ff000"}, "0x7bff", "0x7c00");
  EXPECT_THAT(result.diagnosis, HasSubstr("mishandles overflow"));
}

TEST(PlantedFault, OverflowRunsIntoNan) {
  const Result result = narrowing([](float value) -> Half {
    return value > 65536 && value < 131000 ? static_cast<Half>((bits_of(value) - 0x38000000) >> 13)
                                           : software_narrow(value);
  });
  expect_first_witness(result, {"0x47802000"}, "0x7c01", "0x7c00");
  EXPECT_THAT(result.diagnosis, HasSubstr("mishandles overflow"));
}

TEST(PlantedFault, SignOfZeroLostEvenUnderAWideBound) {
  const auto unsigned_zero = [](Half a) { return software_widen(a == 0x8000 ? 0 : a); };
  const Result result = check("f16_to_f32", on_bits<F32(F16)>(unsigned_zero), {{.max_ulp = 100}});
  expect_first_witness(result, {"0x8000"}, "0x00000000", "0x80000000");
  EXPECT_EQ(result.mismatches, 1U);
  EXPECT_EQ(result.diagnosis, "gives zero the wrong sign");
}

TEST(PlantedFault, FollowingTheHostsRoundingModeIsANoteUnlessTheContractFixesIt) {
  // Adding a number whose last place is the half's lets the processor do the rounding.
  const auto by_addition = [](float value) {
    if (!(std::abs(value) >= 1 && std::abs(value) < 2)) return software_narrow(value);
    const volatile float shifted = value + 12288.0F;
    return software_narrow(shifted - 12288.0F);
  };
  const Result noted = narrowing(by_addition);
  EXPECT_EQ(noted.status, Status::pass);
  EXPECT_THAT(noted.notes, testing::ElementsAre(HasSubstr("follows the host's rounding mode")));
  const Result fixed = narrowing(by_addition, {.fixed_mode = true});
  EXPECT_EQ(fixed.status, Status::fail);
  EXPECT_THAT(fixed.diagnosis, HasSubstr("follows the host's rounding mode"));
}

TEST(PlantedFault, FollowingTheHostsFlushToZeroIsANoteUnlessTheContractFixesIt) {
  const Subject by_scaling = on_bits<F32(F16)>([](Half a) {
    if ((a & 0x7c00) == 0x7c00) return software_widen(a);
    return std::bit_cast<float>(((a & 0x8000U) << 16) | ((a & 0x7fffU) << 13)) * 0x1p112F;
  });
  const Result noted = check("f16_to_f32", by_scaling);
  EXPECT_EQ(noted.status, Status::pass);
  EXPECT_THAT(noted.notes,
              testing::ElementsAre("follows the host's flush-to-zero: 0x0001 then gives 0x00000000, not 0x33800000"));
  EXPECT_EQ(check("f16_to_f32", by_scaling, {.fixed_mode = true}).status, Status::fail);
}

std::uint64_t pairs_with_nan_at_quick() {
  const Domain domain = domain_for(operation_named("f16_le").signature, Level::quick, 1);
  std::uint64_t count = 0;
  for (std::uint64_t i = 0; i < domain.size(); ++i)
    count += binary16.is_nan(domain.at(i) >> 16) || binary16.is_nan(domain.at(i) & 0xffff) ? 1 : 0;
  return count;
}

TEST(PlantedFault, LessOrEqualBuiltAsNotGreater) {
  const Result result =
      check("f16_le", on_bits<Bool(F16, F16)>([](Half a, Half b) { return !(software_widen(a) > software_widen(b)); }));
  expect_first_witness(result, {"0x0000", "0x7c01"}, "0x01", "0x00");
  EXPECT_EQ(result.mismatches, pairs_with_nan_at_quick());
  EXPECT_THAT(result.diagnosis, HasSubstr("acts unordered"));
}

TEST(PlantedFault, OrderedNotEqualActsUnordered) {
  const Result result =
      check("f16_ne", on_bits<Bool(F16, F16)>([](Half a, Half b) { return software_widen(a) != software_widen(b); }));
  EXPECT_EQ(result.mismatches, pairs_with_nan_at_quick());
  EXPECT_THAT(result.diagnosis, HasSubstr("acts unordered"));
}

TEST(PlantedFault, EqualityOfRawBits) {
  const Result result = check("f16_eq", on_bits<Bool(F16, F16)>([](Half a, Half b) { return a == b; }));
  expect_first_witness(result, {"0x0000", "0x8000"}, "0x00", "0x01");
  EXPECT_EQ(result.mismatches, nan_patterns + 2);
}

TEST(PlantedFault, ComparisonGivesAMask) {
  const Result result = check("f16_gt", on_bits<Bool(F16, F16)>([](Half a, Half b) -> std::uint8_t {
                                return software_widen(a) > software_widen(b) ? 0xff : 0;
                              }));
  expect_first_witness(result, {"0x0000", "0x8001"}, "0xff", "0x01");
  EXPECT_THAT(result.diagnosis, HasSubstr("gives a mask"));
}

TEST(PlantedFault, MaximumIgnoresTheSignOfZeroAndPassesOnlyTheContractThatSaysSo) {
  const Subject like_std =
      on_bits<F16(F16, F16)>([](Half a, Half b) { return software_widen(a) < software_widen(b) ? b : a; });
  EXPECT_EQ(check("f16_max", like_std).diagnosis, "keeps the first operand on ties and NaN");
  EXPECT_EQ(check("f16_max", like_std, {{.keep_first = true}}).status, Status::pass);
}

TEST(PlantedFault, WrongLowestInASaturatingConversion) {
  const Result result =
      check("f16_to_i16", on_bits<I16(F16)>([](Half a) {
              return static_cast<std::int16_t>(
                  std::isnan(software_widen(a)) ? 0 : std::clamp(software_widen(a), -32767.0F, 32767.0F));
            }),
            {{.rounding = Rounding::toward_zero}});
  expect_first_witness(result, {"0xf800"}, "0x8001", "0x8000");
  EXPECT_EQ(result.mismatches, 1024U + 1);
}

TEST(PlantedFault, WideIntegerCutTo32Bits) {
  const Result result = check("i64_to_f16", on_bits<F16(I64)>([](std::int64_t a) {
                                return software_narrow(static_cast<float>(static_cast<std::int32_t>(a)));
                              }));
  expect_first_witness(result, {"0x0000000080000000"}, "0xfc00", "0x7c00");
}

}  // namespace
}  // namespace halfcheck::verify
