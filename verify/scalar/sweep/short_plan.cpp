#include "verify/scalar/sweep/short_plan.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "verify/scalar/domain/boundaries.hpp"
#include "verify/scalar/subject/subject.hpp"

namespace halfcheck::verify {
namespace {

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

/// Cuts a plan's spread into batches.
class Cutter {
 public:
  Cutter(const ShortPlan& plan, std::size_t calls) : plan_(&plan), size_(plan.size()), calls_(calls) {}

  std::vector<Range> cut(const std::vector<Packed>& special) && {
    for (const Packed input : special) {
      const std::uint64_t last = index_near(plan_->spread, size_, input);
      add(last, next_odd_length());
      if (!is_thorough()) continue;
      add(last, 2 * widest_vector - 1);
      add(last, large_array + widest_vector - 1);
    }
    const std::uint64_t others = calls_ >= size_ ? size_ : calls_ - special.size();
    for (std::uint64_t n = 0; n < others; ++n) {
      const std::uint64_t last = in_stratum(n, others);
      const std::uint64_t length = next_odd_length();
      add(last, length);
      if (is_thorough()) add(last, widest_vector + length);
    }
    add_remainders();
    add_large_arrays();
    return std::move(batches_);
  }

 private:
  /// An array too small for a whole vector may take a third path, so an input must also end one that has some.
  bool is_thorough() const { return calls_ >= Subject::fewer_short_batches; }

  void add(std::uint64_t last, std::uint64_t length) { batches_.push_back(ending_with(last, length, size_)); }
  std::uint64_t next_odd_length() { return odd_lengths.at(turn_++ % odd_lengths.size()); }
  std::uint64_t in_stratum(std::uint64_t n, std::uint64_t strata) {
    const Range stratum{n * size_ / strata, (n + 1) * size_ / strata};
    return stratum.first + draws_.below(std::max<std::uint64_t>(stratum.size(), 1));
  }

  /// Each remainder may have code of its own.
  void add_remainders() {
    for (std::size_t round = 0; round <= calls_ / 1024; ++round) {
      for (std::uint64_t length = 2; length <= std::min<std::uint64_t>(widest_vector, calls_ / 8); ++length) {
        add(draws_.below(size_), length);
      }
    }
    if (!is_thorough()) return;
    for (std::uint64_t remainder = 1; remainder < widest_vector; ++remainder) {
      for (const std::uint64_t end : plan_->telling_ends()) add(end - 1, large_array + remainder);
      add(draws_.below(size_), large_array + remainder);
    }
  }

  void add_large_arrays() {
    for (std::uint64_t n = 0; n < calls_ / 32; ++n) add(in_stratum(n, calls_ / 32), n % 2 == 0 ? 255 : 1023);
    for (const std::uint64_t end : plan_->telling_ends()) add(end - 1, end);
  }

  const ShortPlan* plan_;
  std::uint64_t size_;
  std::size_t calls_;
  std::size_t turn_ = 0;
  Draws draws_{0};
  std::vector<Range> batches_;
};

}  // namespace

std::array<std::uint64_t, 2> ShortPlan::telling_ends() const {
  const auto odd_below = [](std::uint64_t end) { return (std::max<std::uint64_t>(end, 1) - 1) | 1; };
  return {odd_below(size() * 15 / 64), odd_below(size() * 47 / 64)};
}

ShortPlan plan_short_batches(const Signature& signature, const Domain& domain, std::size_t calls) {
  ShortPlan plan{domain, {}, {}};
  if (plan.size() == 0 || calls == 0) return plan;
  const std::vector<Packed> special = special_inputs(signature, calls / 2);
  if (plan.size() > largest_spread) {
    const std::size_t wanted = std::clamp<std::size_t>(8 * calls, 1024, largest_spread);
    plan.indices = spread_indices(signature, domain, plan.size(), special, wanted);
    std::vector<Packed> inputs(plan.indices.size());
    std::ranges::transform(plan.indices, inputs.begin(), [&](std::uint64_t index) { return domain.at(index); });
    plan.spread = Domain::of(signature, std::move(inputs), {.name = "spread"}, Coverage::sampled);
  }

  plan.batches = Cutter(plan, calls).cut(special);
  return plan;
}

}  // namespace halfcheck::verify
