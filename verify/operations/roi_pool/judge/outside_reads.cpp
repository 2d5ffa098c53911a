#include "verify/operations/roi_pool/judge/outside_reads.hpp"

#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/numbers/value.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

constexpr std::size_t most_sizes_shown = 4;

/// The cells of a plane all differ, so an output that equals one tells where it came from.
bool came_from_outside(const Problem& problem, int channel, Span roi, std::uint64_t got) {
  const std::size_t plane = problem.first_input(0, channel);
  for (std::size_t cell = 0; cell < problem.cells(); ++cell) {
    if (problem.input.bits(plane + cell) == got) return !roi.holds(static_cast<std::int64_t>(cell));
  }
  return false;
}

}  // namespace

void OutsideReads::review(const ForwardJudge& judge, const Outputs& outputs, const Marks& marks) {
  const Problem& problem = judge.problem();
  const bool along_x = problem.shape.height == 1;
  const auto corner = [&](int roi, int field) {
    return static_cast<int>(to_double(problem.boxes.type(), problem.box_bits(roi, along_x ? field : field + 1)));
  };
  // The ROIs come in the order of their size.
  for (std::size_t element = 0; element < marks.elements.size(); ++element) {
    if (marks.elements[element] != Mark::wrong) continue;
    const Bin bin = problem.bin_of(element);
    const Span roi{corner(bin.roi, 1), corner(bin.roi, 3) + 1};
    if (!came_from_outside(problem, bin.channel, roi, outputs[0].bits(element))) continue;
    const std::scoped_lock lock(mutex_);
    (along_x ? widths_ : heights_)[static_cast<int>(problem.bins())] = roi.size();
    return;
  }
}

std::vector<std::string> OutsideReads::notes() const {
  std::vector<std::string> notes;
  for (const auto& [sizes, word] : {std::pair{&widths_, "wide"}, {&heights_, "high"}}) {
    std::map<int, std::vector<int>> bins_by_size;
    for (const auto& [bins, size] : *sizes) bins_by_size[size].push_back(bins);
    std::vector<std::string> parts;
    for (const auto& [size, bins] : bins_by_size) {
      if (parts.size() == most_sizes_shown) break;
      parts.push_back(
          fmt::format("{} {} in {} bin{}", size, word, fmt::join(bins, " or "), bins.back() == 1 ? "" : "s"));
    }
    if (!parts.empty()) notes.push_back(fmt::format("reads outside a ROI that is {}", fmt::join(parts, ", ")));
  }
  return notes;
}

}  // namespace halfcheck::verify::roi_pool
