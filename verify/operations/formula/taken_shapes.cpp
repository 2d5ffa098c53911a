#include "verify/operations/formula/taken_shapes.hpp"

namespace halfcheck::verify::formula {
namespace {

struct Rules {
  Extents example;
  Extents steps;  ///< Each extent is a multiple of its step. With 0, it stays, or is in proportion to its leader.
  std::vector<std::optional<std::size_t>> leaders;

  void operator()(Extents& shape) const {
    for (std::size_t k = 0; k < shape.size(); ++k)
      shape[k] = steps[k] == 0 ? example[k] : (shape[k] + steps[k] - 1) / steps[k] * steps[k];
    for (std::size_t k = 0; k < shape.size(); ++k) {
      if (leaders[k]) shape[k] = example[k] / example[*leaders[k]] * shape[*leaders[k]];
    }
  }

  Extents with(std::size_t axis, std::size_t extent) const {
    Extents shape = example;
    shape[axis] = extent;
    (*this)(shape);
    return shape;
  }

  /// The least by which an axis can grow, or 0. One that cannot grow may yet shrink, as in a slice of a table.
  void find_step(std::size_t axis, const std::function<bool(const Extents&)>& takes) {
    const std::size_t extent = example[axis];
    steps[axis] = 1;
    if (extent > 2 && takes(with(axis, extent - 1))) return;
    std::size_t step = 1;
    while (step <= extent && (extent % step != 0 || !takes(with(axis, extent + step)))) ++step;
    steps[axis] = step <= extent ? step : 0;
  }

  /// Two axes that cannot change alone may do so together, as the channels of a grouped convolution do.
  void try_to_tie(std::size_t leader, std::size_t follower, const std::function<bool(const Extents&)>& takes) {
    const auto is_stuck = [&](std::size_t axis) { return steps[axis] == 0 && !leaders[axis]; };
    if (leader == follower || !is_stuck(leader) || !is_stuck(follower) || example[follower] % example[leader] != 0)
      return;
    leaders[follower] = leader;
    find_step(leader, takes);
    if (steps[leader] == 0) leaders[follower].reset();
  }
};

}  // namespace

void fit_to_reference(TensorOperation& operation, const Extents& example,
                      const std::function<bool(const Extents&)>& takes) {
  const std::size_t count = example.size();
  Rules rules{example, Extents(count, 1), std::vector<std::optional<std::size_t>>(count)};
  for (std::size_t k = 0; k < count; ++k) rules.find_step(k, takes);
  for (std::size_t k = 0; k < count; ++k) {
    for (std::size_t other = 0; other < count; ++other) rules.try_to_tie(k, other, takes);
  }
  for (std::size_t k = 0; k < count; ++k) {
    std::size_t& small = operation.axes[k].small;
    if (small < example[k] && !takes(rules.with(k, small))) small = example[k];
  }
  operation.fit = rules;
}

}  // namespace halfcheck::verify::formula
