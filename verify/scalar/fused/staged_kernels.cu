#include "verify/scalar/fused/staged_kernels.hpp"

#if HALFCHECK_WITH_CUDA
#include <map>

#include "verify/run/device/guarded_buffer.hpp"
#include "verify/scalar/fused/other_judge.cuh"
#include "verify/scalar/reference/comparison.hpp"
#include "verify/scalar/reference/derived.hpp"
#endif

namespace halfcheck::verify {

#if HALFCHECK_WITH_CUDA
namespace staged {

constexpr unsigned threads = 256;

struct GivenRules {
  Rules rules;
  __device__ Rules operator()() const { return rules; }
};

template <class Word>
fused::Recorded<Word> recorded_at(const void* results, const FusedLaunch& launch) {
  return {static_cast<const typename fused::Recorded<Word>::Pack*>(results), static_cast<std::uint32_t>(launch.first)};
}

template <class Word>
Subject compared(const Signature& signature, const void* results, const void* others) {
  return {.target = Target::cuda, .run_fused = [=](const FusedLaunch& launch) {
            const fused::Other<Word> other{recorded_at<Word>(others, launch), signature.operands[0],
                                           static_cast<int>(signature.arity), signature.result};
            fused::launch_sweep<fused::Other<Word>, false>(launch, recorded_at<Word>(results, launch), other);
          }};
}

template <class Op>
Subject recorded(const Rules& rules, const void* results) {
  const bool uses_intervals = fused::has_interval_test<Op>(rules);
  const auto judge = [=](const FusedLaunch& launch) {
    const auto source = recorded_at<typename reference::ResultOf<Op>::Word>(results, launch);
    if constexpr (fused::has_interval_test<Op>({})) {
      if (uses_intervals) return fused::launch_sweep<Op, true>(launch, source, GivenRules{rules});
    }
    fused::launch_sweep<Op, false>(launch, source, GivenRules{rules});
  };
  return {.target = Target::cuda, .run_fused = judge, .fused_rules = rules, .fused_uses_intervals = uses_intervals};
}

using Judges = std::map<std::string, StagedJudge>;

template <class... Ops>
void add(Judges& judges) {
  (judges.emplace(Ops::name(), &recorded<Ops>), ...);
}

template <class F, Relation... Predicates>
void add_comparisons(Judges& judges) {
  add<reference::Compare<F, Predicates>...>(judges);
}

template <class F>
void add_format(Judges& judges) {
  using namespace reference;  // NOLINT(google-build-using-namespace): a list of its names
  using enum Relation;
  add<Convert<F32, F>, Convert<I32, F>, Convert<U32, F>>(judges);
  add_comparisons<F, lt, eq, le, gt, ne, ge, ltu, equ, leu, gtu, neu, geu>(judges);
  add<Select<F, Extremum::min>, Select<F, Extremum::max>, Select<F, Extremum::min_nan>, Select<F, Extremum::max_nan>>(
      judges);
  add<Add<F>, Sub<F>, Mul<F>, Div<F>, Saturated<Add<F>>, Saturated<Sub<F>>, Saturated<Mul<F>>>(judges);
  add<Fma<F>, Saturated<Fma<F>>, Rectified<Fma<F>>, ComplexFma<F, ComplexPart::real>,
      ComplexFma<F, ComplexPart::imaginary>>(judges);
}

/// Each thread writes 16 bytes.
template <class Word>
__global__ void write_operands(int shift, std::uint64_t first, uint4* array) {
  constexpr unsigned lanes = sizeof(uint4) / sizeof(Word);
  const unsigned pack = blockIdx.x * threads + threadIdx.x;
  Word words[lanes];  // NOLINT(modernize-avoid-c-arrays): std::array has no device members
  for (unsigned j = 0; j < lanes; ++j) words[j] = static_cast<Word>((first + pack * lanes + j) >> shift);
  uint4 packed;
  memcpy(&packed, words, sizeof packed);
  array[pack] = packed;
}

__global__ void compare(const uint4* first, const uint4* second, unsigned guard, unsigned packs, unsigned* flag) {
  const unsigned pack = blockIdx.x * threads + threadIdx.x;
  if (pack >= packs) return;
  const uint4 a = first[pack];
  const uint4 b = second[pack];
  const auto differs = [](uint4 x, uint4 y) { return ((x.x ^ y.x) | (x.y ^ y.y) | (x.z ^ y.z) | (x.w ^ y.w)) != 0; };
  const auto filled = [](std::byte fill) {
    const unsigned word = 0x01010101U * static_cast<unsigned>(fill);
    return uint4{word, word, word, word};
  };
  const bool is_guard = pack < guard || pack >= packs - guard;
  if (is_guard ? differs(a, filled(first_fill)) || differs(b, filled(second_fill)) : differs(a, b)) *flag = 1;
}

}  // namespace staged

StagedJudge staged_judge_of(const std::string& operation) {
  static const staged::Judges judges = [] {
    staged::Judges all;
    for_each_format<16>([&]<class F>(F) { staged::add_format<F>(all); });
    for_each_format<8>([&]<class F>(F) { staged::add<reference::Convert<F32, F>>(all); });
    return all;
  }();
  const auto found = judges.find(operation);
  return found == judges.end() ? nullptr : found->second;
}

Subject staged_comparison(const Signature& signature, const void* results, const void* others) {
  return (signature.result.bytes() == 1 ? staged::compared<std::uint8_t>
                                        : staged::compared<std::uint16_t>)(signature, results, others);
}

void enqueue_operands(Type type, int shift, std::uint64_t first, std::size_t count, void* array) {
  const auto blocks = static_cast<unsigned>(count * type.bytes() / sizeof(uint4) / staged::threads);
  const auto kernel = type.bits == 16 ? staged::write_operands<std::uint16_t> : staged::write_operands<std::uint32_t>;
  kernel<<<blocks, staged::threads, 0, cudaStreamPerThread>>>(shift, first, static_cast<uint4*>(array));
}

void enqueue_comparison(const std::byte* first, const std::byte* second, std::size_t bytes, unsigned* flag) {
  constexpr unsigned guard = GuardedBuffer::guard_bytes / sizeof(uint4);
  const unsigned packs = static_cast<unsigned>(bytes / sizeof(uint4)) + 2 * guard;
  staged::compare<<<packs / staged::threads + 1, staged::threads, 0, cudaStreamPerThread>>>(
      reinterpret_cast<const uint4*>(first), reinterpret_cast<const uint4*>(second), guard, packs, flag);
}
#else
// With no GPU, nothing is ever staged.
Subject staged_comparison(const Signature& /*signature*/, const void* /*results*/, const void* /*others*/) {
  return {};
}
StagedJudge staged_judge_of(const std::string& /*operation*/) { return nullptr; }
void enqueue_operands(Type /*type*/, int /*shift*/, std::uint64_t /*first*/, std::size_t /*count*/, void* /*array*/) {}
void enqueue_comparison(const std::byte* /*first*/, const std::byte* /*second*/, std::size_t /*bytes*/,
                        unsigned* /*flag*/) {}
#endif

}  // namespace halfcheck::verify
