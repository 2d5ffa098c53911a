#include <gtest/gtest.h>
#include <cmath>

#include "tests/scalar/mpfr.hpp"
#include "verify/numbers/seeded.hpp"
#include "verify/numbers/text.hpp"
#include "verify/scalar/domain/boundaries.hpp"
#include "verify/scalar/operation/operation.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify {
namespace {

int floor_mod(mpfr_ptr result, mpfr_srcptr x, mpfr_srcptr y, mpfr_rnd_t mode) {
  mpfr_fmod(result, x, y, mode);
  if (mpfr_zero_p(result) != 0) return mpfr_copysign(result, result, y, mode);
  return mpfr_nan_p(result) != 0 || (mpfr_signbit(x) != 0) == (mpfr_signbit(y) != 0)
             ? 0
             : mpfr_add(result, result, y, mode);
}

/// Special and exact cases in every pairing, then numbers near 1, and then any.
std::vector<Packed> pairs_of(Format format) {
  std::vector<std::uint64_t> notable{1, format.min_normal(), format.max_finite(), format.one() + 1, format.one() - 1};
  for (const double value : {0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 2.25, 2.5, 3.0, 5.0, 7.0, 16.0, 25.0, 81.0, 100.0,
                             200.0, HUGE_VAL, std::nan("")}) {
    notable.push_back(nearest_bits(format, value));
  }
  std::vector<Packed> pairs;
  for (const std::uint64_t a : notable) {
    for (const std::uint64_t b : notable) {
      for (const Packed signs : {0U, 0x8000U, 0x80000000U, 0x80008000U}) pairs.push_back((a << 16 | b) ^ signs);
    }
  }
  Draws draws(1);
  const auto near_one = [&] {
    return format.with_sign(draws.below(4) == 0,
                            format.one() - 4 * format.min_normal() + draws.below(9 * format.min_normal()));
  };
  for (int i = 0; i < 6000; ++i) pairs.insert(pairs.end(), {near_one() << 16 | near_one(), draws.next() >> 32});
  return pairs;
}

TEST(RemainderAndPower, TheOracleAndTheReferenceAgreeWithMpfr) {
  for (const auto& [name, function] : {std::pair{"_remainder", &mpfr_remainder},
                                       {"_fmod", &mpfr_fmod},
                                       {"_floor_mod", &floor_mod},
                                       {"_pow", &mpfr_pow}}) {
    for (const Type type : {F16::type, BF16::type}) {
      const Operation& operation = operation_named(name_of(type) + name);
      for (const Packed input : pairs_of(type.format)) {
        Mpfr exact(300);
        const int ternary =
            function(exact.get(), Mpfr(type, input >> 16).get(), Mpfr(type, input & 0xffff).get(), MPFR_RNDZ);
        mark_inexact(exact.get(), ternary);
        for (const Rounding rounding : {Rounding::nearest_even, Rounding::up, Rounding::toward_zero}) {
          const double want = mpfr_rounded(exact.get(), type.format, rounding);
          for (const Expectation& got : {operation.oracle(input, {rounding}), operation.expect(input, {rounding})}) {
            ASSERT_PRED2(same_number, to_double(type, got.bits), want)
                << operation.name << std::hex << " " << input << " " << name_of(rounding);
          }
        }
      }
    }
  }
}

}  // namespace

}  // namespace halfcheck::verify
