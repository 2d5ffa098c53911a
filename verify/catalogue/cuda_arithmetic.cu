// CUDA's addition, subtraction, multiplication and division, and its operations on signs.
#include "verify/catalogue/cuda_rows.cuh"
#include "verify/scalar/reference/derived.hpp"

// The plain forms may be fused with a neighbouring operation and the _rn forms may not. Alone, they are the same.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and operators
#define HALFCHECK_INTRINSIC_ROWS(Op, word)                                                            \
  HALFCHECK_ROW(Op, "__h" #word, cuda_header<F>, __h##word(a, b));                                    \
  HALFCHECK_ROW(Op, "__h" #word "_rn", cuda_header<F>, __h##word##_rn(a, b));                         \
  HALFCHECK_ROW(reference::Saturated<Op>, "__h" #word "_sat", cuda_header<F>, __h##word##_sat(a, b)); \
  HALFCHECK_PACKED_ROW(Op, "__h" #word "2", cuda_header<F>, __h##word##2(a, b));                      \
  HALFCHECK_PACKED_ROW(Op, "__h" #word "2_rn", cuda_header<F>, __h##word##2_rn(a, b));                \
  HALFCHECK_PACKED_ROW(reference::Saturated<Op>, "__h" #word "2_sat", cuda_header<F>, __h##word##2_sat(a, b))

/// An operator, on scalars and on pairs.
#define HALFCHECK_OPERATOR_ROWS(Op, name, ...)          \
  HALFCHECK_ROW(Op, name, cuda_header<F>, __VA_ARGS__); \
  HALFCHECK_PACKED_ROW(Op, name "2", cuda_header<F>, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

namespace halfcheck::verify {

template <class F>
void add_cuda_binary_arithmetic_of(Rows& rows) {
  using Add = reference::Add<F>;
  using Sub = reference::Sub<F>;
  using Mul = reference::Mul<F>;
  using Div = reference::Div<F>;

  HALFCHECK_INTRINSIC_ROWS(Add, add);
  HALFCHECK_INTRINSIC_ROWS(Sub, sub);
  HALFCHECK_INTRINSIC_ROWS(Mul, mul);
  HALFCHECK_ROW(Div, "__hdiv", cuda_header<F>, __hdiv(a, b));
  HALFCHECK_PACKED_ROW(Div, "__h2div", cuda_header<F>, __h2div(a, b));

  HALFCHECK_OPERATOR_ROWS(Add, "op_add", a + b);
  HALFCHECK_OPERATOR_ROWS(Sub, "op_sub", a - b);
  HALFCHECK_OPERATOR_ROWS(Mul, "op_mul", a * b);
  HALFCHECK_OPERATOR_ROWS(Div, "op_div", a / b);
  HALFCHECK_OPERATOR_ROWS(Add, "op_add_assign", (a += b, a));
  HALFCHECK_OPERATOR_ROWS(Sub, "op_sub_assign", (a -= b, a));
  HALFCHECK_OPERATOR_ROWS(Mul, "op_mul_assign", (a *= b, a));
  HALFCHECK_OPERATOR_ROWS(Div, "op_div_assign", (a /= b, a));
}

template <class F>
void add_cuda_unary_arithmetic_of(Rows& rows) {
  using Identity = reference::Tabulated<F, Unary::identity>;
  using Neg = reference::Tabulated<F, Unary::neg>;
  using Abs = reference::Tabulated<F, Unary::abs>;
  using Inc = reference::Increment<F, 1>;
  using Dec = reference::Increment<F, -1>;

  HALFCHECK_ROW(Neg, "__hneg", cuda_header<F>, __hneg(a));
  HALFCHECK_ROW(Abs, "__habs", cuda_header<F>, __habs(a));
  HALFCHECK_PACKED_ROW(Neg, "__hneg2", cuda_header<F>, __hneg2(a));
  HALFCHECK_PACKED_ROW(Abs, "__habs2", cuda_header<F>, __habs2(a));

  HALFCHECK_OPERATOR_ROWS(Identity, "op_plus", +a);
  HALFCHECK_OPERATOR_ROWS(Neg, "op_neg", -a);
  HALFCHECK_OPERATOR_ROWS(Inc, "op_pre_inc", ++a);
  HALFCHECK_OPERATOR_ROWS(Dec, "op_pre_dec", --a);
  // A postfix operator has two results: what it leaves, and what it returns.
  HALFCHECK_OPERATOR_ROWS(Inc, "op_post_inc", (a++, a));
  HALFCHECK_OPERATOR_ROWS(Dec, "op_post_dec", (a--, a));
  HALFCHECK_OPERATOR_ROWS(Identity, "op_post_inc", a++);
  HALFCHECK_OPERATOR_ROWS(Identity, "op_post_dec", a--);
}

void add_cuda_arithmetic(Rows& rows) {
  add_cuda_binary_arithmetic_of<F16>(rows);
  add_cuda_binary_arithmetic_of<BF16>(rows);
  add_cuda_unary_arithmetic_of<F16>(rows);
  add_cuda_unary_arithmetic_of<BF16>(rows);
}

}  // namespace halfcheck::verify
