#include "verify/scalar/operation/define.hpp"
#include "verify/scalar/reference/derived.hpp"

namespace halfcheck::verify {
namespace {

template <class F>
void add_arithmetic_of(std::vector<Operation>& list) {
  using oracle::Clamp;
  using reference::Saturated;
  constexpr OperationKind kind = OperationKind::arithmetic;
  list.push_back(define<reference::Add<F>>(kind, oracle::sum()));
  list.push_back(define<reference::Sub<F>>(kind, oracle::difference()));
  list.push_back(define<reference::Mul<F>>(kind, oracle::product()));
  list.push_back(define<reference::Div<F>>(kind, oracle::quotient()));
  list.push_back(define<Saturated<reference::Add<F>>>(kind, oracle::sum(Clamp::saturate)));
  list.push_back(define<Saturated<reference::Sub<F>>>(kind, oracle::difference(Clamp::saturate)));
  list.push_back(define<Saturated<reference::Mul<F>>>(kind, oracle::product(Clamp::saturate)));
  list.push_back(define<reference::Increment<F, 1>>(kind, oracle::increment(1)));
  list.push_back(define<reference::Increment<F, -1>>(kind, oracle::increment(-1)));
}

}  // namespace

void add_arithmetic(std::vector<Operation>& list) {
  for_each_format<16>([&]<class F>(F) { add_arithmetic_of<F>(list); });
}

}  // namespace halfcheck::verify
