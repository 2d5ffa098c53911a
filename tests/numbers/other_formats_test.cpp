// Decoding and rounding follow from the fields of a Format, also for those without infinities, NaNs or -0.
#include <gtest/gtest.h>
#include <cmath>

#include "verify/numbers/exact.hpp"
#include "verify/scalar/oracle/definitions.hpp"
#include "verify/scalar/reference/conversion.hpp"
#include "verify/scalar/reference/expectation.hpp"
#include "verify/scalar/tally/scan.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify {
namespace {

constexpr std::array others{Format{4, 3, 0, false}, Format{4, 3, 8, false, true, false}, Format{5, 2},
                            Format{2, 1, 0, false, false}};

template <std::size_t Row>
struct Tag {
  using Word = std::uint8_t;
  static constexpr Format format = others[Row];
  static constexpr Type type = type_of(format);
  static constexpr int bits = type.bits;
};

TEST(OtherFormats, HaveTheirPublishedRanges) {
  constexpr std::array largest{448.0, 240.0, 57344.0, 6.0};
  constexpr std::array least{0x1p-9, 0x1p-10, 0x1p-16, 0.5};
  constexpr std::array nans{2, 1, 6, 0};
  for (std::size_t k = 0; k < others.size(); ++k) {
    const Format format = others.at(k);
    EXPECT_EQ(to_double(format, format.max_finite()), largest.at(k));
    EXPECT_EQ(to_double(format, 1), least.at(k));
    int counted = 0;
    for (std::uint64_t bits = 0; bits <= type_of(format).mask(); ++bits)
      counted += format.classify(bits) == PatternClass::nan ? 1 : 0;
    EXPECT_EQ(counted, nans.at(k));
  }
}

TEST(OtherFormats, OverflowToInfinityOrNanOrTheLargest) {
  EXPECT_EQ(nearest_bits(others[0], 464), 0x7eU);  // the tie goes to the even 448
  EXPECT_EQ(nearest_bits(others[0], 465), 0x7fU);
  EXPECT_EQ(nearest_bits(others[1], 248), 0x80U);
  EXPECT_EQ(nearest_bits(others[1], -1e-9), 0x00U);
  EXPECT_EQ(nearest_bits(others[2], -61440), 0xfcU);
  EXPECT_EQ(nearest_bits(others[3], HUGE_VAL), 0x7U);
}

TEST(OtherFormats, NumbersOfTheTopBinadeDoNotPassForNan) {
  const std::uint8_t got = 0xfe;
  const std::uint8_t want = 0x7d;
  EXPECT_FALSE(differ_only_in_nan(Tag<0>::type, {}, &got, &want, 1, Isa::portable));
  EXPECT_TRUE(differ_only_in_nan(Tag<2>::type, {}, &got, &want, 1, Isa::portable));
}

TEST(OtherFormats, FlushingNeitherMakesNorLosesANan) {
  EXPECT_EQ(reference::flush_if<Tag<1>>(true, 0x81), 0x00U);
  EXPECT_EQ(reference::flush_if<Tag<1>>(true, 0x80), 0x80U);
  EXPECT_EQ(reference::flush_if<Tag<1>>(true, 0x88), 0x88U);
  EXPECT_EQ(oracle::conversion()({Tag<1>::type, 1, {F32::type}}, 0xba800000, {.flush_subnormals = true}).bits, 0U);
}

template <class F>
void expect_agreement() {
  // Every boundary of these formats is a float with 16 low zeros.
  for (std::uint32_t high = 0; high < 0x10000; ++high) {
    for (const std::uint32_t low : {0U, 1U, 0xffffU}) {
      const std::uint32_t bits = high << 16 | low;
      const oracle::Exact exact = oracle::decode(F32::type, bits);
      for (const Rounding rounding : all_roundings) {
        ASSERT_EQ((reference::narrow<F32, F>(reference::Thresholds::of(rounding), bits).bits),
                  round_to_format(exact, F::format, rounding))
            << bits << name_of(rounding);
      }
      ASSERT_EQ(nearest_bits(F::format, std::bit_cast<float>(bits)),
                round_to_format(exact, F::format, Rounding::nearest_even))
          << bits;
    }
  }
  for (std::uint32_t bits = 0; bits <= F::type.mask(); ++bits) {
    ASSERT_EQ((reference::widen<F, F32>(bits).bits),
              round_to_format(oracle::decode(F::type, bits), binary32, Rounding::up))
        << bits;
  }
}

TEST(OtherFormats, TheFastConversionsAgreeWithTheOracle) {
  expect_agreement<Tag<0>>();
  expect_agreement<Tag<1>>();
  expect_agreement<Tag<2>>();
  expect_agreement<Tag<3>>();
}

}  // namespace

}  // namespace halfcheck::verify
