#include "properties/scalar_laws.hpp"

#include <algorithm>
#include <cmath>

#include "properties/patterns.hpp"
#include "verify/numbers/value.hpp"
#include "verify/scalar/sweep/sweep.hpp"

namespace halfcheck::properties {
namespace {

Pattern apply(const ScalarFunction& function, Pattern a) { return {function.signature.result, function.call(a.bits)}; }
Pattern apply(const ScalarFunction& function, Pattern a, Pattern b) {
  return {function.signature.result, function.call((a.bits << b.type.bits) | b.bits)};
}

bool same(Pattern a, Pattern b) { return a.bits == b.bits || (a.is_nan() && b.is_nan()); }

/// Some formats lack NaN, a sign or a zero, and leave open what becomes of those.
bool is_defined(const ScalarFunction& function, Pattern a) {
  const Format format = function.signature.result.format;
  return a.is_nan() ? format.has_nan : !format.is_positive || a.value() > 0;
}

/// NaN stands for an overflow where there is no infinity.
double ordered_result(const ScalarFunction& function, Pattern a) {
  const Pattern result = apply(function, a);
  const Format format = result.type.format;
  const bool overflows = !format.has_infinity && std::abs(a.value()) > verify::to_double(format, format.max_finite());
  return overflows && result.is_nan() ? a.value() * HUGE_VAL : result.value();
}

rc::Gen<Pattern> narrowing_operand(const ScalarFunction& narrow) {
  const verify::Type wide = narrow.signature.operands[0];
  if (wide.bits <= 16) return any_pattern(wide);
  return rc::gen::oneOf(near_tie(wide, narrow.signature.result.format), any_pattern(wide));
}

/// Independent patterns are hardly ever equal, opposite or adjacent.
rc::Gen<Pattern> partner_of(Pattern a) {
  const Pattern next{a.type, (a.bits + 1) & a.type.mask()};
  return rc::gen::oneOf(any_pattern(a.type), rc::gen::element(a, a.negated(), next));
}

}  // namespace

ScalarFunction function_of(const verify::ScalarCheck& check, const verify::RunContext& context) {
  return {check.operation->signature, [&check, &context](verify::Packed input) {
            return run_alone(*check.operation, check.subject, input, context);
          }};
}

Law round_trip(const ScalarFunction& widen, const ScalarFunction& narrow) {
  return {"round trip", [widen, narrow] {
            const Pattern start = *any_pattern(widen.signature.operands[0]);
            RC_ASSERT(same(apply(narrow, apply(widen, start)), start));
          }};
}

Law monotonic(const ScalarFunction& narrow) {
  return {"monotonic", [narrow] {
            const Pattern a = *narrowing_operand(narrow);
            const Pattern b = *rc::gen::oneOf(narrowing_operand(narrow), partner_of(a));
            RC_PRE(!a.is_nan() && !b.is_nan() && is_defined(narrow, a) && is_defined(narrow, b));
            const auto [low, high] = a.value() <= b.value() ? std::pair(a, b) : std::pair(b, a);
            RC_ASSERT(ordered_result(narrow, low) <= ordered_result(narrow, high));
          }};
}

Law symmetric(const ScalarFunction& narrow) {
  return {"symmetric", [narrow] {
            const Pattern a = *narrowing_operand(narrow);
            RC_PRE(is_defined(narrow, a) && a.negated().bits != a.bits);
            RC_ASSERT(same(apply(narrow, a.negated()), apply(narrow, a).negated()));
          }};
}

Law nearest(const ScalarFunction& narrow) {
  return {"nearest", [narrow] {
            const Pattern a = *near_tie(narrow.signature.operands[0], narrow.signature.result.format);
            const Pattern result = apply(narrow, a);
            RC_PRE(std::isfinite(result.value()) && is_defined(narrow, a));
            for (const std::uint64_t bits : {result.bits - 1, result.bits + 1}) {
              const Pattern neighbour{result.type, bits & result.type.mask()};
              RC_ASSERT_FALSE(std::abs(neighbour.value() - a.value()) < std::abs(result.value() - a.value()));
            }
          }};
}

Law exactly_one_relation(const ScalarFunction& less, const ScalarFunction& equal, const ScalarFunction& greater) {
  return {"exactly one relation", [less, equal, greater] {
            const Pattern a = *any_pattern(less.signature.operands[0]);
            const Pattern b = *partner_of(a);
            const std::uint64_t ordered = apply(less, a, b).bits + apply(equal, a, b).bits + apply(greater, a, b).bits;
            RC_ASSERT(ordered == (a.is_nan() || b.is_nan() ? 0U : 1U));
          }};
}

Law mirrored(const ScalarFunction& first, const ScalarFunction& second) {
  return {"mirrored", [first, second] {
            const Pattern a = *any_pattern(first.signature.operands[0]);
            const Pattern b = *partner_of(a);
            RC_ASSERT(same(apply(first, a, b), apply(second, b, a)));
          }};
}

Law packed_equals_scalar(const ScalarFunction& lane, const ScalarFunction& scalar) {
  return {"packed equals scalar", [lane, scalar] {
            const verify::Signature& signature = scalar.signature;
            verify::Packed input = 0;
            for (std::size_t k = 0; k < signature.arity; ++k)
              input |= (*any_pattern(signature.operands.at(k))).bits << signature.shift(k);
            RC_ASSERT(same({signature.result, lane.call(input)}, {signature.result, scalar.call(input)}));
          }};
}

std::vector<Law> scalar_laws(const verify::Operation& operation, const verify::Rules& rules,
                             const ScalarFunction& function) {
  const verify::Signature& signature = operation.signature;
  if (rules.max_ulp > 0 || verify::find_operation(operation.name) != &operation) return {};
  const std::string word = operation.name.substr(operation.name.find('_') + 1);
  const auto is_among = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) != 0;
  };
  const bool converts =
      word.starts_with("to_") && signature.operands[0].is_floating() && signature.result.is_floating();
  const bool is_nearest = rules.rounding == Rounding::nearest_even || rules.rounding == Rounding::nearest_away;

  std::vector<Law> laws;
  if (converts || is_among({"identity", "inc", "dec", "trunc", "floor", "ceil", "rint", "exp", "exp2", "exp10", "expm1",
                            "tanh", "erf", "sigmoid", "softplus"})) {
    laws.push_back(monotonic(function));
  }
  const bool has_signs = !signature.operands[0].format.is_positive && !signature.result.format.is_positive;
  if (has_signs && (is_nearest || rules.rounding == Rounding::toward_zero) &&
      (converts || is_among({"identity", "neg", "trunc", "rint", "rcp", "sin", "tanh", "erf"}))) {
    laws.push_back(symmetric(function));
  }
  if (converts && signature.operands[0].bits > 16 && is_nearest && !rules.flush_subnormals)
    laws.push_back(nearest(function));
  if (is_among({"add", "mul", "add_sat", "mul_sat", "eq", "ne", "equ", "neu"}) ||
      (!rules.keep_first && is_among({"min", "max", "min_nan", "max_nan"}))) {
    laws.push_back({"commutative", mirrored(function, function).body});
  }
  return laws;
}

}  // namespace halfcheck::properties
