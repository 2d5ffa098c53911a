// The oracle against MPFR, and against values known by heart.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include <gtest/gtest.h>

#include "tests/scalar/mpfr.hpp"
#include "verify/numbers/parse.hpp"
#include "verify/numbers/seeded.hpp"
#include "verify/numbers/text.hpp"
#include "verify/numbers/value.hpp"
#include "verify/scalar/domain/levels.hpp"
#include "verify/scalar/operation/operation.hpp"

namespace halfcheck::verify {
namespace {

template <class Visit>
void for_spread_of(const Operation& operation, std::uint64_t count, Visit visit) {
  const Domain domain = domain_for(operation.signature, Level::quick, 7);
  const bool all = domain.size() <= 65536;
  for (std::uint64_t i = 0; i < (all ? domain.size() : count); ++i)
    visit(domain.at(all ? i : draw(3, i) % domain.size()));
}

TEST(Oracle, NarrowsAsMpfrDoesInEveryMode) {
  for (const char* name : {"f32_to_f16", "f64_to_f16", "i32_to_f16", "u64_to_f16", "i64_to_f16", "f32_to_bf16",
                           "f64_to_bf16", "i32_to_bf16", "u64_to_bf16", "f16_to_bf16", "bf16_to_f16"}) {
    const Operation& operation = operation_named(name);
    const Format format = operation.signature.result.format;
    for_spread_of(operation, 20000, [&](Packed input) {
      Mpfr exact(operation.signature.operands[0], input);
      for (const Rounding rounding : all_roundings) {
        const double got = to_double(format, operation.oracle(input, {.rounding = rounding}).bits);
        ASSERT_PRED2(same_number, got, mpfr_rounded(exact.get(), format, rounding))
            << name << std::hex << " " << input << " " << name_of(rounding);
      }
    });
  }
}

TEST(Oracle, RoundsEveryFiniteHalfToAnIntegerAsMpfrDoes) {
  constexpr std::array modes{MPFR_RNDN, MPFR_RNDNA, MPFR_RNDZ, MPFR_RNDU, MPFR_RNDD};
  for_spread_of(operation_named("f16_to_i16"), 0, [&](Packed input) {
    if (!binary16.is_finite(input)) return;
    Mpfr value(F16::type, input);
    Mpfr whole;
    for (const Rounding rounding : all_roundings) {
      mpfr_rint(whole.get(), value.get(), modes.at(static_cast<std::size_t>(rounding)));
      const auto got =
          static_cast<std::int16_t>(operation_named("f16_to_i16").oracle(input, {.rounding = rounding}).bits);
      ASSERT_EQ(got, std::clamp(mpfr_get_si(whole.get(), MPFR_RNDN), -32768L, 32767L)) << std::hex << input;
    }
  });
}

TEST(Oracle, ComparesAndSelectsAsMpfrDoes) {
  for_spread_of(operation_named("f16_lt"), 30000, [](Packed input) {
    Mpfr a(F16::type, input >> 16);
    Mpfr b(F16::type, input & 0xffff);
    const auto says = [&](const char* name) { return operation_named(name).oracle(input, {}).bits; };
    ASSERT_EQ(says("f16_lt") == 1, mpfr_less_p(a.get(), b.get()) != 0);
    ASSERT_EQ(says("f16_ge") == 1, mpfr_greaterequal_p(a.get(), b.get()) != 0);
    ASSERT_EQ(says("f16_ne") == 1, mpfr_lessgreater_p(a.get(), b.get()) != 0);
    ASSERT_EQ(says("f16_neu") == 1, mpfr_equal_p(a.get(), b.get()) == 0);
    ASSERT_EQ(says("f16_leu") == 1, mpfr_greater_p(a.get(), b.get()) == 0);
    Mpfr chosen;
    mpfr_max(chosen.get(), a.get(), b.get(), MPFR_RNDN);
    ASSERT_PRED2(same_number, to_double(binary16, says("f16_max")), mpfr_get_d(chosen.get(), MPFR_RNDN));
    mpfr_min(chosen.get(), a.get(), b.get(), MPFR_RNDN);
    ASSERT_PRED2(same_number, to_double(binary16, says("f16_min")), mpfr_get_d(chosen.get(), MPFR_RNDN));
  });
}

std::uint64_t narrowed(float value, Rounding rounding = Rounding::nearest_even) {
  return operation_named("f32_to_f16").oracle(std::bit_cast<std::uint32_t>(value), {.rounding = rounding}).bits;
}

TEST(Oracle, SubnormalTiesRoundToEven) {
  EXPECT_EQ(narrowed(0x1p-25F), 0x0000U);
  EXPECT_EQ(narrowed(0x1.000002p-25F), 0x0001U);
  EXPECT_EQ(narrowed(0x3p-25F), 0x0002U);
  EXPECT_EQ(narrowed(-0x1p-25F), 0x8000U);
  EXPECT_EQ(narrowed(0x1p-15F), 0x0200U);
}

TEST(Oracle, OverflowBeginsAtTheLastMidpoint) {
  EXPECT_EQ(narrowed(65519.996F), 0x7bffU);
  EXPECT_EQ(narrowed(65520.0F), 0x7c00U);
  EXPECT_EQ(narrowed(65600.0F), 0x7c00U);
  EXPECT_EQ(narrowed(1e30F, Rounding::toward_zero), 0x7bffU);
  EXPECT_EQ(narrowed(-1e30F, Rounding::up), 0xfbffU);
  EXPECT_EQ(narrowed(-65505.0F, Rounding::down), 0xfc00U);
}

TEST(Oracle, NormalValuesOfShippedFaults) {
  EXPECT_EQ(narrowed(1 + 0x3p-12F), 0x3c01U);
  EXPECT_EQ(narrowed(1 + 0x1p-11F), 0x3c00U);
  EXPECT_EQ(narrowed(std::bit_cast<float>(0x39587000), Rounding::toward_zero), 0x0ac3U);
  const auto above_tie = std::bit_cast<std::uint64_t>(1 + 0x1p-11 + 0x1p-30);
  EXPECT_EQ(operation_named("f64_to_f16").oracle(above_tie, {}).bits, 0x3c01U);
  EXPECT_EQ(operation_named("f64_to_f16").oracle(above_tie, {.via_float = true}).bits, 0x3c00U);
  EXPECT_TRUE(binary16.is_nan(operation_named("f64_to_f16").oracle(0x7ff0000000000001, {}).bits));
}

TEST(Oracle, WideningGivesKnownBitsInEachClass) {
  const auto widened = [](Packed half) { return operation_named("f16_to_f32").oracle(half, {}).bits; };
  EXPECT_EQ(widened(0x8000), 0x80000000U);
  EXPECT_EQ(widened(0x0001), 0x33800000U);
  EXPECT_EQ(widened(0x7bff), 0x477fe000U);
  EXPECT_EQ(widened(0xfc00), 0xff800000U);
  EXPECT_EQ(operation_named("f16_to_f64").oracle(0x3c01, {}).bits, 0x3ff0040000000000U);
}

TEST(ParseNumber, DecimalJustAboveATieIsNotRoundedTwice) {
  EXPECT_EQ(parse_number(F16::type, "1.00048828125").bits, 0x3c00U);
  EXPECT_EQ(parse_number(F16::type, "1.00048828125000000000000000001").bits, 0x3c01U);
  EXPECT_EQ(parse_number(F16::type, "-1e-999").bits, 0x8000U);
  EXPECT_EQ(parse_number(F16::type, "1e999").bits, 0x7c00U);
  EXPECT_TRUE(parse_number(F16::type, "0.1").rounded);
  EXPECT_FALSE(parse_number(F16::type, "0x1p-24").rounded);
}

TEST(ParseNumber, IntegersMustFitTheirType) {
  EXPECT_EQ(parse_number(I8::type, "-128").bits, 0x80U);
  for (const char* text : {"128", "-129", "0x100", "1.5", "", "7 "})
    EXPECT_THROW(parse_number(I8::type, text), std::invalid_argument) << text;
  EXPECT_THROW(parse_number(U8::type, "-1"), std::invalid_argument);
}

}  // namespace
}  // namespace halfcheck::verify
