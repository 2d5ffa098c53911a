// CUDA's comparisons, minima, maxima and classifiers.
#include "verify/catalogue/cuda_rows.cuh"
#include "verify/reference/comparison.hpp"

namespace halfcheck::verify {

template <Relation Predicate>
using Is = reference::Compare<F16, Predicate>;
template <Extremum Which>
using Take = reference::Select<F16, Which>;

inline constexpr Contract gives_canonical_nan{.rules = {.canonical_nan = true}, .source = cuda_fp16.source};

void add_cuda_comparisons(Rows& rows) {
  HALFCHECK_ROW(Is<Relation::eq>, "__heq", cuda_fp16, __heq(a, b));
  HALFCHECK_ROW(Is<Relation::ne>, "__hne", cuda_fp16, __hne(a, b));
  HALFCHECK_ROW(Is<Relation::lt>, "__hlt", cuda_fp16, __hlt(a, b));
  HALFCHECK_ROW(Is<Relation::le>, "__hle", cuda_fp16, __hle(a, b));
  HALFCHECK_ROW(Is<Relation::gt>, "__hgt", cuda_fp16, __hgt(a, b));
  HALFCHECK_ROW(Is<Relation::ge>, "__hge", cuda_fp16, __hge(a, b));
  HALFCHECK_ROW(Is<Relation::equ>, "__hequ", cuda_fp16, __hequ(a, b));
  HALFCHECK_ROW(Is<Relation::neu>, "__hneu", cuda_fp16, __hneu(a, b));
  HALFCHECK_ROW(Is<Relation::ltu>, "__hltu", cuda_fp16, __hltu(a, b));
  HALFCHECK_ROW(Is<Relation::leu>, "__hleu", cuda_fp16, __hleu(a, b));
  HALFCHECK_ROW(Is<Relation::gtu>, "__hgtu", cuda_fp16, __hgtu(a, b));
  HALFCHECK_ROW(Is<Relation::geu>, "__hgeu", cuda_fp16, __hgeu(a, b));

  HALFCHECK_ROW(Is<Relation::eq>, "op_eq", cuda_fp16, a == b);
  HALFCHECK_ROW(Is<Relation::neu>, "op_ne", cuda_fp16, a != b);
  HALFCHECK_ROW(Is<Relation::lt>, "op_lt", cuda_fp16, a < b);
  HALFCHECK_ROW(Is<Relation::le>, "op_le", cuda_fp16, a <= b);
  HALFCHECK_ROW(Is<Relation::gt>, "op_gt", cuda_fp16, a > b);
  HALFCHECK_ROW(Is<Relation::ge>, "op_ge", cuda_fp16, a >= b);

  HALFCHECK_ROW(Take<Extremum::min>, "__hmin", gives_canonical_nan, __hmin(a, b));
  HALFCHECK_ROW(Take<Extremum::max>, "__hmax", gives_canonical_nan, __hmax(a, b));
  HALFCHECK_ROW(Take<Extremum::min_nan>, "__hmin_nan", gives_canonical_nan, __hmin_nan(a, b));
  HALFCHECK_ROW(Take<Extremum::max_nan>, "__hmax_nan", gives_canonical_nan, __hmax_nan(a, b));

  HALFCHECK_ROW(reference::IsNan<F16>, "__hisnan", cuda_fp16, __hisnan(a));
  HALFCHECK_ROW(reference::IsInf<F16>, "__hisinf", cuda_fp16, __hisinf(a) != 0);
  HALFCHECK_ROW(reference::InfSign<F16>, "__hisinf", cuda_fp16, __hisinf(a));
}

}  // namespace halfcheck::verify
