#include "verify/engine/short_plan.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "verify/domain/boundaries.hpp"

namespace halfcheck::verify {
namespace {

constexpr std::uint64_t widest_vector = 64;
constexpr std::uint64_t largest_spread = 65536;
constexpr std::size_t specials = 12;
/// They are few, since a tracing framework compiles for each.
constexpr auto odd_lengths = std::to_array<std::uint64_t>({7, 1, 15, 3, 31, 5, 63, 9, 33, 17});

/// Neighbours in the list make telling pairs.
std::array<std::uint64_t, specials> special_values(Type type) {
  const std::uint64_t top = type.top_bit();
  if (!type.is_floating())
    return {1, type.mask(), 0, top, top - 1, top + 1, 3, top / 2, top / 2 + 1, 2, 100, top | 100};
  const Format format = type.format;
  return {3,
          top | format.min_normal(),
          format.one() | format.min_normal() / 2,
          format.canonical_nan(),
          top,
          0,
          top | format.infinity(),
          format.infinity(),
          format.max_finite(),
          top | format.one(),
          top | 1,
          top | format.max_finite()};
}

/// Up to `count` combinations of special values. Each run of twelve has every value in every place.
std::vector<Packed> special_inputs(const Signature& signature, std::size_t count) {
  std::size_t combinations = 1;
  for (std::size_t k = 0; k < signature.arity; ++k) combinations *= specials;
  std::vector<Packed> inputs(std::min(count, combinations));
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    const std::array<std::size_t, max_operands> offsets{0, 1 + n / specials, 2 + n / (specials * specials)};
    for (std::size_t k = 0; k < signature.arity; ++k) {
      inputs[n] |= special_values(signature.operands.at(k)).at((n + offsets.at(k)) % specials) << signature.shift(k);
    }
  }
  return inputs;
}

/// The first index below `size` whose input is not below `input`, or else the last.
std::uint64_t index_near(const Domain& domain, std::uint64_t size, Packed input) {
  if (domain.is_dense()) return std::min(input, size - 1);
  const auto indices = std::views::iota(std::uint64_t{0}, size);
  return *std::ranges::partition_point(indices.begin(), std::ranges::prev(indices.end()),
                                       [&](std::uint64_t index) { return domain.at(index) < input; });
}

void sort_without_repeats(std::vector<std::uint64_t>& numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
}

/// The indices of `inputs` and of a sample, a multiple of the widest vector in number.
std::vector<std::uint64_t> spread_indices(const Signature& signature, const Domain& domain, std::uint64_t size,
                                          std::vector<Packed> inputs, std::size_t wanted) {
  const std::size_t given = inputs.size();
  inputs.resize(wanted);
  draw_sample(signature, 0, std::span(inputs).subspan(given));
  for (Packed& input : inputs) input = index_near(domain, size, input);
  sort_without_repeats(inputs);
  for (Draws draws(0); inputs.size() % widest_vector != 0;) {
    const std::uint64_t index = draws.below(size);
    const auto place = std::ranges::lower_bound(inputs, index);
    if (place == inputs.end() || *place != index) inputs.insert(place, index);
  }
  return inputs;
}

}  // namespace

ShortPlan plan_short_batches(const Signature& signature, const Domain& domain, std::size_t calls) {
  // The few inputs beyond were in the tail of the sweep's own last batch.
  ShortPlan plan{domain, domain.size() / widest_vector * widest_vector, {}, {}};
  if (plan.size == 0 || calls == 0) return plan;
  const std::vector<Packed> special = special_inputs(signature, calls / 2);
  if (plan.size > largest_spread) {
    const std::size_t wanted = std::clamp<std::size_t>(8 * calls, 1024, largest_spread);
    plan.indices = spread_indices(signature, domain, plan.size, special, wanted);
    plan.size = plan.indices.size();
    std::vector<Packed> inputs(plan.size);
    std::ranges::transform(plan.indices, inputs.begin(), [&](std::uint64_t index) { return domain.at(index); });
    plan.spread = Domain::of(signature, std::move(inputs), {.name = "spread"}, Coverage::sampled);
  }

  const auto add = [&](std::uint64_t last, std::uint64_t length) {
    plan.batches.push_back({length <= last + 1 ? last + 1 - length : last, last + 1});
  };
  const auto odd_length = [&] { return odd_lengths.at(plan.batches.size() % odd_lengths.size()); };
  Draws draws(0);
  const auto in_stratum = [&](std::uint64_t n, std::uint64_t strata) {
    const Range stratum{n * plan.size / strata, (n + 1) * plan.size / strata};
    return stratum.first + draws.below(std::max<std::uint64_t>(stratum.size(), 1));
  };
  for (const Packed input : special) add(index_near(plan.spread, plan.size, input), odd_length());
  const std::uint64_t others = calls >= plan.size ? plan.size : calls - special.size();
  for (std::uint64_t n = 0; n < others; ++n) add(in_stratum(n, others), odd_length());

  // Each remainder may have code of its own.
  for (std::size_t round = 0; round <= calls / 1024; ++round) {
    for (std::uint64_t length = 2; length <= std::min<std::uint64_t>(widest_vector, calls / 8); ++length) {
      add(length - 1 + draws.below(plan.size - length + 1), length);
    }
  }
  // So may the tail of a large array. The longest two end near 1 and -1 if the spread is of all halves.
  for (std::uint64_t n = 0; n < calls / 32; ++n) add(in_stratum(n, calls / 32), n % 2 == 0 ? 255 : 1023);
  for (const std::uint64_t part : {15, 47}) {
    const std::uint64_t length = (plan.size * part / 64 - 1) | 1;
    add(length - 1, length);
  }
  return plan;
}

}  // namespace halfcheck::verify
