#include "verify/tensor/formula/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "verify/system/errors.hpp"

namespace halfcheck::verify::formula {
namespace {

Term add_node(Formula& formula, Node node) {
  // Attention's scores are far larger than its tensors, and are computed in slabs.
  formula.has_contraction = formula.has_contraction || node.step == Step::contract;
  require_size(node.shape, formula.has_contraction && !node.operands.empty() ? 40 : 31);
  const auto all_are = [&](bool Node::* trait, std::size_t first, std::size_t end) {
    return std::all_of(node.operands.begin() + static_cast<std::ptrdiff_t>(first),
                       node.operands.begin() + static_cast<std::ptrdiff_t>(end),
                       [&](std::size_t id) { return formula.nodes[id].*trait; });
  };
  if (const std::size_t count = node.operands.size(); count != 0) {
    const Step step = node.step;
    const bool keeps_whole = (!is_arithmetic(step) && step != Step::above) || step == Step::sum ||
                             step == Step::running_sum || (step >= Step::add && step <= Step::scale);
    node.is_constant = all_are(&Node::is_constant, 0, count);
    const bool is_square = step == Step::multiply && node.operands[0] == node.operands[1];
    const bool keeps_sign = step <= Step::add || (step >= Step::multiply && step <= Step::rsqrt) ||
                            step == Step::maximum || step == Step::reshape || step == Step::cast;
    node.is_never_negative = is_square || step == Step::abs || step == Step::exp ||
                             (keeps_sign && all_are(&Node::is_never_negative, 0, count));
    node.is_whole =
        step == Step::less || step == Step::equal ||
        (keeps_whole && step != Step::cast && all_are(&Node::is_whole, step == Step::select ? 1 : 0, count));
  }
  node.label = formula.label;
  formula.nodes.push_back(std::move(node));
  return {&formula, formula.nodes.size() - 1};
}

}  // namespace

void require_size(const Extents& shape, int bits) {
  double elements = 1;
  for (const std::size_t extent : shape) elements *= static_cast<double>(extent);
  if (elements == 0) throw UsageError(fmt::format("a tensor of the shape {} has no elements", shape_text(shape)));
  if (elements >= std::ldexp(1, bits))
    throw UsageError(
        fmt::format("a tensor of the shape {} is past the limit of 2^{} - 1 elements", shape_text(shape), bits));
}

Extents common_shape(const std::vector<Extents>& shapes) {
  Extents common;
  for (const Extents& shape : shapes) {
    const Extents before = common;
    if (shape.size() > common.size()) common.insert(common.begin(), shape.size() - common.size(), 1);
    for (std::size_t k = 0; k < shape.size(); ++k) {
      std::size_t& extent = common[common.size() - shape.size() + k];
      if (extent != shape[k] && extent != 1 && shape[k] != 1)
        throw UsageError(fmt::format("the shapes {} and {} do not broadcast", shape_text(before), shape_text(shape)));
      extent = std::max(extent, shape[k]);
    }
  }
  return common;
}

Term broadcast(Term source, const Extents& shape) {
  const TensorSpec own({}, source.shape());
  std::vector<std::int64_t> strides(shape.size());
  for (std::size_t k = 0; k < own.shape.size(); ++k) {
    if (own.shape[k] != 1) strides[shape.size() - own.shape.size() + k] = static_cast<std::int64_t>(own.strides[k]);
  }
  return view(source, shape, strides);
}

Term slice(Term source, std::size_t axis, std::size_t first, std::size_t count, std::int64_t step) {
  TensorSpec spec({}, source.shape());
  std::vector<std::int64_t> strides(spec.strides.begin(), spec.strides.end());
  strides.at(axis) *= step;
  spec.shape[axis] = count;
  return view(source, spec.shape, strides, first * spec.strides[axis]);
}

Term counting(Formula& formula, const Extents& shape, std::size_t step) {
  require_size(shape);
  std::vector<double> values(TensorSpec({}, shape).size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i * step);
  return table(formula, shape, std::move(values));
}

Term argument(Formula& formula, std::size_t position, const TensorSpec& spec) {
  return add_node(formula, {.step = Step::argument,
                            .shape = spec.shape,
                            .number = position,
                            .type = spec.type,
                            .is_whole = !spec.type.is_floating()});
}

Term table(Formula& formula, Extents shape, std::vector<double> values) {
  if (values.size() != TensorSpec({}, shape).size())
    throw UsageError("a table does not have the elements of its shape");
  const bool is_whole =
      std::ranges::all_of(values, [](double value) { return std::abs(value) <= 0x1p31 && value == std::floor(value); });
  const bool is_never_negative = std::ranges::all_of(values, [](double value) { return value >= 0; });
  return add_node(formula, {.shape = std::move(shape),
                            .values = std::move(values),
                            .is_whole = is_whole,
                            .is_constant = true,
                            .is_never_negative = is_never_negative});
}

Term reshape(Term source, Extents shape) {
  if (TensorSpec({}, shape).size() != source.node().size())
    throw UsageError(fmt::format("the shape {} cannot become {}", shape_text(source.shape()), shape_text(shape)));
  return shape == source.shape() ? source : add_node(*source.formula, {Step::reshape, std::move(shape), {source.id}});
}

Term view(Term source, Extents shape, std::vector<std::int64_t> strides, std::size_t offset) {
  const TensorSpec dense({}, shape);
  bool is_dense = dense.size() == source.node().size();
  auto least = static_cast<std::int64_t>(offset);
  std::int64_t most = least;
  for (std::size_t k = 0; k < shape.size() && dense.size() != 0; ++k) {
    is_dense = is_dense && (shape[k] == 1 || std::cmp_equal(strides.at(k), dense.strides[k]));
    (strides.at(k) < 0 ? least : most) += strides[k] * static_cast<std::int64_t>(shape[k] - 1);
  }
  if (dense.size() != 0 && (least < 0 || std::cmp_greater_equal(most, source.node().size())))
    throw UsageError("a view reaches outside its tensor");
  if (is_dense) return reshape(source, std::move(shape));
  return add_node(*source.formula, {Step::view, std::move(shape), {source.id}, offset, std::move(strides)});
}

Term take(Term source, Term positions) {
  if (!positions.node().is_whole) throw UsageError("an index is not an integer");
  return add_node(*source.formula, {Step::take, positions.shape(), {source.id, positions.id}});
}

Term scatter(Term values, Term positions, Extents shape) {
  return add_node(*values.formula, {Step::scatter, std::move(shape), {values.id, positions.id}});
}

Term concatenate(const std::vector<Term>& parts, std::size_t axis) {
  Node node{.step = Step::concatenate, .shape = parts.at(0).shape(), .number = axis};
  node.shape.at(axis) = 0;
  for (const Term& part : parts) {
    Extents joined = part.shape();
    const std::size_t extent = std::exchange(joined.at(axis), node.shape[axis]);
    if (joined != node.shape)
      throw UsageError(fmt::format("the shapes {} and {} cannot be joined along axis {}", shape_text(parts[0].shape()),
                                   shape_text(part.shape()), axis));
    node.shape[axis] += extent;
    node.operands.push_back(part.id);
  }
  return add_node(*parts[0].formula, std::move(node));
}

Term cast(Term operand, Type type, Rounds rounds) {
  if (type.format.is_positive) throw UsageError("a formula has no cast to e8m0");
  if (type.is_small_float()) rounds = Rounds::surely;
  return add_node(
      *operand.formula,
      {.step = Step::cast, .shape = operand.shape(), .operands = {operand.id}, .type = type, .rounds = rounds});
}

Term contract(Term a, Term b) {
  const auto batches_of = [](const Extents& shape) { return Extents(shape.begin(), shape.end() - 2); };
  Node node{Step::contract, common_shape({batches_of(a.shape()), batches_of(b.shape())})};
  const Extents batches = node.shape;
  for (const Term operand : {a, b}) {
    Extents shape = operand.shape();
    node.shape.push_back(shape[shape.size() - 2]);
    shape.erase(shape.begin(), shape.end() - 2);
    shape.insert(shape.begin(), batches.begin(), batches.end());
    node.operands.push_back(broadcast(operand, shape).id);
  }
  return add_node(*a.formula, std::move(node));
}

Term rounded_sum(Term terms, Type type) {
  Node node{.step = Step::sum, .shape = terms.shape(), .operands = {terms.id}, .type = type, .rounds = Rounds::surely};
  node.shape.back() = 1;
  return add_node(*terms.formula, std::move(node));
}

Term index_into(Term operand, std::size_t extent) {
  return add_node(*operand.formula, {Step::index, operand.shape(), {operand.id}, extent});
}

Term apply(Step step, std::vector<Term> operands) {
  if (step == Step::multiply && std::ranges::any_of(operands, [](Term term) { return term.node().is_constant; }))
    step = Step::scale;
  std::vector<Extents> shapes(operands.size());
  std::ranges::transform(operands, shapes.begin(), &Term::shape);
  Node node{step, common_shape(shapes)};
  if (is_reduction(step) && node.shape.empty()) node.shape = {1};
  for (const Term& operand : operands) node.operands.push_back(broadcast(operand, node.shape).id);
  if (is_reduction(step) && step != Step::running_sum) node.shape.back() = 1;
  return add_node(*operands.at(0).formula, std::move(node));
}

void add_small_casts(Formula& formula, const std::vector<Type>& result_types, bool saturates) {
  for (std::size_t k = 0; k < formula.results.size(); ++k) {
    if (result_types.at(k).is_small_float())
      formula.results[k] = cast({&formula, formula.results[k]}, result_types[k]).id;
  }
  for (Node& node : formula.nodes) node.saturates = saturates;
}

double products_in(const Formula& formula) {
  double products = 0;
  for (const Node& node : formula.nodes) {
    if (node.step == Step::contract && node.operands.size() == 2)
      products += static_cast<double>(node.size()) * static_cast<double>(formula.nodes[node.operands[0]].shape.back());
  }
  return products;
}

std::vector<bool> needed_for(const Formula& formula, std::size_t result) {
  std::vector<bool> needed(result + 1);
  needed[result] = true;
  for (std::size_t id = result + 1; id-- > 0;) {
    for (const std::size_t operand : formula.nodes[id].operands) needed[operand] = needed[operand] || needed[id];
  }
  return needed;
}

std::size_t source_of(const Node& view, std::size_t index) {
  std::size_t offset = view.number;
  for (std::size_t k = view.shape.size(); k-- > 0; index /= view.shape[k])
    offset += index % view.shape[k] * view.strides[k];
  return offset;
}

std::size_t extent_indexed_by(const Formula& formula, std::size_t position) {
  std::size_t least = 0;
  for (const Node& node : formula.nodes) {
    if (node.step != Step::index) continue;
    const Node* source = &formula.nodes[node.operands[0]];
    while (source->step == Step::view || source->step == Step::reshape || source->step == Step::detach)
      source = &formula.nodes[source->operands[0]];
    if (source->step == Step::argument && source->number == position)
      least = least == 0 ? node.number : std::min(least, node.number);
  }
  return least;
}

}  // namespace halfcheck::verify::formula
