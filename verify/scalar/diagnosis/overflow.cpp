#include "verify/scalar/diagnosis/overflow.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <ranges>

#include <fmt/format.h>

#include "verify/numbers/formats.hpp"
#include "verify/scalar/reference/tabulated.hpp"

namespace halfcheck::verify {
namespace {

using enum Overflow::Outcome;

double twice_u(double a) { return std::sqrt(8 / std::numbers::pi) * (a + 0.044715 * a * a * a); }
double exp_of(double a) { return std::exp(a); }
double exp_of_minus(double a) { return std::exp(-a); }
double doubled(double a) { return 2 * a; }

constexpr auto formulas = std::to_array<Overflow>({
    {Unary::sigmoid, "exp(-a)", exp_of_minus, zero},
    {Unary::sigmoid, "exp(a)", exp_of, nan},
    {Unary::silu, "exp(-a)", exp_of_minus, zero},
    {Unary::silu, "exp(a)", exp_of, nan},
    {Unary::softplus, "exp(a)", exp_of, infinity},
    {Unary::tanh, "exp(2a)", [](double a) { return std::exp(2 * a); }, nan},
    {Unary::tanh, "exp(-2a)", [](double a) { return std::exp(-2 * a); }, nan},
    {Unary::tanh, "exp(a) + exp(-a)", [](double a) { return 2 * std::cosh(a); }, nan},
    {Unary::gelu, "a * (1 + erf)", doubled, infinity},
    {Unary::gelu_tanh, "a * (1 + tanh)", doubled, infinity},
    {Unary::gelu_tanh, "the exp(2u) of its tanh(u)", [](double a) { return std::exp(twice_u(a)); }, nan},
    {Unary::gelu_tanh, "the exp(-2u) of its tanh(u)", [](double a) { return std::exp(-twice_u(a)); }, nan},
    {Unary::gelu_tanh, "the exp(-2u) of its tanh(u)", [](double a) { return std::exp(-twice_u(a)); }, zero},
});

}  // namespace

std::string Overflow::name() const {
  return fmt::format("an intermediate overflows, as {} does in {}", step, row_of(held_in).numpy_name);
}

bool Overflow::happens(Format format, std::uint64_t operand) const {
  return value(to_double(format, operand)) > to_double(held_in, held_in.max_finite());
}

std::uint64_t Overflow::result(Format format, std::uint64_t right) const {
  if (outcome == nan) return format.canonical_nan();
  return format.with_sign(format.is_negative(right), outcome == zero ? 0 : format.infinity());
}

std::vector<std::uint64_t> Overflow::onsets(Format format) const {
  std::vector<std::uint64_t> found;
  for (const std::uint64_t sign : {std::uint64_t{0}, format.sign_mask()}) {
    const auto operands = std::views::iota(sign, sign | format.max_finite());
    const auto onset = std::ranges::partition_point(operands, [&](std::uint64_t a) { return !happens(format, a); });
    if (onset != operands.end()) found.push_back(*onset);
  }
  return found;
}

std::vector<Overflow> overflows_of(const Operation& operation) {
  const Type type = operation.signature.result;
  std::vector<Overflow> found;
  for (Overflow overflow : formulas) {
    if (!type.is_floating() || operation.name != reference::tabulated_name(overflow.function, type, type)) continue;
    // bfloat16 has the range of float.
    for (const Format format : {binary16, binary32, binary64}) {
      overflow.held_in = format;
      found.push_back(overflow);
    }
  }
  return found;
}

}  // namespace halfcheck::verify
