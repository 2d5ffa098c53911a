// Operations on one 16-bit float. Their reference only rounds an entry of the oracle's table.
#include "verify/reference/tabulated.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <mutex>

#include "verify/engine/parallel.hpp"
#include "verify/operation/define.hpp"
#include "verify/reference/conversion.hpp"

namespace halfcheck::verify {
namespace {

template <class From, class To>
Expectation look_up(const oracle::Table& table, Packed packed, const reference::PreparedRules& rules) {
  const std::uint32_t operand = reference::flush_if<From>(rules.flush_subnormals, static_cast<std::uint16_t>(packed));
  const double value = table.at(static_cast<std::uint16_t>(operand));
  const auto kept = reference::narrow<F64, To>(rules.thresholds, std::bit_cast<std::uint64_t>(value));
  const std::uint32_t bits = reference::flush_if<To>(rules.flush_subnormals, kept.bits);
  return {.bits = bits, .error = bits == kept.bits ? kept.error : 0, .unrounded = value};
}

template <class From, class To = From>
Operation tabulate(Unary function, const char* family) {
  const auto table = std::make_shared<const oracle::Table>(function, From::type);
  const auto expect = [table](Packed packed, const Rules& rules) {
    return look_up<From, To>(*table, packed, reference::PreparedRules(rules));
  };
  const auto expect_batch = [expect](const Batch& batch, const Rules& rules, Isa /*isa*/) {
    std::uint32_t error = 0;
    for (std::size_t i = 0; i < batch.count; ++i) {
      const Expectation expected = expect(load_bits(From::type, batch.a, i), rules);
      store_bits(To::type, batch.results, i, expected.bits);
      error = std::max(error, expected.error);
    }
    return error;
  };
  const auto prepare = [table, once = std::make_shared<std::once_flag>()](int threads) {
    std::call_once(*once, [&] {
      parallel_for(threads, 256, [&](std::uint64_t high) {
        for (std::uint64_t low = 0; low < 256; ++low) table->at(static_cast<std::uint16_t>((high << 8) | low));
      });
    });
  };
  return {.name = reference::tabulated_name(function, From::type, To::type),
          .family = family,
          .signature = Shape<To(From)>::signature,
          .definition = oracle::tabulated(table),
          .expect = expect,
          .expect_batch = expect_batch,
          .prepare = prepare};
}

const char* family_of(Unary function) {
  if (function <= Unary::abs) return "arithmetic";
  return function <= Unary::rint ? "round to whole" : "math functions";
}

}  // namespace

void add_tabulated(std::vector<Operation>& list) {
  for (std::size_t i = 0; i < unary_names.size(); ++i) {
    const auto function = static_cast<Unary>(i);
    list.push_back(tabulate<F16>(function, family_of(function)));
    list.push_back(tabulate<BF16>(function, family_of(function)));
  }
  list.push_back(tabulate<F16, BF16>(Unary::identity, "narrowing"));
  list.push_back(tabulate<BF16, F16>(Unary::identity, "narrowing"));
}

}  // namespace halfcheck::verify
