#pragma once

#include <cmath>

#include "verify/tensor/formula/graph.hpp"

namespace halfcheck::verify::formula {

/// A pointwise step of one or two operands on real numbers, with IEEE 754's infinities and NaN.
template <class Real>
HALFCHECK_HOST_DEVICE Real real_step(Step step, const Real& a, const Real& b) {
  using std::abs, std::cos, std::erf, std::exp, std::expm1, std::floor, std::fmod, std::isnan, std::log, std::log1p,
      std::sin, std::sqrt, std::tanh;
  switch (step) {
    case Step::add: return a + b;
    case Step::subtract: return a - b;
    case Step::multiply:
    case Step::scale:
    case Step::weigh: return a * b;
    case Step::divide: return a / b;
    case Step::sqrt: return sqrt(a);
    case Step::rsqrt: return 1 / sqrt(a);
    case Step::exp: return exp(a);
    case Step::expm1: return expm1(a);
    case Step::log: return log(a);
    case Step::log1p: return log1p(a);
    case Step::tanh: return tanh(a);
    case Step::sigmoid: return 1 / (1 + exp(-a));
    case Step::erf: return erf(a);
    case Step::sin: return sin(a);
    case Step::cos: return cos(a);
    case Step::negate: return -a;
    case Step::abs: return abs(a);
    case Step::floor: return floor(a);
    case Step::rint: {
      const Real below = floor(a);
      return a - below > 0.5 || (a - below == 0.5 && fmod(below, Real(2)) != 0) ? below + 1 : below;
    }
    case Step::maximum: return isnan(b) || b > a ? b : a;
    case Step::less: return a < b ? 1 : 0;
    case Step::equal: return a == b ? 1 : 0;
    case Step::above: return a == b ? 0.5 : (a > b ? 1 : 0);
    default: return a;
  }
}

}  // namespace halfcheck::verify::formula
