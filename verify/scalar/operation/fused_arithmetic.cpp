#include "verify/scalar/operation/define.hpp"
#include "verify/scalar/reference/derived.hpp"

namespace halfcheck::verify {
namespace {

template <class F>
void add_fused_arithmetic_of(std::vector<Operation>& list) {
  using oracle::Clamp;
  using Fma = reference::Fma<F>;
  using enum ComplexPart;
  constexpr OperationKind kind = OperationKind::multiply_add;
  list.push_back(define<Fma>(kind, oracle::fused_multiply_add()));
  list.push_back(define<reference::Saturated<Fma>>(kind, oracle::fused_multiply_add(Clamp::saturate)));
  list.push_back(define<reference::Rectified<Fma>>(kind, oracle::fused_multiply_add(Clamp::rectify)));
  list.push_back(define<reference::ComplexFma<F, real>>(kind, oracle::complex_multiply_add(real)));
  list.push_back(define<reference::ComplexFma<F, imaginary>>(kind, oracle::complex_multiply_add(imaginary)));
}

}  // namespace

void add_fused_arithmetic(std::vector<Operation>& list) {
  for_each_format<16>([&]<class F>(F) { add_fused_arithmetic_of<F>(list); });
}

}  // namespace halfcheck::verify
