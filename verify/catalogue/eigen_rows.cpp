// Eigen's half and bfloat16 types, as the build's flags configure them. By default that is its software conversion.
#include <span>

#include <Eigen/Core>

#include "verify/catalogue/cpp_type_rows.hpp"

namespace halfcheck::verify {
namespace {

template <class F, class Half>
void add_functions(CppTypeRows<F, Half>& eigen) {
  using reference::Tabulated;
  namespace numext = Eigen::numext;
  eigen.template add<Tabulated<F, Unary::abs>>([] HALFCHECK_EXPRESSION(numext::abs(a)));
  eigen.template add<Tabulated<F, Unary::floor>>([] HALFCHECK_EXPRESSION(numext::floor(a)));
  eigen.template add<Tabulated<F, Unary::ceil>>([] HALFCHECK_EXPRESSION(numext::ceil(a)));
  eigen.template add<Tabulated<F, Unary::rint>>([] HALFCHECK_EXPRESSION(numext::rint(a)));
  eigen.template add<Tabulated<F, Unary::sqrt>>([] HALFCHECK_EXPRESSION(numext::sqrt(a)));

  // These round what the C library gives for a float. An error of 8 ULP there adds 2^-10 ULP in half.
  constexpr Contract by_way_of_float{.rules = {.max_ulp = 0.501},
                                     .source = "derived: Eigen promises no bound, and rounds a float function"};
  eigen.template add<Tabulated<F, Unary::exp>>([] HALFCHECK_EXPRESSION(numext::exp(a)), by_way_of_float);
  eigen.template add<Tabulated<F, Unary::expm1>>([] HALFCHECK_EXPRESSION(numext::expm1(a)), by_way_of_float);
  eigen.template add<Tabulated<F, Unary::log>>([] HALFCHECK_EXPRESSION(numext::log(a)), by_way_of_float);
  eigen.template add<Tabulated<F, Unary::log2>>([] HALFCHECK_EXPRESSION(log2(a)), by_way_of_float);
  eigen.template add<Tabulated<F, Unary::log10>>([] HALFCHECK_EXPRESSION(log10(a)), by_way_of_float);
  eigen.template add<Tabulated<F, Unary::log1p>>([] HALFCHECK_EXPRESSION(numext::log1p(a)), by_way_of_float);
  eigen.template add<Tabulated<F, Unary::sin>>([] HALFCHECK_EXPRESSION(numext::sin(a)), by_way_of_float);
  eigen.template add<Tabulated<F, Unary::cos>>([] HALFCHECK_EXPRESSION(numext::cos(a)), by_way_of_float);
  eigen.template add<Tabulated<F, Unary::tanh>>([] HALFCHECK_EXPRESSION(numext::tanh(a)), by_way_of_float);
}

template <class F, class Half>
void add_rows_of(Rows& rows, const char* source) {
  const Contract keeps_first{.rules = {.keep_first = true}, .source = source};
  CppTypeRows<F, Half> eigen(rows, "eigen", source);
  const std::size_t first = rows.size();
  eigen.add_casts_and_operators();
  eigen.template add_cast<F64, F>();
  // A float holds every integer in the range of half, so there only a double is rounded twice.
  for (ScalarCheck& row : std::span(rows).subspan(first)) {
    const Type operand = row.operation->signature.operands[0];
    if (operand == F64::type || (!operand.is_floating() && operand.bits >= 32 && F::type == BF16::type)) {
      row.known_deviation = {.rules = {.via_float = true},
                             .reason = "Eigen narrows by way of float, so it rounds twice"};
    }
  }
  eigen.template add<reference::Select<F, Extremum::min>>([] HALFCHECK_EXPRESSION(Eigen::numext::mini(a, b)),
                                                          keeps_first);
  eigen.template add<reference::Select<F, Extremum::max>>([] HALFCHECK_EXPRESSION(Eigen::numext::maxi(a, b)),
                                                          keeps_first);
  eigen.template add<reference::IsNan<F>>([] HALFCHECK_EXPRESSION(Eigen::numext::isnan(a)));
  eigen.template add<reference::IsInf<F>>([] HALFCHECK_EXPRESSION(Eigen::numext::isinf(a)));
  eigen.template add<reference::IsFinite<F>>([] HALFCHECK_EXPRESSION(Eigen::numext::isfinite(a)));
  add_functions(eigen);
}

}  // namespace

void add_eigen_rows(Rows& rows) {
  add_rows_of<F16, Eigen::half>(rows, "Eigen/src/Core/arch/Default/Half.h");
  add_rows_of<BF16, Eigen::bfloat16>(rows, "Eigen/src/Core/arch/Default/BFloat16.h");
}

}  // namespace halfcheck::verify
