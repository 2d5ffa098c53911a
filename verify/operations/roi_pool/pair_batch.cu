#include "verify/operations/roi_pool/pair_batch.hpp"

#include "verify/run/device/device.hpp"
#include "verify/run/device/warp.cuh"

namespace halfcheck::verify::roi_pool {

#if HALFCHECK_WITH_CUDA
namespace {

constexpr unsigned threads = 256;
constexpr unsigned filled_per_block = 4096;
constexpr unsigned judged_per_thread = 32;

__global__ void fill_pairs(PairBatch batch) {
#pragma unroll 4
  for (unsigned i = threadIdx.x; i < filled_per_block; i += threads) batch.fill(blockIdx.x * filled_per_block + i);
}

__global__ void judge_pairs(PairBatch batch, PairTally* total) {
  PairTally tally;
#pragma unroll 4
  for (unsigned k = 0; k < judged_per_thread; ++k) {
    tally.add(batch.judge((blockIdx.x * judged_per_thread + k) * threads + threadIdx.x));
  }
  add_warp_sum(total->cases, tally.cases);
  add_warp_sum(total->mismatches, tally.mismatches);
  add_warp_sum(total->value_changes, tally.value_changes);
  add_warp_sum(total->argmax_changes, tally.argmax_changes);
  add_warp_sum(total->digest, tally.digest);
}

}  // namespace

void fill_on_device(const PairBatch& batch) {
  fill_pairs<<<batch.count / filled_per_block, threads, 0, cudaStreamPerThread>>>(batch);
}

void judge_on_device(const PairBatch& batch, PairTally* tally) {
  judge_pairs<<<batch.count / (threads * judged_per_thread), threads, 0, cudaStreamPerThread>>>(batch, tally);
}
#else
// Without the toolkit, finish_device_work() throws.
void fill_on_device(const PairBatch& /*batch*/) { finish_device_work(); }
void judge_on_device(const PairBatch& /*batch*/, PairTally* /*tally*/) { finish_device_work(); }
#endif

}  // namespace halfcheck::verify::roi_pool
