#include "verify/scalar/operation/define.hpp"
#include "verify/scalar/reference/derived.hpp"

namespace halfcheck::verify {
namespace {

template <class F>
void add_fused_arithmetic_of(std::vector<Operation>& list) {
  using oracle::Clamp;
  using Fma = reference::Fma<F>;
  using enum ComplexPart;
  constexpr const char* family = "multiply-add";
  list.push_back(define<Fma>(family, oracle::fused_multiply_add()));
  list.push_back(define<reference::Saturated<Fma>>(family, oracle::fused_multiply_add(Clamp::saturate)));
  list.push_back(define<reference::Rectified<Fma>>(family, oracle::fused_multiply_add(Clamp::rectify)));
  list.push_back(define<reference::ComplexFma<F, real>>(family, oracle::complex_multiply_add(real)));
  list.push_back(define<reference::ComplexFma<F, imaginary>>(family, oracle::complex_multiply_add(imaginary)));
}

}  // namespace

void add_fused_arithmetic(std::vector<Operation>& list) {
  add_fused_arithmetic_of<F16>(list);
  add_fused_arithmetic_of<BF16>(list);
}

}  // namespace halfcheck::verify
