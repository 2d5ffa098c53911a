#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "verify/scalar/operation/operation.hpp"

// Turns a reference and an oracle into an Operation. Each family's source file lists its operations with define().
namespace halfcheck::verify {

namespace detail {

/// A sweep of all floats comes in runs of consecutive ones within one step of `Op`. Three cases settle such a run.
/// Returns its largest error, or nothing if the batch is not one.
template <class Op>
std::optional<std::uint32_t> expect_run(const Batch& batch, const reference::UnderRules<Op>& expect) {
  if (!batch.consecutive || batch.count < 2) return std::nullopt;
  const auto* floats = static_cast<const std::uint32_t*>(batch.a);
  const std::uint32_t first = floats[0];
  if ((first & ((1U << Op::step_bits) - 1)) + batch.count > 1U << Op::step_bits) return std::nullopt;

  const auto at_first = expect(first);
  const auto at_second = expect(first + 1);
  using Word = typename reference::ResultOf<Op>::Word;
  auto* results = static_cast<Word*>(batch.results);
  const std::size_t count = batch.count;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) results[i] = static_cast<Word>(at_second.bits);
  results[0] = static_cast<Word>(at_first.bits);
  return std::max({at_first.error, at_second.error, expect(floats[batch.count - 1]).error});
}

/// The usual rules get loops of their own, in which they are constants that cost nothing.
enum class Loop : std::uint8_t { plain, flushing, general };

template <class Op, Loop Kind>
std::uint32_t expect_all(Batch batch, Rules rules) {
  using Shape = reference::ShapeOf<Op>;
  using Word = typename Shape::Result::Word;
  if constexpr (Kind != Loop::general) {
    rules.flush_subnormals = Kind == Loop::flushing;
    rules.via_float = false;
    rules.saturates = rules.saturates && Shape::Result::type.is_small_float();
  }
  const reference::UnderRules<Op> expect{reference::PreparedRules(rules)};
  if constexpr (requires { requires Op::step_bits > 0; }) {
    if (const std::optional<std::uint32_t> error = expect_run<Op>(batch, expect)) return *error;
  }
  Word* results = static_cast<Word*>(batch.results);
  std::uint32_t error = 0;
  for (std::size_t i = 0; i < batch.count; ++i) {
    const auto expected = Shape::load(batch.a, batch.b, batch.c, i, expect);
    results[i] = static_cast<Word>(expected.bits);
    error = reference::greater(error, expected.error);
  }
  return error;
}

template <class Op>
std::uint32_t expect_batch(const Batch& batch, const Rules& rules, [[maybe_unused]] Isa isa) {
  // Only a domain that the host can sweep whole is worth the build time of two such loops, and a small one of none.
  constexpr Signature signature = reference::ShapeOf<Op>::signature;
  constexpr bool is_small = signature.result.is_small_float();
  const bool is_usual = !rules.via_float && (is_small || !rules.saturates);
  if constexpr (signature.input_bits() == 32 && !is_small) {
    if (is_usual && rules.flush_subnormals) return vectorised<expect_all<Op, Loop::flushing>>(isa, batch, rules);
  }
  if constexpr (is_small ? signature.operands[0] == F32::type : signature.input_bits() > 16) {
    if (is_usual && !rules.flush_subnormals) return vectorised<expect_all<Op, Loop::plain>>(isa, batch, rules);
  }
  return expect_all<Op, Loop::general>(batch, rules);
}

template <class Op>
Expectation expect_one(Packed packed, const Rules& rules) {
  return reference::UnderRules<Op>{reference::PreparedRules(rules)}.in_full(packed);
}

}  // namespace detail

template <class Op>
Operation define(OperationKind kind, const oracle::Definition& definition) {
  return {.name = Op::name(),
          .kind = kind,
          .signature = reference::ShapeOf<Op>::signature,
          .definition = definition,
          .expect = &detail::expect_one<Op>,
          .expect_batch = &detail::expect_batch<Op>};
}

void add_conversions(std::vector<Operation>& list);
void add_comparisons(std::vector<Operation>& list);
void add_arithmetic(std::vector<Operation>& list);
void add_fused_arithmetic(std::vector<Operation>& list);
void add_tabulated(std::vector<Operation>& list);

}  // namespace halfcheck::verify
