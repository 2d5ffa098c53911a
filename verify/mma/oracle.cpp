#include "verify/mma/oracle.hpp"

#include <algorithm>

namespace halfcheck::verify::mma {
namespace {

using oracle::Exact;

/// A subnormal is not normalised: it has the least exponent of its format.
Term operand(const Model& model, Type type, std::uint64_t bits) {
  const bool is_flushed = model.flushes && type.format.classify(bits) == PatternClass::subnormal;
  Term term{oracle::decode(type, is_flushed ? bits & type.format.sign_mask() : bits)};
  if (term.value.is_finite() && !term.value.is_zero())
    term.exponent = model.normalises ? binade(term.value) : std::max(binade(term.value), type.format.min_exponent());
  return term;
}

/// Nor is a product, whose significand may thus be nearly 4.
Term product(const Model& model, const Term& a, const Term& b) {
  Term term{multiply(a.value, b.value)};
  if (a.exponent && b.exponent) term.exponent = model.normalises ? binade(term.value) : *a.exponent + *b.exponent;
  return term;
}

Exact to_multiple(Exact value, int unit, Rounding rounding) {
  if (value.exponent >= unit) return value;
  value.exponent -= unit;
  value = round_to_whole(value, rounding);
  value.exponent += unit;
  return value;
}

/// Unlike IEEE 754's rounding toward zero, a tensor core's overflows to infinity. Its zero has no sign.
std::uint64_t stored(const Model& model, const Exact& sum, Format format) {
  if (!model.fraction_bits) return round_to_format(sum, format, model.sum);
  const bool overflows = sum.is_finite() && !sum.is_zero() && binade(sum) > format.max_exponent();
  const Format kept{format.exponent_bits, format.fraction_bits - model.cleared_bits};
  const std::uint64_t bits = round_to_format(overflows ? Exact::infinity(sum.negative) : sum, kept, model.sum);
  if (sum.is_nan()) return format.canonical_nan();
  return bits == kept.sign_mask() ? 0 : bits << model.cleared_bits;
}

void add_up(const Model& model, Format format, Block& block) {
  block.exponent = model.least_exponent;
  for (const Term& term : block.terms)
    block.exponent = std::max(block.exponent, term.exponent.value_or(block.exponent));
  for (Term& term : block.terms) {
    term.kept = model.fraction_bits && term.exponent
                    ? to_multiple(term.value, block.exponent - *model.fraction_bits, model.terms)
                    : term.value;
    block.sum = &term == block.terms.data() ? term.kept : add(block.sum, term.kept, model.sum);
  }
  block.result = stored(model, block.sum, format);
}

}  // namespace

std::vector<Block> blocks_of(const Instruction& instruction, const Model& model, const DotProduct& operands) {
  std::vector<Block> blocks(instruction.depth() / model.block);
  const std::uint64_t read = ~std::uint64_t{0} << instruction.unread_bits;
  std::uint64_t c = operands.c;
  std::size_t k = 0;
  for (Block& block : blocks) {
    block.terms.reserve(model.block + 1);
    block.terms.push_back(operand(model, instruction.accumulator, c));
    for (const std::size_t end = k + model.block; k < end; ++k) {
      block.terms.push_back(product(model, operand(model, instruction.operand, operands.a.at(k) & read),
                                    operand(model, instruction.operand, operands.b.at(k) & read)));
    }
    add_up(model, instruction.accumulator.format, block);
    c = block.result;
  }
  return blocks;
}

}  // namespace halfcheck::verify::mma
