#pragma once

#include <cstdint>
#include <string>

#include "verify/numbers/relation.hpp"
#include "verify/numbers/text.hpp"
#include "verify/scalar/reference/rounding.hpp"

namespace halfcheck::verify::reference {

template <class F>
HALFCHECK_HOST_DEVICE constexpr bool is_nan(std::uint32_t bits) {
  return (bits & Fields<F>::magnitude) > Fields<F>::infinity;
}

template <class F>
HALFCHECK_HOST_DEVICE constexpr bool are_unordered(std::uint32_t a, std::uint32_t b) {
  return is_nan<F>(greater(a & Fields<F>::magnitude, b & Fields<F>::magnitude));
}

/// An integer that orders numbers as their values do. Both zeros give 0.
template <class F>
HALFCHECK_HOST_DEVICE constexpr std::int32_t rank(std::uint32_t bits) {
  const auto magnitude = static_cast<std::int32_t>(bits & Fields<F>::magnitude);
  return pick((bits & Fields<F>::sign) != 0, -magnitude, magnitude);
}

template <class F, Relation Predicate>
struct Compare {
  using Function = Bool(F, F);
  static std::string name() { return name_of(F::type) + "_" + std::string(name_of(Predicate)); }

  static constexpr std::uint32_t if_less = includes(Predicate, Relation::lt) ? 1 : 0;
  static constexpr std::uint32_t if_equal = includes(Predicate, Relation::eq) ? 1 : 0;
  static constexpr std::uint32_t if_greater = includes(Predicate, Relation::gt) ? 1 : 0;
  static constexpr std::uint32_t if_unordered = includes(Predicate, Relation::unordered) ? 1 : 0;

  HALFCHECK_HOST_DEVICE static constexpr Expected<Bool> expect(const PreparedRules& /*rules*/, std::uint32_t a,
                                                               std::uint32_t b) {
    const std::uint32_t unequal = pick(rank<F>(a) < rank<F>(b), if_less, if_greater);
    const std::uint32_t ordered = pick(rank<F>(a) == rank<F>(b), if_equal, unequal);
    return {pick(are_unordered<F>(a, b), if_unordered, ordered)};
  }
};

template <class F, Extremum Which>
struct Select {
  using Function = F(F, F);
  static constexpr bool maximum = takes_greater(Which);
  static constexpr bool propagates = propagates_nan(Which);
  static std::string name() { return name_of(F::type) + (maximum ? "_max" : "_min") + (propagates ? "_nan" : ""); }

  HALFCHECK_HOST_DEVICE static constexpr Expected<F> expect(const PreparedRules& rules, std::uint32_t a,
                                                            std::uint32_t b) {
    // A NaN that is to lose ranks behind every number, and one that is to win ranks ahead of them.
    constexpr std::int32_t ahead = maximum ? 0x10000 : -0x10000;
    constexpr std::int32_t behind = propagates ? ahead : -ahead;
    const std::int32_t first = pick(is_nan<F>(a), pick(rules.keep_first, ahead, behind), order(rules, a));
    const std::int32_t second = pick(is_nan<F>(b), behind, order(rules, b));
    return {pick(maximum ? second > first : second < first, pick(is_nan<F>(b), Fields<F>::nan, b),
                 pick(is_nan<F>(a), Fields<F>::nan, a))};
  }

 private:
  /// As rank(), but with -0 below +0 unless the first of two zeros is to be kept.
  HALFCHECK_HOST_DEVICE static constexpr std::int32_t order(const PreparedRules& rules, std::uint32_t bits) {
    return rank<F>(bits) -
           static_cast<std::int32_t>((bits >> (F::bits - 1)) & static_cast<std::uint32_t>(!rules.keep_first));
  }
};

template <class F>
struct IsNan {
  using Function = Bool(F);
  static std::string name() { return name_of(F::type) + "_isnan"; }
  HALFCHECK_HOST_DEVICE static constexpr Expected<Bool> expect(const PreparedRules& /*rules*/, std::uint32_t a) {
    return {is_nan<F>(a) ? 1U : 0U};
  }
};

template <class F>
struct IsInf {
  using Function = Bool(F);
  static std::string name() { return name_of(F::type) + "_isinf"; }
  HALFCHECK_HOST_DEVICE static constexpr Expected<Bool> expect(const PreparedRules& /*rules*/, std::uint32_t a) {
    return {(a & Fields<F>::magnitude) == Fields<F>::infinity ? 1U : 0U};
  }
};

template <class F>
struct IsFinite {
  using Function = Bool(F);
  static std::string name() { return name_of(F::type) + "_isfinite"; }
  HALFCHECK_HOST_DEVICE static constexpr Expected<Bool> expect(const PreparedRules& /*rules*/, std::uint32_t a) {
    return {(a & Fields<F>::magnitude) < Fields<F>::infinity ? 1U : 0U};
  }
};

/// -1 for -inf, 1 for +inf, and 0 for everything else.
template <class F>
struct InfSign {
  using Function = I32(F);
  static std::string name() { return name_of(F::type) + "_inf_sign"; }
  HALFCHECK_HOST_DEVICE static constexpr Expected<I32> expect(const PreparedRules& /*rules*/, std::uint32_t a) {
    if ((a & Fields<F>::magnitude) != Fields<F>::infinity) return {0};
    return {(a & Fields<F>::sign) != 0 ? 0xffffffffU : 1U};
  }
};

}  // namespace halfcheck::verify::reference
