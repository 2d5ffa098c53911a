#pragma once

#include <string>
#include <utility>
#include <vector>

#include "verify/operation/operation.hpp"

// Turns a reference and an oracle into an Operation. Each family's source file lists its operations with define().
namespace halfcheck::verify {

namespace detail {

template <class Op, bool Flush>
std::uint32_t expect_all(Batch batch, Rules rules) {
  using Shape = reference::ShapeOf<Op>;
  using Word = typename Shape::Result::Word;
  rules.flush_subnormals = Flush;  // a constant, so that the usual loop does not pay for it
  const reference::UnderRules<Op> expect{reference::PreparedRules(rules)};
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
std::uint32_t expect_batch(const Batch& batch, const Rules& rules, Isa isa) {
  if constexpr (reference::ShapeOf<Op>::input_bits <= 16) {  // too few cases to be worth the build time
    return rules.flush_subnormals ? expect_all<Op, true>(batch, rules) : expect_all<Op, false>(batch, rules);
  } else {
    return rules.flush_subnormals ? vectorised<expect_all<Op, true>>(isa, batch, rules)
                                  : vectorised<expect_all<Op, false>>(isa, batch, rules);
  }
}

template <class Op>
Expectation expect_one(Packed packed, const Rules& rules) {
  return reference::UnderRules<Op>{reference::PreparedRules(rules)}.in_full(packed);
}

}  // namespace detail

template <class Op>
Operation define(const char* family, oracle::Definition definition) {
  return {.name = Op::name(),
          .family = family,
          .signature = reference::ShapeOf<Op>::signature,
          .definition = std::move(definition),
          .expect = &detail::expect_one<Op>,
          .expect_batch = &detail::expect_batch<Op>};
}

void add_conversions(std::vector<Operation>& list);
void add_comparisons(std::vector<Operation>& list);
void add_arithmetic(std::vector<Operation>& list);

}  // namespace halfcheck::verify
