// The x86 conversion instructions, eight lanes at a time.
#include <algorithm>
#include <array>

#include "verify/catalogue/rows.hpp"
#include "verify/scalar/reference/conversion.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>
#endif

namespace halfcheck::verify {
namespace {

/// With the mode in the instruction, neither the rounding mode nor flush-to-zero applies to these results. But
/// "denormals are zero" does apply to a float operand, which shows when rounding up or down.
constexpr Contract f16c{.source = "Intel SDM, VCVTPH2PS and VCVTPS2PH", .fixed_mode = true};

#ifdef __x86_64__
constexpr std::size_t lanes = 8;

bool has_f16c() {
  unsigned ignored = 0;
  unsigned features = 0;
  return __builtin_cpu_supports("avx") && __get_cpuid(1, &ignored, &ignored, &features, &ignored) != 0 &&
         (features & bit_F16C) != 0;
}

// NOLINTBEGIN(portability-simd-intrinsics): the instructions are the subject
[[gnu::target("avx,f16c")]] void widen_lanes(const std::uint16_t* halves, float* floats) {
  _mm256_storeu_ps(floats, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(halves))));
}

template <Rounding Mode>
[[gnu::target("avx,f16c")]] void narrow_lanes(const float* floats, std::uint16_t* halves) {
  constexpr int directed = Mode == Rounding::up ? _MM_FROUND_TO_POS_INF : _MM_FROUND_TO_NEG_INF;
  constexpr int inexact = Mode == Rounding::toward_zero ? _MM_FROUND_TO_ZERO : directed;
  constexpr int control = Mode == Rounding::nearest_even ? _MM_FROUND_TO_NEAREST_INT : inexact;
  _mm_storeu_si128(reinterpret_cast<__m128i*>(halves), _mm256_cvtps_ph(_mm256_loadu_ps(floats), control));
}
// NOLINTEND(portability-simd-intrinsics)

template <class From, class To, void (*Convert)(const From*, To*)>
[[gnu::target("avx,f16c"), gnu::flatten]] void convert_all(const Batch& batch) {
  const auto* from = static_cast<const From*>(batch.a);
  auto* to = static_cast<To*>(batch.results);
  const std::size_t tail = batch.count % lanes;
  const std::size_t whole = batch.count - tail;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < whole; i += lanes) Convert(from + i, to + i);
  if (tail == 0) return;
  std::array<From, lanes> last_from{};
  std::array<To, lanes> last_to{};
  std::copy_n(from + whole, tail, last_from.begin());
  Convert(last_from.data(), last_to.data());
  std::copy_n(last_to.begin(), tail, to + whole);
}

Subject if_supported(void (*run)(const Batch&)) {
  return has_f16c() ? Subject{.target = Target::cpu, .run = run}
                    : unavailable_subject(Target::cpu, "this processor has no F16C");
}
Subject widening() { return if_supported(convert_all<std::uint16_t, float, widen_lanes>); }
template <Rounding Mode>
Subject narrowing() {
  return if_supported(convert_all<float, std::uint16_t, narrow_lanes<Mode>>);
}
#else
Subject widening() { return unavailable_subject(Target::cpu, "this processor has no F16C"); }
template <Rounding Mode>
Subject narrowing() {
  return widening();
}
#endif

template <Rounding Mode>
void add_narrowing(Rows& rows) {
  Contract contract = rounded(f16c, Mode);
  contract.fixed_mode = Mode != Rounding::up && Mode != Rounding::down;
  add_row<reference::Convert<F32, F16>>(rows, with_mode("f16c", Mode), contract, narrowing<Mode>());
}

}  // namespace

void add_f16c_rows(Rows& rows) {
  add_row<reference::Convert<F16, F32>>(rows, "f16c", f16c, widening());
  add_narrowing<Rounding::nearest_even>(rows);
  add_narrowing<Rounding::toward_zero>(rows);
  add_narrowing<Rounding::up>(rows);
  add_narrowing<Rounding::down>(rows);
}

}  // namespace halfcheck::verify
