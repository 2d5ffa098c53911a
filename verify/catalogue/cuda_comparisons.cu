// CUDA's scalar comparisons, and its minima, maxima and classifiers.
#include "verify/catalogue/cuda_rows.cuh"
#include "verify/scalar/reference/comparison.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define HALFCHECK_COMPARISON_ROW(predicate, name, ...)     \
  {                                                        \
    using Op = reference::Compare<F, Relation::predicate>; \
    HALFCHECK_ROW(Op, name, cuda_header<F>, __VA_ARGS__);  \
  }
#define HALFCHECK_PREDICATE_ROW(predicate) HALFCHECK_COMPARISON_ROW(predicate, "__h" #predicate, __h##predicate(a, b))
#define HALFCHECK_EXTREMUM_ROWS(which, scalar, packed)                       \
  {                                                                          \
    using Op = reference::Select<F, Extremum::which>;                        \
    HALFCHECK_ROW(Op, #scalar, gives_canonical_nan<F>, scalar(a, b));        \
    HALFCHECK_PACKED_ROW(Op, #packed, gives_canonical_nan<F>, packed(a, b)); \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace halfcheck::verify {

template <class F>
void add_cuda_comparisons_of(Rows& rows) {
  HALFCHECK_PREDICATE_ROW(eq);
  HALFCHECK_PREDICATE_ROW(ne);
  HALFCHECK_PREDICATE_ROW(lt);
  HALFCHECK_PREDICATE_ROW(le);
  HALFCHECK_PREDICATE_ROW(gt);
  HALFCHECK_PREDICATE_ROW(ge);
  HALFCHECK_PREDICATE_ROW(equ);
  HALFCHECK_PREDICATE_ROW(neu);
  HALFCHECK_PREDICATE_ROW(ltu);
  HALFCHECK_PREDICATE_ROW(leu);
  HALFCHECK_PREDICATE_ROW(gtu);
  HALFCHECK_PREDICATE_ROW(geu);

  HALFCHECK_COMPARISON_ROW(eq, "op_eq", a == b);
  HALFCHECK_COMPARISON_ROW(neu, "op_ne", a != b);
  HALFCHECK_COMPARISON_ROW(lt, "op_lt", a < b);
  HALFCHECK_COMPARISON_ROW(le, "op_le", a <= b);
  HALFCHECK_COMPARISON_ROW(gt, "op_gt", a > b);
  HALFCHECK_COMPARISON_ROW(ge, "op_ge", a >= b);

  HALFCHECK_EXTREMUM_ROWS(min, __hmin, __hmin2);
  HALFCHECK_EXTREMUM_ROWS(max, __hmax, __hmax2);
  HALFCHECK_EXTREMUM_ROWS(min_nan, __hmin_nan, __hmin2_nan);
  HALFCHECK_EXTREMUM_ROWS(max_nan, __hmax_nan, __hmax2_nan);

  HALFCHECK_ROW(reference::IsNan<F>, "__hisnan", cuda_header<F>, __hisnan(a));
  HALFCHECK_ROWS(EachLane{F::format.one()}, reference::IsNan<F>, "__hisnan2", cuda_header<F>, __hisnan2(a));
  HALFCHECK_ROW(reference::IsInf<F>, "__hisinf", cuda_header<F>, __hisinf(a) != 0);
  HALFCHECK_ROW(reference::InfSign<F>, "__hisinf", cuda_header<F>, __hisinf(a));
}

void add_cuda_comparisons(Rows& rows) {
  add_cuda_comparisons_of<F16>(rows);
  add_cuda_comparisons_of<BF16>(rows);

  for (ScalarCheck& row : rows) {
    const std::string& operation = row.operation->name;
    const bool is_on_host = row.subject.target == Target::cpu;
    if ((is_on_host || oldest_architecture < 800) && (operation == "bf16_min_nan" || operation == "bf16_max_nan")) {
      row.known_deviation = {.rules = {.canonical_nan = true, .keep_first = true},
                             .reason = std::string(is_on_host ? "on the host" : "below sm_80") +
                                       ", cuda_bf16.h's __hmin_nan and __hmax_nan give the first of two zeros, "
                                       "although the header promises +0 > -0",
                             .mismatches = 1};
    }
  }
}

}  // namespace halfcheck::verify
