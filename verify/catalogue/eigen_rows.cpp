// Eigen's half type, as the build's flags configure it. By default that is its software conversion.
#include <Eigen/Core>

#include "verify/catalogue/cpp_type_rows.hpp"

namespace halfcheck::verify {

void add_eigen_rows(Rows& rows) {
  constexpr const char* source = "Eigen/src/Core/arch/Default/Half.h";
  constexpr Contract keeps_first{.rules = {.keep_first = true}, .source = source};

  CppTypeRows<Eigen::half> eigen(rows, "eigen", source);
  eigen.add_casts_and_operators();
  eigen.add_cast<F64, F16>().known_deviation = {.rules = {.via_float = true},
                                                .reason = "Eigen narrows a double by way of float, so it rounds twice"};
  eigen.add<reference::Select<F16, Extremum::min>>([] HALFCHECK_EXPRESSION(Eigen::numext::mini(a, b)), keeps_first);
  eigen.add<reference::Select<F16, Extremum::max>>([] HALFCHECK_EXPRESSION(Eigen::numext::maxi(a, b)), keeps_first);
  eigen.add<reference::IsNan<F16>>([] HALFCHECK_EXPRESSION(Eigen::numext::isnan(a)));
  eigen.add<reference::IsInf<F16>>([] HALFCHECK_EXPRESSION(Eigen::numext::isinf(a)));
  eigen.add<reference::IsFinite<F16>>([] HALFCHECK_EXPRESSION(Eigen::numext::isfinite(a)));
}

}  // namespace halfcheck::verify
