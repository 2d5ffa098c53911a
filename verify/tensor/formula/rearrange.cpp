#include "verify/tensor/formula/rearrange.hpp"

#include <algorithm>

namespace halfcheck::verify::formula {
namespace {

/// The axes of a view, from that with the longest stride.
std::vector<std::size_t> memory_order(const Node& view) {
  std::vector<std::size_t> axes(view.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::stable_sort(axes, std::greater(), [&](std::size_t k) { return view.strides[k]; });
  return axes;
}

}  // namespace

std::vector<std::int64_t> dense_strides(const Extents& shape) {
  const TensorSpec dense({}, shape);
  return {dense.strides.begin(), dense.strides.end()};
}

Term transposed(Term source, std::size_t axis, std::size_t other_axis) {
  // A view of a view would be stored twice.
  const bool is_view = source.node().step == Step::view;
  Extents shape = source.shape();
  std::vector<std::int64_t> strides = is_view ? source.node().strides : dense_strides(shape);
  std::swap(shape.at(axis), shape.at(other_axis));
  std::swap(strides[axis], strides[other_axis]);
  return is_view ? view(source.operand(0), shape, strides, source.node().number) : view(source, shape, strides);
}

Term transposed(Term source) { return transposed(source, source.shape().size() - 2, source.shape().size() - 1); }

Term padded(Term source, std::size_t length) {
  Extents shape = source.shape();
  shape.back() = length - shape.back();
  return shape.back() == 0 ? source : concatenate({source, broadcast(constant(source, 0), shape)}, shape.size() - 1);
}

bool only_reorders(Term term) {
  const Node& node = term.node();
  if (node.step != Step::view) return false;
  std::size_t span = term.operand(0).node().size();
  for (const std::size_t k : memory_order(node)) {
    if (node.shape[k] == 1) continue;
    if (node.strides[k] <= 0 || node.shape[k] * node.strides[k] != span) return false;
    span = node.strides[k];
  }
  return span == 1;
}

Term moved_back(Term moved, Term tensor) {
  if (moved.node().step == Step::view) {
    const std::vector<std::int64_t> own = dense_strides(moved.shape());
    Extents shape;
    std::vector<std::int64_t> strides;
    for (const std::size_t k : memory_order(moved.node())) {
      shape.push_back(moved.node().shape[k]);
      strides.push_back(own[k]);
    }
    tensor = view(tensor, shape, strides);
  }
  return reshape(tensor, moved.operand(0).shape());
}

Formula with_replaced(const Formula& formula, std::size_t id, const std::function<Term(Term)>& make) {
  Formula changed{.nodes = {formula.nodes.data(), formula.nodes.data() + id + 1},
                  .results = formula.results,
                  .gradients = formula.gradients,
                  .has_contraction = formula.has_contraction};
  const std::size_t replacement = make({&changed, id}).id;
  const auto renumber = [&, added = changed.nodes.size() - id - 1](std::size_t& k) {
    if (k >= id) k = k == id ? replacement : k + added;
  };
  for (std::size_t k = id + 1; k < formula.nodes.size(); ++k)
    std::ranges::for_each(changed.nodes.emplace_back(formula.nodes[k]).operands, renumber);
  std::ranges::for_each(changed.results, renumber);
  return changed;
}

}  // namespace halfcheck::verify::formula
