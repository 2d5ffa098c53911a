// The oracle's arithmetic and functions against MPFR, in both 16-bit formats and every rounding mode.
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <gtest/gtest.h>

#include "tests/scalar/mpfr.hpp"
#include "verify/numbers/seeded.hpp"
#include "verify/numbers/text.hpp"
#include "verify/scalar/domain/boundaries.hpp"
#include "verify/scalar/domain/levels.hpp"
#include "verify/scalar/operation/operation.hpp"
#include "verify/scalar/oracle/unary.hpp"

namespace halfcheck::verify {
namespace {

void expect_rounds_as(const Operation& operation, Packed input, Rounding rounding, mpfr_ptr value) {
  const Format format = operation.signature.result.format;
  const double got = to_double(format, operation.oracle(input, {.rounding = rounding}).bits);
  ASSERT_PRED2(same_number, got, mpfr_rounded(value, format, rounding))
      << operation.name << std::hex << " of " << input << ", " << name_of(rounding);
}

/// Computes `result` from up to three operands, and returns MPFR's ternary value.
using Arithmetic = std::function<int(mpfr_ptr result, mpfr_ptr a, mpfr_ptr b, mpfr_ptr c, mpfr_rnd_t mode)>;

Arithmetic of_two(int (*function)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t)) {
  return
      [=](mpfr_ptr result, mpfr_ptr a, mpfr_ptr b, mpfr_ptr, mpfr_rnd_t mode) { return function(result, a, b, mode); };
}

Arithmetic plus(long step) {
  return [=](mpfr_ptr result, mpfr_ptr a, mpfr_ptr, mpfr_ptr, mpfr_rnd_t mode) {
    return mpfr_add_si(result, a, step, mode);
  };
}

/// What CUDA's `_sat` and `_relu` forms do to the value.
void clamp_as(const std::string& suffix, mpfr_ptr value) {
  if (suffix.empty() || (suffix == "_relu" && mpfr_nan_p(value) != 0)) return;
  if (mpfr_nan_p(value) != 0 || mpfr_signbit(value) != 0) mpfr_set_zero(value, 1);
  if (suffix == "_sat" && mpfr_cmp_ui(value, 1) > 0) mpfr_set_ui(value, 1, MPFR_RNDN);
}

void hold_arithmetic(const Operation& operation, const Domain& domain, const Arithmetic& arithmetic,
                     const std::string& suffix) {
  const Signature& signature = operation.signature;
  for (std::uint64_t i = 0; i < 4000 && !testing::Test::HasFailure(); ++i) {
    const Packed input = domain.at(draw(3, i) % domain.size());
    const auto operand = [&](std::size_t k) { return k < signature.arity ? signature.operand(input, k) : 0; };
    Mpfr a(signature.result, operand(0));
    Mpfr b(signature.result, operand(1));
    Mpfr c(signature.result, operand(2));
    for (const Rounding rounding : all_roundings) {
      Mpfr value(64);
      mark_inexact(value.get(), arithmetic(value.get(), a.get(), b.get(), c.get(), MPFR_RNDZ));
      if (mpfr_zero_p(value.get()) != 0 && rounding == Rounding::down) {
        arithmetic(value.get(), a.get(), b.get(), c.get(), MPFR_RNDD);  // for the sign of a sum that cancels
      }
      clamp_as(suffix, value.get());
      expect_rounds_as(operation, input, rounding, value.get());
    }
  }
}

TEST(Oracle, DoesArithmeticAsMpfrDoesInEveryMode) {
  struct Row {
    const char* name;
    Arithmetic arithmetic;
    std::vector<std::string> suffixes{""};
  };
  const std::vector<Row> rows{{"_add", of_two(mpfr_add), {"", "_sat"}},
                              {"_sub", of_two(mpfr_sub), {"", "_sat"}},
                              {"_mul", of_two(mpfr_mul), {"", "_sat"}},
                              {"_div", of_two(mpfr_div)},
                              {"_inc", plus(1)},
                              {"_dec", plus(-1)},
                              {"_fma", mpfr_fma, {"", "_sat", "_relu"}}};
  DomainCache domains;
  for (const Type type : {F16::type, BF16::type}) {
    for (const Row& row : rows) {
      for (const std::string& suffix : row.suffixes) {
        const Operation& operation = operation_named(name_of(type) + row.name + suffix);
        hold_arithmetic(operation, domains.get(operation.signature, Level::quick, 7), row.arithmetic, suffix);
      }
    }
  }
}

TEST(Oracle, AComplexMultiplyAddIsTheTwoFusedStepsOfTheHeader) {
  for (const std::string format : {"f16", "bf16"}) {
    const Operation& fused = operation_named(format + "_fma");
    const auto step = [&](Packed a, Packed b, Packed c) { return fused.oracle((a << 32) | (b << 16) | c, {}).bits; };
    for (std::uint64_t i = 0; i < 4000; ++i) {
      const Packed input = draw(4, i) >> 16;
      const auto x = [&](std::size_t k) { return static_cast<std::uint32_t>(fused.signature.operand(input, k)); };
      const auto y = [&](std::size_t k) { return imaginary_in_slice(k, x(k)); };
      ASSERT_EQ(operation_named(format + "_cmadd_re").oracle(input, {}).bits,
                step(y(0) ^ 0x8000, y(1), step(x(0), x(1), x(2))));
      ASSERT_EQ(operation_named(format + "_cmadd_im").oracle(input, {}).bits, step(y(0), x(1), step(x(0), y(1), y(2))));
    }
  }
}

TEST(Oracle, FusedMultiplyAddRoundsOnce) {
  const Operation& fused = operation_named("f16_fma");
  EXPECT_EQ(fused.oracle(0x5bab4cfd7701, {}).bits, 0x7819U);
  EXPECT_EQ(fused.oracle(0x5bab4cfd7701, {.via_float = true}).bits, 0x781aU);
}

using Function = int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);

/// MPFR gives +inf for the reciprocal root of -0, where IEEE 754 has -inf.
int reciprocal_root(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) {
  return mpfr_zero_p(x) != 0 ? mpfr_ui_div(result, 1, x, mode) : mpfr_rec_sqrt(result, x, mode);
}

/// The functions that MPFR rounds correctly itself.
const std::map<Unary, Function>& mpfr_functions() {
  using enum Unary;
  static const std::map<Unary, Function> all{
      {identity, mpfr_set},
      {neg, mpfr_neg},
      {abs, mpfr_abs},
      {trunc, mpfr_rint_trunc},
      {floor, mpfr_rint_floor},
      {ceil, mpfr_rint_ceil},
      {rint, mpfr_rint_roundeven},
      {round, mpfr_rint_round},
      {rcp, [](mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode) { return mpfr_ui_div(result, 1, x, mode); }},
      {sqrt, mpfr_sqrt},
      {rsqrt, reciprocal_root},
      {exp, mpfr_exp},
      {exp2, mpfr_exp2},
      {exp10, mpfr_exp10},
      {expm1, mpfr_expm1},
      {log, mpfr_log},
      {log2, mpfr_log2},
      {log10, mpfr_log10},
      {log1p, mpfr_log1p},
      {sin, mpfr_sin},
      {cos, mpfr_cos},
      {tanh, mpfr_tanh},
      {erf, mpfr_erf}};
  return all;
}

void apply_sigmoid(mpfr_ptr value) {
  mpfr_neg(value, value, MPFR_RNDN);
  mpfr_exp(value, value, MPFR_RNDN);
  mpfr_add_ui(value, value, 1, MPFR_RNDN);
  mpfr_ui_div(value, 1, value, MPFR_RNDN);
}

/// An activation of a finite `x`, from its formula in a form that does not cancel.
void set_activation(Unary function, mpfr_ptr value, mpfr_ptr x) {
  Mpfr constant(static_cast<int>(mpfr_get_prec(value)));
  mpfr_set(value, x, MPFR_RNDN);
  if (function == Unary::softplus) {
    mpfr_setsign(value, value, 1, MPFR_RNDN);
    mpfr_exp(value, value, MPFR_RNDN);
    mpfr_log1p(value, value, MPFR_RNDN);
    if (mpfr_sgn(x) > 0) mpfr_add(value, value, x, MPFR_RNDN);
    return;
  }
  if (function == Unary::gelu) {
    mpfr_sqrt_ui(constant.get(), 2, MPFR_RNDN);
    mpfr_div(value, value, constant.get(), MPFR_RNDN);
    mpfr_neg(value, value, MPFR_RNDN);
    mpfr_erfc(value, value, MPFR_RNDN);
    mpfr_div_ui(value, value, 2, MPFR_RNDN);
  } else if (function == Unary::gelu_tanh) {
    mpfr_set_str(constant.get(), "0.044715", 10, MPFR_RNDN);
    mpfr_pow_ui(value, x, 3, MPFR_RNDN);
    mpfr_fma(value, value, constant.get(), x, MPFR_RNDN);
    mpfr_const_pi(constant.get(), MPFR_RNDN);
    mpfr_ui_div(constant.get(), 8, constant.get(), MPFR_RNDN);
    mpfr_sqrt(constant.get(), constant.get(), MPFR_RNDN);
    mpfr_mul(value, value, constant.get(), MPFR_RNDN);
    apply_sigmoid(value);
  } else {
    apply_sigmoid(value);
  }
  if (function != Unary::sigmoid) mpfr_mul(value, value, x, MPFR_RNDN);
}

void hold_function(Unary function, const Operation& operation, Packed input) {
  const Type type = operation.signature.result;
  const auto direct = mpfr_functions().find(function);
  const bool is_direct = direct != mpfr_functions().end();
  if (!is_direct && !type.format.is_finite(input)) return;
  Mpfr x(type, input);
  Mpfr value(is_direct ? 160 : 192);
  if (is_direct) {
    mark_inexact(value.get(), direct->second(value.get(), x.get(), MPFR_RNDZ));
  } else {
    set_activation(function, value.get(), x.get());
  }
  // A formula cannot tell on which side of its asymptote it lies. A test of known values does.
  const bool on_asymptote = !is_direct && mpfr_min_prec(value.get()) <= 11;
  for (const Rounding rounding : all_roundings) {
    if (!on_asymptote || rounding == Rounding::nearest_even) expect_rounds_as(operation, input, rounding, value.get());
  }
  const double unrounded = mpfr_get_d(value.get(), MPFR_RNDN);
  if (!(std::abs(unrounded) < 0x1p128)) return;
  ASSERT_LE(ulp_distance(type.format, operation.oracle(input, {}).unrounded, unrounded), 0x1p-28)
      << operation.name << std::hex << " of " << input;
}

/// On the first number of each binade with its neighbours, and on every `stride`th pattern.
void hold_functions(Packed stride) {
  for (const Type type : {F16::type, BF16::type}) {
    std::vector<Packed> inputs = edge_patterns(type.format);
    for (Packed input = 0; input <= 0xffff; input += stride) inputs.push_back(input);
    for (std::size_t i = 0; i < unary_names.size(); ++i) {
      const Operation& operation = operation_named(name_of(type) + "_" + std::string(unary_names.at(i)));
      for (const Packed input : inputs) {
        hold_function(static_cast<Unary>(i), operation, input);
        if (testing::Test::HasFailure()) return;
      }
    }
  }
}

TEST(Oracle, EveryFunctionAgreesWithMpfrInEveryMode) { hold_functions(61); }

TEST(Oracle, EveryFunctionAgreesWithMpfrOnEveryPattern) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread runs yet
  if (std::getenv("HALFCHECK_WHOLE_TABLES") == nullptr) GTEST_SKIP() << "takes a minute; set HALFCHECK_WHOLE_TABLES";
  hold_functions(1);
}

TEST(Oracle, ActivationsApproachTheirAsymptotesFromTheRightSide) {
  struct Row {
    const char* name;
    Packed input;
    std::uint64_t down;
    std::uint64_t up;
  };
  for (const Row& row : std::vector<Row>{{"f16_sigmoid", 0x7bff, 0x3bff, 0x3c00},
                                         {"f16_sigmoid", 0xfbff, 0x0000, 0x0001},
                                         {"f16_sigmoid", 0x7c00, 0x3c00, 0x3c00},
                                         {"f16_sigmoid", 0xfc00, 0x0000, 0x0000},
                                         {"f16_sigmoid", 0x8000, 0x3800, 0x3800},
                                         {"f16_softplus", 0x7000, 0x7000, 0x7001},
                                         {"f16_softplus", 0xf000, 0x0000, 0x0001},
                                         {"f16_softplus", 0x7c00, 0x7c00, 0x7c00},
                                         {"f16_softplus", 0xfc00, 0x0000, 0x0000},
                                         {"f16_softplus", 0x7e00, 0x7fff, 0x7fff},
                                         {"f16_silu", 0x7000, 0x6fff, 0x7000},
                                         {"f16_silu", 0xfc00, 0x8000, 0x8000},
                                         {"bf16_silu", 0xff7f, 0x8001, 0x8000},
                                         {"bf16_gelu", 0x7f7f, 0x7f7e, 0x7f7f},
                                         {"bf16_gelu", 0xc180, 0x8001, 0x8000},
                                         {"bf16_gelu", 0x7f80, 0x7f80, 0x7f80},
                                         {"f16_gelu_tanh", 0x4800, 0x47ff, 0x4800},
                                         {"f16_gelu_tanh", 0xfc00, 0x8000, 0x8000}}) {
    const Operation& operation = operation_named(row.name);
    EXPECT_EQ(operation.oracle(row.input, {.rounding = Rounding::down}).bits, row.down) << row.name << row.input;
    EXPECT_EQ(operation.oracle(row.input, {.rounding = Rounding::up}).bits, row.up) << row.name << row.input;
  }
}

}  // namespace
}  // namespace halfcheck::verify
