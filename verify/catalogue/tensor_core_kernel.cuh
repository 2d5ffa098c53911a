#pragma once

#include "verify/mma/sweep.hpp"
#include "verify/run/device/warp.cuh"

// One kernel for `mma.sync` and `wgmma`, which spread A and the accumulators over a warp alike. Thread 4g + t of a warp
// has rows g and g + 8 of that warp's 16: words t and t + 4 of each, and columns 2t and 2t + 1 of 8 results.
namespace halfcheck::verify::mma {

#if HALFCHECK_WITH_CUDA
inline constexpr unsigned warpgroup = 128;

using Fragment = std::array<std::uint32_t, 4>;
/// Eight columns of B, as `wgmma` reads them without swizzling: words 0 to 3 of each, and then words 4 to 7 of each.
using EightColumns = std::array<std::uint32_t, 64>;

#define HALFCHECK_MMA(types, d_registers)                                                                 \
  asm volatile("mma.sync.aligned." types " " d_registers ", {%4, %5, %6, %7}, {%8, %9}, " d_registers ";" \
               : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])                                           \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[threadIdx.x % 32]), "r"(b[threadIdx.x % 32 + 32]))

#define HALFCHECK_WGMMA(types, d_registers, transposed)                                                  \
  asm volatile(                                                                                          \
      "wgmma.fence.sync.aligned;\n"                                                                      \
      "wgmma.mma_async.sync.aligned." types " " d_registers ", {%4, %5, %6, %7}, %8, 1, 1, 1" transposed \
      ";\nwgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;"                            \
      : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])                                                   \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor)                                      \
      : "memory")

/// Adds A × B to `d`. Half accumulators are packed in its first two words.
template <std::size_t N, bool IsWarpgroup>
__device__ void multiply(const Fragment& a, const EightColumns& b, Fragment& d) {
  constexpr std::string_view name = instructions[N].name;
  __syncwarp();
  if constexpr (IsWarpgroup) {
    // The address, and the steps between blocks of 128 bytes in either direction, all in units of 16 bytes.
    const std::uint64_t descriptor = (__cvta_generic_to_shared(&b) >> 4 & 0x3fff) | 8U << 16 | std::uint64_t{8} << 32;
    if constexpr (name == "f16_mma") HALFCHECK_WGMMA("m64n8k16.f32.f16.f16", "{%0, %1, %2, %3}", ", 0");
    if constexpr (name == "bf16_mma") HALFCHECK_WGMMA("m64n8k16.f32.bf16.bf16", "{%0, %1, %2, %3}", ", 0");
    if constexpr (name == "f16_mma_f16") HALFCHECK_WGMMA("m64n8k16.f16.f16.f16", "{%0, %1}", ", 0");
    if constexpr (name == "tf32_mma") HALFCHECK_WGMMA("m64n8k8.f32.tf32.tf32", "{%0, %1, %2, %3}", "");
    if constexpr (name == "e4m3_mma") HALFCHECK_WGMMA("m64n8k32.f32.e4m3.e4m3", "{%0, %1, %2, %3}", "");
    if constexpr (name == "e5m2_mma") HALFCHECK_WGMMA("m64n8k32.f32.e5m2.e5m2", "{%0, %1, %2, %3}", "");
  } else {
    if constexpr (name == "f16_mma") HALFCHECK_MMA("m16n8k16.row.col.f32.f16.f16.f32", "{%0, %1, %2, %3}");
    if constexpr (name == "bf16_mma") HALFCHECK_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "{%0, %1, %2, %3}");
    if constexpr (name == "f16_mma_f16") HALFCHECK_MMA("m16n8k16.row.col.f16.f16.f16.f16", "{%0, %1}");
    if constexpr (name == "tf32_mma") HALFCHECK_MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "{%0, %1, %2, %3}");
  }
}

#undef HALFCHECK_MMA
#undef HALFCHECK_WGMMA

__device__ constexpr bool has_code([[maybe_unused]] bool is_warpgroup) {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
  return true;
#elif __CUDA_ARCH__ >= 800
  return !is_warpgroup;
#else
  return false;
#endif
}

/// A tile's operands, as the instruction reads them and as the reference does.
template <std::size_t Depth>
struct alignas(128) Operands {
  static constexpr unsigned per_word = Depth / 8;

  std::array<EightColumns, Tile::columns / 8> b;
  std::array<std::array<std::uint32_t, 8>, Tile::rows> a;
  alignas(
      16) std::array<std::byte, Tile::columns * sizeof(Factors<Depth>)> room;  ///< Shared memory takes no constructor.

  __device__ Factors<Depth>& column(unsigned number) { return reinterpret_cast<Factors<Depth>*>(&room)[number]; }
  __device__ std::uint32_t& word_of_b(unsigned line, unsigned n) {
    return b[line / 8][n / 4 * 32 + line % 8 * 4 + n % 4];
  }

  __device__ void fill(const Tile& tile) {
#pragma unroll 1
    for (unsigned n = threadIdx.x; n < (Tile::columns + Tile::rows) * 8; n += warpgroup) {
      const unsigned line = n / 8 % Tile::columns;
      const bool is_a = n / 8 >= Tile::columns;
      std::uint32_t word = 0;
      for (unsigned part = 0; part < per_word; ++part) {
        const unsigned k = n % 8 * per_word + part;
        word |= (is_a ? tile.a(line, k) : tile.b(line, k)) << 32 / per_word * part;
      }
      (is_a ? a[line][n % 8] : word_of_b(line, n % 8)) = word;
    }
  }

  template <class WordAt>
  __device__ static Factors<Depth> decoded(const Instruction& instruction, WordAt word_at) {
    return factors_of<Depth>(instruction, [&](unsigned k) {
      return word_at(k / per_word) >> 32 / per_word * (k % per_word) & instruction.operand.mask();
    });
  }
};

template <std::size_t N, bool IsWarpgroup>
__device__ void judge_tile(const Batch& batch, unsigned number, Tally& tally, std::uint32_t* results) {
  constexpr Instruction instruction = instructions[N];
  constexpr bool is_packed = instruction.accumulator.bits == 16;
  __shared__ Operands<instruction.depth()> operands;
  const Tile tile(instruction, batch.cases, batch.first_tile + number);
  __syncthreads();
  operands.fill(tile);
  if constexpr (IsWarpgroup) asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  static_assert(Tile::columns == warpgroup);
  operands.column(threadIdx.x) =
      operands.decoded(instruction, [](unsigned n) { return operands.word_of_b(threadIdx.x, n); });
  __syncthreads();

  const unsigned top = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
  const unsigned t = threadIdx.x % 4;
  const Fragment a{operands.a[top][t], operands.a[top + 8][t], operands.a[top][t + 4], operands.a[top + 8][t + 4]};
  const std::array rows{operands.decoded(instruction, [=](unsigned n) { return operands.a[top][n]; }),
                        operands.decoded(instruction, [=](unsigned n) { return operands.a[top + 8][n]; })};
#pragma unroll 1
  for (unsigned group = 0; group < Tile::columns / 8; ++group) {
    const auto element = [&](unsigned i) { return (top + i / 2 * 8) * Tile::columns + group * 8 + 2 * t + i % 2; };
    Fragment d{};
    Fragment want{};
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
      const auto& column = operands.column(group * 8 + 2 * t + i % 2);
      const std::uint32_t c = tile.c(element(i), rows[i / 2], column);
      want[i] = expected(instruction, batch.model, rows[i / 2], column, c);
      d[is_packed ? i / 2 : i] |= is_packed ? c << i % 2 * 16 : c;
    }
    multiply<N, IsWarpgroup>(a, operands.b[group], d);
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
      const std::uint32_t got = is_packed ? d[i / 2] >> i % 2 * 16 & 0xffff : d[i];
      batch.judge(instruction, (batch.first_tile + number) * Tile::size | element(i), got, want[i], tally);
      if (results != nullptr) results[number * Tile::size + element(i)] = got;
    }
  }
}

/// It judges nothing on a GPU that lacks the instruction.
template <std::size_t N, bool IsWarpgroup>
__global__ __launch_bounds__(warpgroup) void sweep_tiles(Batch batch, Tally* total, std::uint32_t* results) {
  Tally tally;
  if constexpr (has_code(IsWarpgroup)) {
    for (unsigned number = blockIdx.x; number < batch.tiles; number += gridDim.x)
      judge_tile<N, IsWarpgroup>(batch, number, tally, results);
  }
  add_warp_sum(total->cases, tally.cases);
  add_warp_sum(total->mismatches, tally.mismatches);
  add_warp_sum(total->not_finite, tally.not_finite);
  add_warp_sum(total->digest, tally.digest);
  if (tally.mismatches != 0) atomicMin(reinterpret_cast<unsigned long long*>(&total->first_wrong), tally.first_wrong);
}
#endif

}  // namespace halfcheck::verify::mma
