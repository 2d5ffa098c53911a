// The compiler's own half type.
#include <algorithm>

#include "verify/catalogue/cpp_type_rows.hpp"
#include "verify/system/float16.hpp"

namespace halfcheck::verify {
namespace {

#if HALFCHECK_HAS_FLOAT16
using Half = _Float16;
#else
using Half = MissingType;
#endif

constexpr const char* source = "ISO/IEC TS 18661-3";
constexpr Contract like_std_min{.rules = {.keep_first = true}, .source = "ISO C++, std::min and std::max"};

}  // namespace

void add_float16_rows(Rows& rows) {
  CppTypeRows<F16, Half> float16(rows, "_Float16", source);
  float16.add_casts_and_operators();
  float16.add_cast<F64, F16>();
  float16.add<reference::Select<F16, Extremum::min>>([] HALFCHECK_EXPRESSION(std::min(a, b)), like_std_min);
  float16.add<reference::Select<F16, Extremum::max>>([] HALFCHECK_EXPRESSION(std::max(a, b)), like_std_min);
  float16.add<reference::IsNan<F16>>([] HALFCHECK_EXPRESSION(__builtin_isnan(a) != 0));
  float16.add<reference::IsInf<F16>>([] HALFCHECK_EXPRESSION(__builtin_isinf(a) != 0));
  float16.add<reference::IsFinite<F16>>([] HALFCHECK_EXPRESSION(__builtin_isfinite(a) != 0));
}

}  // namespace halfcheck::verify
