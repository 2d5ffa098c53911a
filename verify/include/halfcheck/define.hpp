#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>

#include <boost/multiprecision/cpp_bin_float.hpp>
#include <halfcheck/format.hpp>
#include <halfcheck/sweep.hpp>

// An operation of your own, from its mathematics.
namespace halfcheck {

/// 256 bits, with signed zeros, infinities and NaN.
using Real =
    boost::multiprecision::number<boost::multiprecision::cpp_bin_float<256, boost::multiprecision::digit_base_2>,
                                  boost::multiprecision::et_off>;

namespace detail {

inline Real to_real(double value) { return value == 0 && std::signbit(value) ? -Real(0) : Real(value); }

/// The leading 52 bits of `value`, and then a set one if there are more. The last 64 of its bits are taken for
/// rounding errors, so that pow(4, 0.5) is 2 in every mode.
inline double to_odd_double(const Real& value) {
  if (isnan(value)) return std::numeric_limits<double>::quiet_NaN();
  const double sign = signbit(value) != 0 ? -1 : 1;
  if (isinf(value)) return sign * std::numeric_limits<double>::infinity();
  if (value == 0) return sign * 0;
  int exponent = 0;
  const Real scaled = ldexp(round(ldexp(frexp(abs(value), &exponent), 192)), 52 - 192);
  constexpr int far_out_of_range = 500;
  if (std::abs(exponent) > far_out_of_range)
    return std::ldexp(sign, exponent < 0 ? -far_out_of_range : far_out_of_range);
  const Real leading = floor(scaled);
  const std::uint64_t odd = 2 * leading.convert_to<std::uint64_t>() + (leading == scaled ? 0 : 1);
  return sign * std::ldexp(static_cast<double>(odd), exponent - 53);
}

Operation operation_of_values(const std::string& name, Format format, std::size_t arity,
                              std::function<double(double, double)> value_at);

}  // namespace detail

/// `mathematics` takes one Real or two, and returns one. Operands and result have `format`: binary16 or bfloat16.
/// It is called from several threads at once.
template <class Mathematics>
[[nodiscard]] Operation define_operation(const std::string& name, Mathematics mathematics, Format format = binary16) {
  constexpr bool is_unary = std::is_invocable_v<const Mathematics&, Real>;
  return detail::operation_of_values(name, format, is_unary ? 1 : 2,
                                     [function = std::move(mathematics)](double a, [[maybe_unused]] double b) {
                                       if constexpr (is_unary) {
                                         return detail::to_odd_double(function(detail::to_real(a)));
                                       } else {
                                         return detail::to_odd_double(function(detail::to_real(a), detail::to_real(b)));
                                       }
                                     });
}

}  // namespace halfcheck
