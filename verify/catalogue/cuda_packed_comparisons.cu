// CUDA's comparisons of pairs. Each predicate has three forms: 1.0 in a true lane, a mask in it, and one bool for both.
#include "verify/catalogue/cuda_rows.cuh"
#include "verify/scalar/reference/comparison.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define HALFCHECK_PREDICATE_ROWS(predicate)                                                                        \
  {                                                                                                                \
    using Op = reference::Compare<F, Relation::predicate>;                                                         \
    HALFCHECK_ROWS(EachLane{F::format.one()}, Op, "__h" #predicate "2", cuda_header<F>, __h##predicate##2(a, b));  \
    HALFCHECK_ROWS(EachLane{0xffff}, Op, "__h" #predicate "2_mask", cuda_header<F>, __h##predicate##2_mask(a, b)); \
    HALFCHECK_ROWS(AllLanes{Relation::predicate}, Op, "__hb" #predicate "2", cuda_header<F>,                       \
                   __hb##predicate##2(a, b));                                                                      \
  }
#define HALFCHECK_OPERATOR_ROWS(predicate, name, ...)                                     \
  {                                                                                       \
    using Op = reference::Compare<F, Relation::predicate>;                                \
    HALFCHECK_ROWS(AllLanes{Relation::predicate}, Op, name, cuda_header<F>, __VA_ARGS__); \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace halfcheck::verify {

template <class F>
void add_cuda_packed_comparisons_of(Rows& rows) {
  HALFCHECK_PREDICATE_ROWS(eq);
  HALFCHECK_PREDICATE_ROWS(ne);
  HALFCHECK_PREDICATE_ROWS(lt);
  HALFCHECK_PREDICATE_ROWS(le);
  HALFCHECK_PREDICATE_ROWS(gt);
  HALFCHECK_PREDICATE_ROWS(ge);
  HALFCHECK_PREDICATE_ROWS(equ);
  HALFCHECK_PREDICATE_ROWS(neu);
  HALFCHECK_PREDICATE_ROWS(ltu);
  HALFCHECK_PREDICATE_ROWS(leu);
  HALFCHECK_PREDICATE_ROWS(gtu);
  HALFCHECK_PREDICATE_ROWS(geu);

  HALFCHECK_OPERATOR_ROWS(eq, "op_eq2", a == b);
  HALFCHECK_OPERATOR_ROWS(neu, "op_ne2", a != b);  // true only if both lanes differ, so not the opposite of ==
  HALFCHECK_OPERATOR_ROWS(lt, "op_lt2", a < b);
  HALFCHECK_OPERATOR_ROWS(le, "op_le2", a <= b);
  HALFCHECK_OPERATOR_ROWS(gt, "op_gt2", a > b);
  HALFCHECK_OPERATOR_ROWS(ge, "op_ge2", a >= b);
}

void add_cuda_packed_comparisons(Rows& rows) {
  add_cuda_packed_comparisons_of<F16>(rows);
  add_cuda_packed_comparisons_of<BF16>(rows);
}

}  // namespace halfcheck::verify
