#include <fmt/format.h>

#include <set>

#include "verify/system/errors.hpp"
#include "verify/tensor/formula/layers/products.hpp"
#include "verify/tensor/formula/rearrange.hpp"

namespace halfcheck::verify::formula {
namespace {

/// The sum of each block of a contraction's terms, along a new last axis.
Term in_blocks(Term product, std::size_t block) {
  const auto cut = [&](Term operand) {
    Extents shape = operand.shape();
    const std::size_t blocks = (shape.back() + block - 1) / block;
    const Term whole = padded(operand, blocks * block);
    shape.back() = blocks;
    shape.push_back(block);
    return transposed(reshape(whole, shape), shape.size() - 3, shape.size() - 2);
  };
  const Term parts = contract(cut(product.operand(0)), cut(product.operand(1)));
  const std::size_t rank = parts.shape().size();
  return transposed(transposed(parts, rank - 3, rank - 2), rank - 2, rank - 1);
}

void add_faults(Term product) {
  const std::string name = product.node().label.empty() ? "the product" : product.node().label;
  const std::size_t length = product.operand(0).shape().back();
  Fault tail{fmt::format("dropping the terms of {} that fill no whole block", name), product.id};
  for (std::size_t block = 4; block <= 256; block *= 2) {
    if (length % block == 0) continue;
    tail.forms.emplace_back([=](Term right, Type /*narrow*/) {
      if (length < block) return broadcast(constant(right, 0), right.shape());
      const auto kept = [&](Term term) { return slice(term, term.shape().size() - 1, 0, length / block * block); };
      return contract(kept(right.operand(0)), kept(right.operand(1)));
    });
  }

  Fault accumulator{fmt::format("an accumulator of {} that is held in", name), product.id, true};
  for (const std::size_t block : {16, 8, 1, 32, 64, 128, 256, 4}) {
    accumulator.forms.emplace_back(
        [=](Term right, Type narrow) { return reshape(rounded_sum(in_blocks(right, block), narrow), right.shape()); });
  }

  // cuBLAS may also give each part of the sum such an accumulator, and add the parts in one more.
  for (std::size_t part = 8; part < length; part *= 2) {
    accumulator.forms.emplace_back([=](Term right, Type narrow) {
      const std::size_t parts = (length + part - 1) / part;
      const std::size_t blocks = (part + 15) / 16;
      const std::size_t results = right.node().size();
      const Term terms = reshape(padded(in_blocks(right, part / blocks), parts * blocks), {results, parts, blocks});
      return reshape(rounded_sum(reshape(rounded_sum(terms, narrow), {results, parts}), narrow), right.shape());
    });
  }

  // A library splits the sum evenly, or into whole tiles.
  Fault partial{fmt::format("partial sums of {} that are stored in", name), product.id, true};
  std::vector<std::size_t> blocks;
  for (std::size_t parts = 2; parts <= 16; ++parts) {
    for (const std::size_t tile : {1, 64}) blocks.push_back(((length + parts - 1) / parts + tile - 1) / tile * tile);
  }
  for (std::size_t block = 16; block < length; block *= 2) blocks.push_back(block);
  for (const std::size_t block : std::set(blocks.begin(), blocks.end())) {
    partial.forms.emplace_back([=](Term right, Type narrow) {
      return reshape(apply(Step::sum, {cast(in_blocks(right, block), narrow, Rounds::surely)}), right.shape());
    });
  }
  product.formula->faults.insert(product.formula->faults.end(), {tail, accumulator, partial});
}

/// `term` again, if it only rearranges a contraction, whose sum may then begin with `start`.
std::optional<Term> begun_with(Term term, const std::function<Term()>& start) {
  Formula& formula = *term.formula;
  Node node = term.node();
  if (node.step == Step::contract && node.operands.size() == 2) {
    node.operands.push_back(start().id);
  } else if (node.step == Step::reshape || only_reorders(term)) {
    const std::optional<Term> inner = begun_with(term.operand(0), [&] { return moved_back(term, start()); });
    if (!inner) return std::nullopt;
    node.operands = {inner->id};
  } else {
    return std::nullopt;
  }
  const std::size_t id = formula.nodes.size();
  formula.nodes.push_back(node);
  for (Fault& fault : formula.faults) fault.node = fault.node == term.id ? id : fault.node;
  if (formula.derivatives.contains(term.id)) formula.derivatives[id] = formula.derivatives[term.id];
  return Term{&formula, id};
}

}  // namespace

Term matmul_of(Term a, Term b) {
  Extents shape = a.shape();
  const Extents other = b.shape();
  if (shape.size() < 2 || other.size() < 2 || shape.back() != other[other.size() - 2])
    throw UsageError(fmt::format("the shapes {} and {} make no matrix product", shape_text(shape), shape_text(other)));
  // One matrix for all batches is one product, and so its gradient is one sum.
  const bool is_shared = other.size() == 2;
  const Term product =
      contract(is_shared ? reshape(a, {a.node().size() / shape.back(), shape.back()}) : a, transposed(b));
  add_faults(product);
  product.formula->derivatives[product.id] = [](Term y, Term g, const Pass& pass) {
    pass(y.operand(0), matmul_of(g, y.operand(1)));
    pass(y.operand(1), matmul_of(transposed(g), y.operand(0)));
  };
  shape.back() = other.back();
  return is_shared ? reshape(product, shape) : product;
}

Term with_shared_sums(Step sum, Term a, Term b) {
  const auto beside = [shape = common_shape({a.shape(), b.shape()})](Term term, Term other) {
    if (term.shape() != shape) return term;
    return begun_with(term, [&] { return broadcast(other, shape); }).value_or(term);
  };
  return apply(sum, {beside(a, b), beside(b, a)});
}

}  // namespace halfcheck::verify::formula
