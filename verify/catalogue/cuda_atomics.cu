// CUDA's atomicAdd, in global and in shared memory. They use different adders.
#include "verify/catalogue/cuda_rows.cuh"
#include "verify/scalar/reference/arithmetic.hpp"

namespace halfcheck::verify {

enum class Memory : std::uint8_t { global, shared };

#if HALFCHECK_WITH_CUDA
/// Stores `a` in one lane of a word that is the thread's own, adds `b` to it, and gives what the lane then holds.
template <class F, bool IsPair>
struct AtomicSum {
  Lane lane;
  std::uint32_t* global_words = nullptr;  ///< One for each thread of the grid. Null for shared memory.
  std::size_t global_count = 0;

  __device__ std::uint16_t operator()(std::uint16_t a, std::uint16_t b, NoOperand /*none*/) const {
    constexpr unsigned most_threads = 1024;
    __shared__ std::uint32_t shared_words[most_threads];  // NOLINT(modernize-avoid-c-arrays)
    if (global_words == nullptr) return add_in(&shared_words[threadIdx.x], a, b);
    const std::size_t thread = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (thread >= global_count) __trap();
    return add_in(global_words + thread, a, b);
  }

 private:
  __device__ std::uint16_t add_in(std::uint32_t* word, std::uint16_t a, std::uint16_t b) const {
    const std::uint32_t before = in_lane(lane, a, neighbour_of(a, 0));
    *static_cast<volatile std::uint32_t*>(word) = before;
    bool returned_old = false;
    if constexpr (IsPair) {
      const auto addend = same_bits<CudaPair<F>>(in_lane(lane, b, neighbour_of(b, 1)));
      returned_old = same_bits<std::uint32_t>(atomicAdd(reinterpret_cast<CudaPair<F>*>(word), addend)) == before;
    } else {
      CudaScalar<F>* element = reinterpret_cast<CudaScalar<F>*>(word) + static_cast<int>(lane);
      returned_old = same_bits<std::uint16_t>(atomicAdd(element, same_bits<CudaScalar<F>>(b))) == a;
    }
    const std::uint32_t after = *static_cast<volatile std::uint32_t*>(word);
    const auto sum = from_lane<std::uint16_t>(lane, after);
    if (returned_old && (IsPair || after == in_lane(lane, sum, neighbour_of(a, 0)))) return sum;
    // A wrong old value or a changed neighbour corrupts the sum: a number turns into NaN, and NaN into a number.
    constexpr Format format = F::format;
    return static_cast<std::uint16_t>(format.is_nan(sum) ? 0 : format.canonical_nan());
  }
};

template <class F, bool IsPair>
Subject atomic_subject(Lane lane, Memory memory) {
  const auto place = HALFCHECK_ON_DEVICE(reference::Add<F>, cuda_header<F>);
  Subject subject = subject_of(place.template routine<std::uint16_t>(AtomicSum<F, IsPair>{lane}));
  if (memory == Memory::shared) return subject;

  // Launches run side by side, so each has words of its own, and waits for its kernel before it frees them.
  const auto with_words = [=](std::size_t count, const auto& launch) {
    const DeviceBuffer words(count * sizeof(std::uint32_t));
    launch(subject_of(place.template routine<std::uint16_t>(
        AtomicSum<F, IsPair>{lane, reinterpret_cast<std::uint32_t*>(words.data()), count})));
    finish_device_work();
  };
  subject.run = [=](const Batch& batch) { with_words(batch.count, [&](const Subject& bound) { bound.run(batch); }); };
  subject.run_fused = [=](const FusedLaunch& launch) {
    with_words(std::size_t{launch.granules} * fused::blocks_per_granule * fused::threads,
               [&](const Subject& bound) { bound.run_fused(launch); });
  };
  return subject;
}
#else
template <class F, bool IsPair>
Subject atomic_subject(Lane /*lane*/, Memory /*memory*/) {
  return subject_of(WithoutToolkit{Target::cuda}.routine<void>(NoOperand{}));
}
#endif

/// The header says only "adds". That is read as it is for every other sum.
inline constexpr Contract atomic_sum{.source = "IEEE 754; CUDA's header names no rounding"};

template <class F>
void add_cuda_atomics_of(Rows& rows) {
  for (const Memory memory : {Memory::global, Memory::shared}) {
    const std::string variant = memory == Memory::shared ? "/shared" : "";
    for (const Lane lane : {Lane::low, Lane::high}) {
      add_row<reference::Add<F>>(rows, with_lane("atomicAdd" + variant, lane), atomic_sum,
                                 atomic_subject<F, false>(lane, memory));
      add_row<reference::Add<F>>(rows, with_lane("atomicAdd2" + variant, lane), atomic_sum,
                                 atomic_subject<F, true>(lane, memory));
    }
  }
}

void add_cuda_atomics(Rows& rows) {
  add_cuda_atomics_of<F16>(rows);
  add_cuda_atomics_of<BF16>(rows);
}

}  // namespace halfcheck::verify
