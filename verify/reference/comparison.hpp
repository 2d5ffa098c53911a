#pragma once

#include <cstdint>
#include <string>

#include "verify/numbers/relation.hpp"
#include "verify/numbers/text.hpp"
#include "verify/reference/rounding.hpp"

namespace halfcheck::verify::reference {

template <class F>
HALFCHECK_HOST_DEVICE constexpr bool is_nan(std::uint32_t bits) {
  return (bits & Fields<F>::magnitude) > Fields<F>::infinity;
}

/// An integer that orders numbers as their values do. Both zeros give 0.
template <class F>
HALFCHECK_HOST_DEVICE constexpr std::int32_t rank(std::uint32_t bits) {
  const auto magnitude = static_cast<std::int32_t>(bits & Fields<F>::magnitude);
  return (bits & Fields<F>::sign) != 0 ? -magnitude : magnitude;
}

/// As rank(), but with -0 below +0.
template <class F>
HALFCHECK_HOST_DEVICE constexpr std::int32_t signed_zero_rank(std::uint32_t bits) {
  return rank<F>(bits) - ((bits & Fields<F>::sign) != 0 ? 1 : 0);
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
    const std::uint32_t unequal = rank<F>(a) < rank<F>(b) ? if_less : if_greater;
    const std::uint32_t ordered = rank<F>(a) == rank<F>(b) ? if_equal : unequal;
    return {is_nan<F>(a) || is_nan<F>(b) ? if_unordered : ordered};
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
    const std::int32_t first = rules.keep_first ? rank<F>(a) : signed_zero_rank<F>(a);
    const std::int32_t second = rules.keep_first ? rank<F>(b) : signed_zero_rank<F>(b);
    const std::uint32_t ordered = (maximum ? second > first : second < first) ? b : a;
    const std::uint32_t survivor = is_nan<F>(a) && !rules.keep_first ? b : a;
    const std::uint32_t unordered = propagates || is_nan<F>(survivor) ? Fields<F>::nan : survivor;
    return {is_nan<F>(a) || is_nan<F>(b) ? unordered : ordered};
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
