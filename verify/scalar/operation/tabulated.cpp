// Operations whose reference only rounds a value: an entry of the oracle's table, a remainder, a power, or what a
// user's definition gives.
#include "verify/scalar/reference/tabulated.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <memory>
#include <mutex>

#include "verify/scalar/operation/define.hpp"
#include "verify/scalar/oracle/power.hpp"
#include "verify/scalar/oracle/table.hpp"
#include "verify/scalar/reference/conversion.hpp"
#include "verify/scalar/reference/remainder.hpp"
#include "verify/system/parallel.hpp"

namespace halfcheck::verify {
namespace {

using ValueAt = std::function<double(Packed)>;

template <class From, class To>
Expectation look_up(const ValueAt& value_at, std::size_t arity, Packed packed, const reference::PreparedRules& rules) {
  Packed input = 0;
  for (std::size_t shift = 0; shift < 16 * arity; shift += 16) {
    input |= Packed{reference::flush_if<From>(rules.flush_subnormals, static_cast<std::uint16_t>(packed >> shift))}
             << shift;
  }
  const double value = value_at(input);
  const auto kept = reference::narrow<F64, To>(rules.thresholds, std::bit_cast<std::uint64_t>(value));
  const std::uint32_t bits =
      reference::saturate_if<To>(rules.saturates, reference::flush_if<To>(rules.flush_subnormals, kept.bits));
  return {.bits = bits, .error = bits == kept.bits ? kept.error : 0, .unrounded = value};
}

template <class From, class To = From>
// NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved, in an initialiser that the check cannot read
Operation from_values(std::string name, OperationKind kind, std::size_t arity, const ValueAt& value_at) {
  const auto expect = [value_at, arity](Packed packed, const Rules& rules) {
    return look_up<From, To>(value_at, arity, packed, reference::PreparedRules(rules));
  };
  const auto expect_batch = [expect, arity](const Batch& batch, const Rules& rules, Isa /*isa*/) {
    std::uint32_t error = 0;
    for (std::size_t i = 0; i < batch.count; ++i) {
      const Packed a = load_bits(From::type, batch.a, i);
      const Expectation expected = expect(arity == 1 ? a : (a << 16) | load_bits(From::type, batch.b, i), rules);
      store_bits(To::type, batch.results, i, expected.bits);
      error = std::max(error, expected.error);
    }
    return error;
  };
  Operation operation{.name = std::move(name),
                      .kind = kind,
                      .signature = arity == 1 ? Shape<To(From)>::signature : Shape<To(From, From)>::signature,
                      .definition = oracle::rounded(value_at),
                      .expect = expect,
                      .expect_batch = expect_batch};
  if (arity != 1) return operation;
  operation.prepare = [value_at, once = std::make_shared<std::once_flag>()](int threads) {
    std::call_once(*once, [&] {
      parallel_for(threads, 256, [&](std::uint64_t high) {
        for (std::uint64_t low = 0; low < 256; ++low) value_at((high << 8) | low);
      });
    });
  };
  return operation;
}

template <class From, class To = From>
Operation tabulate(Unary function, OperationKind kind) {
  const auto table = std::make_shared<const oracle::Table>(function, From::type);
  return from_values<From, To>(reference::tabulated_name(function, From::type, To::type), kind, 1,
                               [table](Packed input) { return table->at(static_cast<std::uint16_t>(input)); });
}

/// The C library's double is within a unit or two. So its leading 40 bits are right, unless it lies next to a change in
/// them; then the oracle is asked.
double fast_power(Type type, Packed input) {
  constexpr std::uint64_t last = std::uint64_t{1} << (53 - oracle::Table::kept_bits);
  const double x = to_double(type, input >> 16);
  const double y = to_double(type, input & 0xffff);
  const double value = std::pow(x, y);
  const double size = std::abs(value);
  if (!std::isfinite(x) || !std::isfinite(y) || x == 0 || y == 0 || std::abs(x) == 1 || std::isnan(value)) return value;
  if (size > 0x1p201 || size < 0x1p-201) return std::copysign(size > 1 ? 0x1p500 : 0x1p-500, value);
  if (x > 0 && std::abs(y) < 0x1p-50) return (x > 1) == (y > 0) ? 1 + 0x1p-40 : 1 - 0x1p-41;
  const auto bits = std::bit_cast<std::uint64_t>(value);
  if ((bits + 8) % last <= 16 || size >= 0x1p200 || size < 0x1p-200)
    return oracle::power(type, input >> 16, input & 0xffff);
  return std::bit_cast<double>(bits / last * last + last / 2);
}

template <class F>
void add_remainders_and_power(std::vector<Operation>& list) {
  const auto add = [&](const char* name, OperationKind kind, const ValueAt& fast,
                       const oracle::Definition& definition) {
    list.push_back(from_values<F>(name_of(F::type) + "_" + name, kind, 2, fast));
    list.back().definition = definition;
  };
  using enum Remainder;
  for (const auto& [name, kind] : {std::pair{"remainder", nearest}, {"fmod", truncated}, {"floor_mod", floored}}) {
    add(
        name, OperationKind::arithmetic,
        [which = kind](Packed input) { return reference::remainder(which, F::format, input >> 16, input & 0xffff); },
        oracle::remainder(kind));
  }
  add(
      "pow", OperationKind::math_function, [](Packed input) { return fast_power(F::type, input); },
      oracle::rounded([](Packed input) { return oracle::power(F::type, input >> 16, input & 0xffff); }));
}

OperationKind kind_of(Unary function) {
  if (function <= Unary::abs) return OperationKind::arithmetic;
  return function <= Unary::round ? OperationKind::round_to_whole : OperationKind::math_function;
}

}  // namespace

Operation operation_of_values(const std::string& name, Type type, std::size_t arity,
                              const std::function<double(Packed)>& value_at) {
  ValueAt kept = value_at;
  if (arity == 1) {
    // The complement of each value's bits, so that zero means "not yet". A NaN with all bits set is just not kept.
    kept = [value_at, entries = std::make_shared<std::vector<std::atomic<std::uint64_t>>>(1 << 16)](Packed input) {
      std::atomic<std::uint64_t>& entry = (*entries)[input];
      if (entry == 0) entry = ~std::bit_cast<std::uint64_t>(value_at(input));
      return std::bit_cast<double>(~entry.load());
    };
  }
  Operation operation;
  for_each_format<16>([&]<class F>(F) {
    if (type == F::type) operation = from_values<F>(name, OperationKind::own, arity, kept);
  });
  return operation;
}

void add_tabulated(std::vector<Operation>& list) {
  for (std::size_t i = 0; i < unary_names.size(); ++i) {
    const auto function = static_cast<Unary>(i);
    for_each_format<16>([&]<class F>(F) { list.push_back(tabulate<F>(function, kind_of(function))); });
  }
  for_each_format<16>([&]<class F>(F) { add_remainders_and_power<F>(list); });
  for_each_format<16>([&]<class From>(From) {
    for_each_format<16>([&]<class To>(To) {
      if constexpr (From::type != To::type)
        list.push_back(tabulate<From, To>(Unary::identity, OperationKind::narrowing));
    });
  });
}

}  // namespace halfcheck::verify
