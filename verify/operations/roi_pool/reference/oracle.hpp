#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "verify/operations/roi_pool/reference/model.hpp"
#include "verify/operations/roi_pool/reference/problem.hpp"

// The definition of ROI pool, one element at a time, in unbounded integers. It makes no faults.
namespace halfcheck::verify::roi_pool {

/// Fills `spans` with those of a ROI's rows of bins, and then its columns. False if the geometry has no answer.
bool exact_spans(const Problem& problem, const Model& model, int roi, std::span<Span> spans);

Window exact_window(const Problem& problem, const Model& model, Bin bin);

Pooled exact_maximum(const Problem& problem, const RoiPoolContract& contract, const Window& window, int channel);

/// Whether `got` is the rounding of some number within `bound` of the exact sum of `terms`.
bool is_rounded_sum(Type type, const std::vector<std::uint64_t>& terms, double bound, std::uint64_t got);

}  // namespace halfcheck::verify::roi_pool
