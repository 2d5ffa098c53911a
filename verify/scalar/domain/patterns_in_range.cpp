#include "verify/scalar/domain/patterns_in_range.hpp"

#include "verify/numbers/value.hpp"

namespace halfcheck::verify {

PatternsInRange::PatternsInRange(Type type, const OperandRange& range) {
  const std::uint64_t size =
      type.is_floating() ? type.format.max_finite() + (type.format.has_infinity ? 2 : 1) : type.top_bit();
  for (const std::size_t half : {0, 1}) {
    if (half == 1 && type.format.is_positive) break;
    const std::uint64_t base = half * type.top_bit();
    // Within a half the values are monotonic, and they fall only where they are negative floats.
    const bool falls = type.is_floating() && half == 1;
    const auto count_while = [&](auto holds) {
      std::uint64_t low = 0;
      for (std::uint64_t high = size; low < high;) {
        const std::uint64_t middle = low + (high - low) / 2;
        holds(to_double(type, base + middle)) ? low = middle + 1 : high = middle;
      }
      return low;
    };
    // Where -0 would be there may be a NaN, which is then passed over.
    const std::uint64_t begin =
        count_while([&](double value) { return falls ? !(value <= range.most) : value < range.least; });
    const std::uint64_t end =
        count_while([&](double value) { return falls ? !(value < range.least) : value <= range.most; });
    firsts.at(half) = base + begin;
    counts.at(half) = end > begin ? end - begin : 0;
  }
}

double count_in_range(const Signature& signature, const OperandRange& range) {
  double count = 1;
  for (std::size_t k = 0; k < signature.arity; ++k) count *= PatternsInRange(signature.operands.at(k), range).size();
  return count;
}

bool is_in(const OperandRange& range, const Signature& signature, Packed input) {
  for (std::size_t k = 0; range.is_set && k < signature.arity; ++k) {
    if (!range.holds(to_double(signature.operands.at(k), signature.operand(input, k)))) return false;
  }
  return true;
}

}  // namespace halfcheck::verify
