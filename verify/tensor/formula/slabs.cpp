#include "verify/tensor/formula/slabs.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace halfcheck::verify::formula {
namespace {

using Steps = std::vector<std::int64_t>;

/// A range along each axis.
struct Box {
  Extents first;
  Extents shape;

  static Box all(const Extents& shape) { return {Extents(shape.size()), shape}; }
  std::size_t size() const { return std::reduce(shape.begin(), shape.end(), std::size_t{1}, std::multiplies()); }
  friend bool operator<(const Box& a, const Box& b) { return std::tie(a.first, a.shape) < std::tie(b.first, b.shape); }

  std::pair<Box, Box> halves(std::size_t axis) const {
    std::pair both{*this, *this};
    both.first.shape[axis] = (shape[axis] + 1) / 2;
    both.second.first[axis] += both.first.shape[axis];
    both.second.shape[axis] /= 2;
    return both;
  }
};

/// How far along each axis a distance in C order goes.
Steps steps_of(std::int64_t distance, const Extents& shape) {
  Steps steps = dense_strides(shape);
  for (std::int64_t& step : steps) step = std::exchange(distance, distance % step) / step;
  return steps;
}

template <class Positions>
std::int64_t dot(const Positions& positions, const Steps& strides) {
  std::int64_t sum = 0;
  for (std::size_t k = 0; k < positions.size(); ++k) sum += static_cast<std::int64_t>(positions[k]) * strides[k];
  return sum;
}

/// Part of a view, as a view of a box of its operand.
struct Window {
  Box box;
  Steps strides;
  std::int64_t offset;

  /// `own` is the view's box. The operand has the shape `within`.
  Window(const Node& view, const Box& own, const Extents& within)
      : box(Box::all(within)),
        strides(view.step == Step::view ? view.strides : dense_strides(view.shape)),
        offset(static_cast<std::int64_t>(view.number) + dot(own.first, strides)) {}

  void narrow(const Extents& shape) {
    const Extents within = box.shape;
    Steps low = steps_of(offset, within);
    Steps high = low;
    for (std::size_t k = 0; k < shape.size(); ++k) {
      const Steps steps = steps_of(shape[k] == 1 ? 0 : strides[k], within);
      for (std::size_t j = 0; j < within.size(); ++j)
        (steps[j] < 0 ? low : high)[j] += steps[j] * static_cast<std::int64_t>(shape[k] - 1);
    }
    // Where an axis wraps round into the one before it, it is needed whole, and so are all that follow.
    const Steps whole = dense_strides(within);
    const Steps start = steps_of(dot(low, whole), within);
    const Steps end = steps_of(dot(high, whole), within);
    const bool wraps = start != low || end != high;
    for (std::size_t j = 0; j < within.size(); ++j) {
      box.first[j] = start[j];
      box.shape[j] = end[j] - start[j] + 1;
      if (wraps && box.shape[j] != 1) break;
    }
    const Steps dense = dense_strides(box.shape);
    for (std::int64_t& stride : strides) stride = dot(steps_of(stride, within), dense);
    offset = dot(steps_of(offset, within), dense) - dot(box.first, dense);
  }
};

bool is_source(const Node& node) { return node.step == Step::argument || node.step == Step::table; }
bool moves(const Node& node) { return node.step == Step::view || node.step == Step::reshape; }

class Slicer {
 public:
  Slicer(const Formula& formula, std::size_t result, std::size_t most, std::size_t held)
      : nodes_(&formula.nodes), most_(most), held_(held) {
    for (const Node& node : formula.nodes) {
      is_small_.push_back(node.size() <= most &&
                          std::ranges::all_of(node.operands, [&](std::size_t k) { return is_small_[k]; }));
      made_.origins.push_back(made_.origins.size());
    }
    made_.formula.nodes = formula.nodes;
    made_.formula.results = {part(result, Box::all(formula.nodes[result].shape)).id};
    made_.origins.resize(made_.formula.nodes.size());
  }

  Slabs made() && { return std::move(made_); }

 private:
  using Parts = std::map<std::pair<std::size_t, Box>, std::size_t>;

  const Node& node(std::size_t id) const { return (*nodes_)[id]; }
  Term term(std::size_t id) { return {&made_.formula, id}; }

  Term part(std::size_t id, const Box& box) {
    const Node& own = node(id);
    const Box computed = computed_for(id, box);
    if (computed.shape != box.shape) {
      const Steps strides = dense_strides(computed.shape);
      return view(part(id, computed), box.shape, strides, dot(box.first, strides) - dot(computed.first, strides));
    }
    if (is_source(own) || is_small_[id]) return term(id);
    const bool is_costly = !is_pointwise(own.step) && own.step != Step::view;
    Parts& parts = is_whole_only(own) || (is_costly && own.size() <= held_) ? kept_ : of_this_slab_;
    if (const auto known = parts.find({id, box}); known != parts.end()) return term(known->second);
    const std::optional<std::size_t> axis = axis_to_halve(own, box);
    const Term found = axis ? in_halves(id, box, *axis) : in_one(id, box);
    parts[{id, box}] = found.id;
    return found;
  }

  static bool is_whole_only(const Node& own) { return own.step >= Step::take && own.step <= Step::scatter; }

  /// The least of a node that can be computed, if a box of it is wanted.
  Box computed_for(std::size_t id, const Box& box) const {
    const Node& own = node(id);
    if (is_source(own) || is_small_[id] || is_whole_only(own)) return Box::all(own.shape);
    return own.step == Step::running_sum ? with_whole_rows(box, own) : box;
  }

  static Box with_whole_rows(Box box, const Node& of) {
    box.first.back() = 0;
    box.shape.back() = of.shape.back();
    return box;
  }

  Window window_of(const Node& own, const Box& box) const {
    const std::size_t operand = own.operands[0];
    Window window(own, box, node(operand).shape);
    if (!is_source(node(operand)) && !is_small_[operand]) window.narrow(box.shape);
    return window;
  }

  Box operand_box(const Node& own, std::size_t k, Box box) const {
    const Node& operand = node(own.operands[k]);
    if (moves(own)) return window_of(own, box).box;
    if (is_whole_only(own)) return Box::all(operand.shape);
    if (own.step == Step::contract && k == 1) {
      box.first.rbegin()[1] = box.first.back();
      box.shape.rbegin()[1] = box.shape.back();
    }
    return is_reduction(own.step) || (own.step == Step::contract && k < 2) ? with_whole_rows(box, operand) : box;
  }

  /// The first along which half of the box needs less of an operand, of which the whole needs too much.
  std::optional<std::size_t> axis_to_halve(const Node& own, const Box& box) const {
    const std::size_t axes = box.shape.size() - (own.step == Step::running_sum ? 1 : 0);
    for (std::size_t axis = 0; axis < axes; ++axis) {
      for (std::size_t k = 0; k < own.operands.size() && box.shape[axis] > 1; ++k) {
        const std::size_t needed = operand_box(own, k, box).size();
        if (needed > most_ && operand_box(own, k, box.halves(axis).first).size() < needed) return axis;
      }
    }
    return std::nullopt;
  }

  Term in_halves(std::size_t id, const Box& box, std::size_t axis) {
    const auto alone = [&](const Box& half) {
      Parts outer = std::exchange(of_this_slab_, {});
      const Term found = part(id, half);
      of_this_slab_ = std::move(outer);
      return found;
    };
    const auto [one, other] = box.halves(axis);
    return concatenate({alone(one), alone(other)}, axis);
  }

  Term in_one(std::size_t id, const Box& box) {
    require_size(box.shape);
    Node own = node(id);
    if (moves(own)) {
      const Window window = window_of(own, box);
      return view(part(own.operands[0], window.box), box.shape, window.strides, window.offset);
    }
    for (std::size_t k = 0; k < own.operands.size(); ++k)
      own.operands[k] = part(own.operands[k], operand_box(node(id), k, box)).id;
    own.shape = box.shape;
    made_.origins.resize(made_.formula.nodes.size());
    made_.origins.push_back(id);
    made_.formula.nodes.push_back(std::move(own));
    return term(made_.formula.nodes.size() - 1);
  }

  const std::vector<Node>* nodes_;
  std::size_t most_;
  std::size_t held_;
  std::vector<bool> is_small_;  ///< And so is all that it comes of.
  Slabs made_;
  Parts kept_;
  Parts of_this_slab_;
};

}  // namespace

Slabs in_slabs(const Formula& formula, std::size_t result, std::size_t most, std::size_t held) {
  return Slicer(formula, result, most, held).made();
}

}  // namespace halfcheck::verify::formula
