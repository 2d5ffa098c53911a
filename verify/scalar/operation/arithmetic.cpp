#include "verify/scalar/operation/define.hpp"
#include "verify/scalar/reference/derived.hpp"

namespace halfcheck::verify {
namespace {

template <class F>
void add_arithmetic_of(std::vector<Operation>& list) {
  using oracle::Clamp;
  using reference::Saturated;
  constexpr const char* family = "arithmetic";
  list.push_back(define<reference::Add<F>>(family, oracle::sum()));
  list.push_back(define<reference::Sub<F>>(family, oracle::difference()));
  list.push_back(define<reference::Mul<F>>(family, oracle::product()));
  list.push_back(define<reference::Div<F>>(family, oracle::quotient()));
  list.push_back(define<Saturated<reference::Add<F>>>(family, oracle::sum(Clamp::saturate)));
  list.push_back(define<Saturated<reference::Sub<F>>>(family, oracle::difference(Clamp::saturate)));
  list.push_back(define<Saturated<reference::Mul<F>>>(family, oracle::product(Clamp::saturate)));
  list.push_back(define<reference::Increment<F, 1>>(family, oracle::increment(1)));
  list.push_back(define<reference::Increment<F, -1>>(family, oracle::increment(-1)));
}

}  // namespace

void add_arithmetic(std::vector<Operation>& list) {
  add_arithmetic_of<F16>(list);
  add_arithmetic_of<BF16>(list);
}

}  // namespace halfcheck::verify
