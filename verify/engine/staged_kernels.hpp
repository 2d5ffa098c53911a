#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "verify/engine/fused_launch.hpp"

// The device's side of the staged sweep. All is enqueued on `cudaStreamPerThread`.
namespace halfcheck::verify {

/// Judges `results`, whose first element is that of `launch.first`.
using StagedJudge = void (*)(const FusedLaunch& launch, const Rules& rules, const void* results);

/// Null if the operation has none, or there is no CUDA.
StagedJudge staged_judge_of(const std::string& operation);

/// Writes the operand that lies `shift` bits up in each of `count` indices from `first` on.
void enqueue_operands(Type type, int shift, std::uint64_t first, std::size_t count, void* array);

void enqueue_fill(std::byte* block, std::size_t bytes, std::byte value);

/// Each block is an array of `bytes` between guard zones, filled with the first or the second fill before a run.
/// Sets `*spoilt` unless the arrays are equal and the guards intact.
void enqueue_comparison(const std::byte* first, const std::byte* second, std::size_t bytes, unsigned* spoilt);

}  // namespace halfcheck::verify
