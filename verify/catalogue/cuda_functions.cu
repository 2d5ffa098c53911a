// CUDA's rounding and math functions.
#include "verify/catalogue/cuda_rows.cuh"

namespace halfcheck::verify {

/// PTX bounds only the absolute error of the approximate tanh, which near zero would admit anything. These are the
/// worst errors on an H100, rounded up. For results just below 1 they come to PTX's bounds.
template <class F>
inline constexpr Contract measured_tanh{
    .rules = {.max_ulp = std::is_same_v<F, F16> ? 1.009 : 1.0001},
    .source = std::is_same_v<F, F16> ? "measured on an H100; PTX promises an absolute error of 2^-10.987"
                                     : "measured on an H100; PTX promises an absolute error of 2^-8"};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define HALFCHECK_FUNCTION_ROWS(function, word, contract)               \
  {                                                                     \
    using Op = reference::Tabulated<F, Unary::function>;                \
    HALFCHECK_DEVICE_ROW(Op, "h" #word, contract, h##word(a));          \
    HALFCHECK_PACKED_DEVICE_ROW(Op, "h2" #word, contract, h2##word(a)); \
  }
/// The header says "in round-to-nearest-even mode", which is read as a promise of the correctly rounded result.
#define HALFCHECK_CORRECT_ROWS(function) HALFCHECK_FUNCTION_ROWS(function, function, cuda_header<F>)
// NOLINTEND(bugprone-macro-parentheses)

template <class F>
void add_cuda_functions_of(Rows& rows) {
  HALFCHECK_CORRECT_ROWS(trunc);
  HALFCHECK_CORRECT_ROWS(floor);
  HALFCHECK_CORRECT_ROWS(ceil);
  HALFCHECK_CORRECT_ROWS(rint);
  HALFCHECK_CORRECT_ROWS(rcp);
  HALFCHECK_CORRECT_ROWS(sqrt);
  HALFCHECK_CORRECT_ROWS(rsqrt);
  HALFCHECK_CORRECT_ROWS(exp);
  HALFCHECK_CORRECT_ROWS(exp2);
  HALFCHECK_CORRECT_ROWS(exp10);
  HALFCHECK_CORRECT_ROWS(log);
  HALFCHECK_CORRECT_ROWS(log2);
  HALFCHECK_CORRECT_ROWS(log10);
  HALFCHECK_CORRECT_ROWS(sin);
  HALFCHECK_CORRECT_ROWS(cos);
  HALFCHECK_CORRECT_ROWS(tanh);
  HALFCHECK_FUNCTION_ROWS(tanh, tanh_approx, measured_tanh<F>);
}

void add_cuda_functions(Rows& rows) {
  add_cuda_functions_of<F16>(rows);
  add_cuda_functions_of<BF16>(rows);
}

}  // namespace halfcheck::verify
