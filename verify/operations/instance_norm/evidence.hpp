#pragma once

#include <algorithm>
#include <cfloat>
#include <vector>

#include "verify/operations/instance_norm/suspects.hpp"

// What the tests for known faults share.
namespace halfcheck::verify::instance_norm {

inline double least_normal(Type type) { return type == F16::type ? 0x1p-14 : FLT_MIN; }
/// What "half" means in a fault's name.
inline Type half_of(const Problem& problem) { return problem.input.type() == BF16::type ? BF16::type : F16::type; }
inline void note(Suspects& suspects, Fault fault, bool fits) { suspects[static_cast<std::size_t>(fault)] = fits; }

/// Longer sums are not replayed term by term, so that a diagnosis costs little beside the verdict.
inline constexpr std::size_t longest_replay = 1 << 22;

/// One plane, and the positions on which a prediction is tried: the first wrong one, the last, and a spread.
struct Evidence {
  Evidence(const Judge& judge, const Outputs& outputs, const Marks& all_marks, std::size_t k, std::size_t failing_plane)
      : problem(&judge.problem()),
        reference(&judge.reference()),
        got(outputs[k]),
        type(outputs[k].type()),
        marks(all_marks.elements.data() + judge.first_of(k)),
        plane(failing_plane),
        size(problem->norm.plane_size()),
        first(problem->offset(plane, 0)) {
    while (first_wrong + 1 < size && !is_wrong(first_wrong)) ++first_wrong;
    positions = {first_wrong, size - 1};
    for (std::size_t i = 0; i < size; i += (size / 2048) | 1) positions.push_back(i);
  }

  std::size_t offset(std::size_t i) const { return first + i * problem->stride(); }
  double x(std::size_t i) const { return Values(problem->input)[offset(i)]; }
  double result(std::size_t i) const { return got[offset(i)]; }
  bool is_wrong(std::size_t i) const { return marks[offset(i)] == Mark::wrong; }
  template <class Test>
  bool everywhere(Test test) const {
    return std::ranges::all_of(positions, test);
  }
  double share_wrong() const {
    const auto wrong = std::ranges::count_if(positions, [&](std::size_t i) { return is_wrong(i); });
    return static_cast<double>(wrong) / static_cast<double>(positions.size());
  }

  const Problem* problem;
  const Reference* reference;
  Values got;
  Type type;
  const Mark* marks;
  std::size_t plane;
  std::size_t size;
  std::size_t first;
  std::size_t first_wrong = 0;
  std::vector<std::size_t> positions;
};

/// The faults in the statistics, weights or activation that would give this plane of an output.
Suspects forward_suspects(const Evidence& evidence);

/// The faults that would have changed this plane of an output, which is right.
Suspects forward_alibis(const Evidence& evidence);

}  // namespace halfcheck::verify::instance_norm
