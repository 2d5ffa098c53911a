#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include <mpfr.h>

#include <boost/core/noncopyable.hpp>
#include "verify/numbers/contract.hpp"
#include "verify/numbers/value.hpp"

// MPFR as a judge that shares nothing with the oracle.
namespace halfcheck::verify {

class Mpfr : boost::noncopyable {
 public:
  explicit Mpfr(int precision = 128) { mpfr_init2(get(), precision); }
  Mpfr(Type type, std::uint64_t bits) : Mpfr() {
    if (type.is_floating()) {
      mpfr_set_d(get(), to_double(type, bits), MPFR_RNDN);
    } else if (type.is_signed_integer()) {
      mpfr_set_sj(get(), static_cast<std::int64_t>(bits << (64 - type.bits)) >> (64 - type.bits), MPFR_RNDN);
    } else {
      mpfr_set_uj(get(), bits, MPFR_RNDN);
    }
  }
  ~Mpfr() { mpfr_clear(get()); }
  mpfr_ptr get() { return &value_[0]; }

 private:
  mpfr_t value_{};
};

/// `exact` as the nearest number of `format` in MPFR's own emulation of subnormals and overflow.
inline double mpfr_rounded(mpfr_ptr exact, Format format, mpfr_rnd_t mode) {
  Mpfr result(format.fraction_bits + 1);
  int direction = mpfr_set(result.get(), exact, mode);
  const mpfr_exp_t least = mpfr_get_emin();
  const mpfr_exp_t most = mpfr_get_emax();
  mpfr_set_emin(format.min_exponent() - format.fraction_bits + 1);
  mpfr_set_emax(format.bias() + 1);
  direction = mpfr_check_range(result.get(), direction, mode);
  mpfr_subnormalize(result.get(), direction, mode);
  mpfr_set_emin(least);
  mpfr_set_emax(most);
  return mpfr_get_d(result.get(), MPFR_RNDN);
}

/// MPFR has no ties-away mode for this, so a tie is found by its equal distances.
inline double mpfr_rounded(mpfr_ptr exact, Format format, Rounding rounding) {
  constexpr std::array modes{MPFR_RNDN, MPFR_RNDN, MPFR_RNDZ, MPFR_RNDU, MPFR_RNDD};
  const double away = mpfr_rounded(exact, format, MPFR_RNDA);
  const double midpoint = (mpfr_rounded(exact, format, MPFR_RNDZ) + away) / 2;
  if (rounding == Rounding::nearest_away && std::isfinite(midpoint) && mpfr_cmp_d(exact, midpoint) == 0) return away;
  return mpfr_rounded(exact, format, modes.at(static_cast<std::size_t>(rounding)));
}

inline bool same_number(double a, double b) {
  return (std::isnan(a) && std::isnan(b)) || (a == b && std::signbit(a) == std::signbit(b));
}

/// Makes a value that was cut toward zero stand for the true one: if anything was lost, one more bit is set.
inline void mark_inexact(mpfr_ptr value, int ternary) {
  if (ternary == 0) return;
  mpfr_prec_round(value, mpfr_get_prec(value) + 1, MPFR_RNDZ);
  (ternary < 0 ? mpfr_nextabove : mpfr_nextbelow)(value);
}

}  // namespace halfcheck::verify
