#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "verify/scalar/subject/subject.hpp"

// The device's side of the staged sweep. All is enqueued on `cudaStreamPerThread`.
namespace halfcheck::verify {

/// A subject for one fused launch, whose first result is at `results`. That is aligned to 16 bytes.
using StagedJudge = Subject (*)(const Rules& rules, const void* results);

/// Null if the operation has none, or there is no CUDA.
StagedJudge staged_judge_of(const std::string& operation);

/// The same for an equivalence, in which `others` are the results that are expected.
Subject staged_comparison(const Signature& signature, const void* results, const void* others);

/// Writes the operand that lies `shift` bits up in each of `count` indices from `first` on.
void enqueue_operands(Type type, int shift, std::uint64_t first, std::size_t count, void* array);

/// Each block is an array of `bytes` between guard zones, filled with the first or the second fill before a run.
/// Sets `*flag` unless the arrays are equal and the guards intact.
void enqueue_comparison(const std::byte* first, const std::byte* second, std::size_t bytes, unsigned* flag);

}  // namespace halfcheck::verify
