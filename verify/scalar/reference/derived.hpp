#pragma once

#include <cstdint>
#include <string>

#include "verify/scalar/oracle/complex_slice.hpp"
#include "verify/scalar/reference/arithmetic.hpp"
#include "verify/scalar/reference/expectation.hpp"
#include "verify/scalar/reference/product.hpp"

// References that are made of other references.
namespace halfcheck::verify::reference {

template <class F>
struct Sub {
  using Function = F(F, F);
  static std::string name() { return name_of(F::type) + "_sub"; }
  static constexpr Enclosure enclosure = Enclosure::difference;

  HALFCHECK_HOST_DEVICE static constexpr Expected<F> expect(const PreparedRules& rules, std::uint32_t a,
                                                            std::uint32_t b) {
    return Add<F>::expect(rules, a, b ^ Fields<F>::sign);
  }
  HALFCHECK_HOST_DEVICE static double unrounded(std::uint32_t a, std::uint32_t b) {
    return Add<F>::unrounded(a, b ^ Fields<F>::sign);
  }
};

/// Adds `Step`, which is 1 or -1.
template <class F, int Step>
struct Increment {
  using Function = F(F);
  static std::string name() { return name_of(F::type) + (Step > 0 ? "_inc" : "_dec"); }
  static constexpr std::uint32_t step = F::format.one() | (Step > 0 ? 0 : Fields<F>::sign);

  HALFCHECK_HOST_DEVICE static constexpr Expected<F> expect(const PreparedRules& rules, std::uint32_t a) {
    return Add<F>::expect(rules, a, step);
  }
  HALFCHECK_HOST_DEVICE static double unrounded(std::uint32_t a) { return Add<F>::unrounded(a, step); }
};

/// `Op` clamped to [+0, 1]. NaN gives +0.
template <class Op, class Signature = typename Op::Function>
struct Saturated;

template <class Op, class F, class... Operands>
struct Saturated<Op, F(Operands...)> {
  using Function = F(Operands...);
  static std::string name() { return Op::name() + "_sat"; }
  static constexpr std::uint32_t one = F::format.one();

  HALFCHECK_HOST_DEVICE static constexpr Expected<F> expect(const PreparedRules& rules,
                                                            Register<Operands>... operands) {
    // As patterns, NaN and all negative numbers lie above +inf.
    const Expected<F> plain = Op::expect(rules, operands...);
    // A result of 1 has an error only if it came from below. The two calls share all but their last step.
    const std::uint32_t truncated = Op::expect(PreparedRules({.rounding = Rounding::toward_zero}), operands...).bits;
    return {pick(plain.bits > Fields<F>::infinity, 0U, plain.bits < one ? plain.bits : one),
            pick(truncated < one, plain.error, 0)};
  }
  HALFCHECK_HOST_DEVICE static double unrounded(Register<Operands>... operands) {
    const double plain = Op::unrounded(operands...);
    return plain > 0 ? lesser(plain, 1.0) : 0;
  }
};

/// `Op`, with +0 in place of a negative result or -0. NaN stays NaN.
template <class Op, class Signature = typename Op::Function>
struct Rectified;

template <class Op, class F, class... Operands>
struct Rectified<Op, F(Operands...)> {
  using Function = F(Operands...);
  static std::string name() { return Op::name() + "_relu"; }

  HALFCHECK_HOST_DEVICE static constexpr Expected<F> expect(const PreparedRules& rules,
                                                            Register<Operands>... operands) {
    const Expected<F> plain = Op::expect(rules, operands...);  // its NaN is the canonical one, which is positive
    const bool kept = plain.bits < Fields<F>::sign;
    return {pick(kept, plain.bits, 0), pick(kept, plain.error, 0)};
  }
  HALFCHECK_HOST_DEVICE static double unrounded(Register<Operands>... operands) {
    const double plain = Op::unrounded(operands...);
    return plain <= 0 ? 0 : plain;
  }
};

/// One part of the complex a * b + c as two fused steps, on the slice of complex_slice.hpp. The first step is
/// always rounded to nearest even; the rules apply to the second.
template <class F, ComplexPart Part>
struct ComplexFma {
  using Function = F(F, F, F);
  static constexpr bool real = Part == ComplexPart::real;
  static std::string name() { return name_of(F::type) + (real ? "_cmadd_re" : "_cmadd_im"); }

  HALFCHECK_HOST_DEVICE static constexpr Expected<F> expect(const PreparedRules& rules, std::uint32_t a,
                                                            std::uint32_t b, std::uint32_t c) {
    return Fma<F>::expect(rules, second_left(a), second_right(b), first_step(a, b, c));
  }
  HALFCHECK_HOST_DEVICE static double unrounded(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
    return Fma<F>::unrounded(second_left(a), second_right(b), first_step(a, b, c));
  }

 private:
  HALFCHECK_HOST_DEVICE static constexpr std::uint32_t first_step(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
    return Fma<F>::expect(PreparedRules(Rules{}), a, real ? b : imaginary_in_slice(1, b),
                          real ? c : imaginary_in_slice(2, c))
        .bits;
  }
  HALFCHECK_HOST_DEVICE static constexpr std::uint32_t second_left(std::uint32_t a) {
    return imaginary_in_slice(0, a) ^ (real ? Fields<F>::sign : 0);
  }
  HALFCHECK_HOST_DEVICE static constexpr std::uint32_t second_right(std::uint32_t b) {
    return real ? imaginary_in_slice(1, b) : b;
  }
};

}  // namespace halfcheck::verify::reference
