// CUDA's fused multiply-adds, real and complex.
#include "verify/catalogue/cuda_rows.cuh"
#include "verify/scalar/reference/derived.hpp"

namespace halfcheck::verify {

/// `function(a, b, c)` on complex numbers, as a function of three patterns. Of the four fused steps of a complex
/// multiply-add it runs one on them, while the other step of that part adds -0, which changes nothing.
template <class Pair, class Callable>
struct OnOneStep {
  Callable function;
  Lane part;
  bool second;

#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
  HALFCHECK_HOST_DEVICE std::uint16_t operator()(std::uint16_t a, std::uint16_t b, std::uint16_t c) const {
    constexpr std::uint16_t sign = 0x8000;
    const bool subtracts = part == Lane::low;  // in its second step
    const auto left = second ? in_lane<std::uint16_t>(Lane::high, subtracts ? a ^ sign : a, sign)
                             : in_lane<std::uint16_t>(Lane::low, a, subtracts ? 0 : sign);
    const auto right = in_lane<std::uint16_t>(second == subtracts ? Lane::high : Lane::low, b, 0);
    const auto sum =
        function(same_bits<Pair>(left), same_bits<Pair>(right), same_bits<Pair>(in_lane(part, c, neighbour_of(c, 2))));
    return from_lane<std::uint16_t>(part, same_bits<std::uint32_t>(sum));
  }
};

struct EachStep {
  template <class Op, class Place, class Callable>
  [[gnu::cold]] void add(Rows& rows, const std::string& name, const Contract& contract, const Place& place,
                         Callable function) const {
    using Adapter = OnOneStep<CudaPair<FormatOf<Op>>, Callable>;
    for (const Lane part : {Lane::low, Lane::high}) {
      for (const bool second : {false, true}) {
        add_row(rows, Op::name, name + (part == Lane::low ? "/re" : "/im") + (second ? "-step2" : "-step1"), contract,
                place.template routine<std::uint16_t>(Adapter{function, part, second}));
      }
    }
  }
};

/// The same function on the slice of complex_slice.hpp, where both steps of a part are at work.
template <class Pair, class Callable>
struct OnSlice {
  Callable function;
  Lane part;

#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
  HALFCHECK_HOST_DEVICE std::uint16_t operator()(std::uint16_t a, std::uint16_t b, std::uint16_t c) const {
    const auto sum = function(complex(0, a), complex(1, b), complex(2, c));
    return from_lane<std::uint16_t>(part, same_bits<std::uint32_t>(sum));
  }

 private:
  HALFCHECK_HOST_DEVICE static Pair complex(std::size_t k, std::uint32_t real) {
    return same_bits<Pair>(real | (imaginary_in_slice(k, real) << 16));
  }
};

struct Slice {
  Lane part;

  template <class Op, class Place, class Callable>
  [[gnu::cold]] void add(Rows& rows, const char* name, const Contract& contract, const Place& place,
                         Callable function) const {
    using Adapter = OnSlice<CudaPair<FormatOf<Op>>, Callable>;
    add_row(rows, Op::name, name, contract, place.template routine<std::uint16_t>(Adapter{function, part}));
  }
};

/// Only cuda_fp16.h says which fused steps __hcmadd takes. The code in cuda_bf16.hpp takes the same.
inline constexpr Contract in_two_steps{.source = cuda_header<F16>.source};

template <class F>
void add_cuda_fused_arithmetic_of(Rows& rows) {
  using Fma = reference::Fma<F>;
  using Saturated = reference::Saturated<Fma>;
  using Rectified = reference::Rectified<Fma>;
  using RealPart = reference::ComplexFma<F, ComplexPart::real>;
  using ImaginaryPart = reference::ComplexFma<F, ComplexPart::imaginary>;

  HALFCHECK_DEVICE_ROW(Fma, "__hfma", cuda_header<F>, __hfma(a, b, c));
  HALFCHECK_DEVICE_ROW(Saturated, "__hfma_sat", cuda_header<F>, __hfma_sat(a, b, c));
  HALFCHECK_DEVICE_ROW(Rectified, "__hfma_relu", gives_canonical_nan<F>, __hfma_relu(a, b, c));
  HALFCHECK_PACKED_DEVICE_ROW(Fma, "__hfma2", cuda_header<F>, __hfma2(a, b, c));
  HALFCHECK_PACKED_DEVICE_ROW(Saturated, "__hfma2_sat", cuda_header<F>, __hfma2_sat(a, b, c));
  HALFCHECK_PACKED_DEVICE_ROW(Rectified, "__hfma2_relu", gives_canonical_nan<F>, __hfma2_relu(a, b, c));

  HALFCHECK_DEVICE_ROWS(EachStep{}, Fma, "__hcmadd", in_two_steps, __hcmadd(a, b, c));
  HALFCHECK_DEVICE_ROWS(Slice{Lane::low}, RealPart, "__hcmadd", in_two_steps, __hcmadd(a, b, c));
  HALFCHECK_DEVICE_ROWS(Slice{Lane::high}, ImaginaryPart, "__hcmadd", in_two_steps, __hcmadd(a, b, c));
}

void add_cuda_fused_arithmetic(Rows& rows) {
  add_cuda_fused_arithmetic_of<F16>(rows);
  add_cuda_fused_arithmetic_of<BF16>(rows);
}

}  // namespace halfcheck::verify
