// The kernel that runs a user's device function on consecutive inputs, so that no operand passes through memory.
// The source of an expression holds a copy of this text, which is why it is C++14 and has a guard.
#ifndef HALFCHECK_DETAIL_DENSE_HPP
#define HALFCHECK_DETAIL_DENSE_HPP

#include <cstdint>

// NOLINTBEGIN(modernize-concat-nested-namespaces, modernize-avoid-c-arrays)
namespace halfcheck {
namespace detail {

struct DenseBatch {
  static constexpr unsigned block_threads = 256;
  static constexpr unsigned lanes = 8;  ///< The results in one store.
  static constexpr unsigned stores = 8;
  static constexpr unsigned cases_per_thread = lanes * stores;

  std::uint64_t first;  ///< The operands of the first case, packed.
  unsigned threads;     ///< A whole number of blocks.
  /// From one case to the next: 1 for the last operand and 0 for the others. If the compiler knew that, it could share
  /// a product among cases, and then not fuse it with the sum that follows.
  std::uint32_t steps[3];
  void* results;
  unsigned* finished;  ///< Counts the threads that have stored all their results.
};

#ifdef __CUDACC__
/// `one(a, b, c, result)` is given the addresses of the words of one case.
template <class Operand, unsigned Arity, class Word, class Case>
__device__ void run_dense(const DenseBatch& batch, const Case& one) {
  struct alignas(DenseBatch::lanes * sizeof(Word)) Pack {
    Word words[DenseBatch::lanes];
  };
#pragma unroll 1
  for (unsigned store = 0; store < DenseBatch::stores; ++store) {
    const unsigned pack = (blockIdx.x * DenseBatch::stores + store) * DenseBatch::block_threads + threadIdx.x;
    const std::uint64_t packed = batch.first + std::uint64_t{pack} * DenseBatch::lanes;
    Pack results = {};
#pragma unroll
    for (unsigned lane = 0; lane < DenseBatch::lanes; ++lane) {
      Operand operands[3] = {};
#pragma unroll
      for (unsigned k = 0; k < Arity; ++k) {
        operands[k] =
            static_cast<Operand>(static_cast<std::uint32_t>(packed >> (16 * (Arity - 1 - k))) + lane * batch.steps[k]);
      }
      one(&operands[0], &operands[1], &operands[2], &results.words[lane]);
    }
    static_cast<Pack*>(batch.results)[pack] = results;
  }
  const int finished = __syncthreads_count(1);
  if (threadIdx.x == 0) atomicAdd(batch.finished, static_cast<unsigned>(finished));
}
#endif

}  // namespace detail
}  // namespace halfcheck
// NOLINTEND(modernize-concat-nested-namespaces, modernize-avoid-c-arrays)

#endif
