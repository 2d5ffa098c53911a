#include "verify/scalar/operation/define.hpp"
#include "verify/scalar/reference/comparison.hpp"

namespace halfcheck::verify {
namespace {

template <class F, Relation... Predicates>
void add_predicates(std::vector<Operation>& list) {
  (list.push_back(define<reference::Compare<F, Predicates>>(OperationKind::comparison, oracle::comparison(Predicates))),
   ...);
}

template <class F, Extremum... Extrema>
void add_extrema(std::vector<Operation>& list) {
  (list.push_back(define<reference::Select<F, Extrema>>(OperationKind::min_max, oracle::extremum(Extrema))), ...);
}

template <class F>
void add_comparisons_of(std::vector<Operation>& list) {
  using enum Relation;
  add_predicates<F, eq, ne, lt, le, gt, ge, equ, neu, ltu, leu, gtu, geu>(list);
  add_extrema<F, Extremum::min, Extremum::max, Extremum::min_nan, Extremum::max_nan>(list);
  list.push_back(define<reference::IsNan<F>>(OperationKind::classifier, oracle::is_nan()));
  list.push_back(define<reference::IsInf<F>>(OperationKind::classifier, oracle::is_inf()));
  list.push_back(define<reference::InfSign<F>>(OperationKind::classifier, oracle::inf_sign()));
  list.push_back(define<reference::IsFinite<F>>(OperationKind::classifier, oracle::is_finite()));
}

}  // namespace

void add_comparisons(std::vector<Operation>& list) {
  for_each_format<16>([&]<class F>(F) { add_comparisons_of<F>(list); });
}

}  // namespace halfcheck::verify
