// A cause is named only if it makes every scale right, or every element of the blocks that are looked at.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cfloat>
#include <cmath>
#include <ranges>
#include <set>

#include "verify/operations/quantize/judge.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::quantize {
namespace {

std::string cause_of_scales(const Judge& judge, const Tensor& scales, Syntax syntax) {
  const auto numbers = std::views::iota(std::size_t{0}, scales.size());
  const auto fits = [&](const Scheme& scheme, bool is_reciprocal = false) {
    return std::ranges::none_of(numbers, [&](std::size_t k) {
      const double scale = is_reciprocal ? 1 / value_at(scales, k) : value_at(scales, k);
      return Judge::mark_scale(scheme, judge.blocks()[k], scale, fast_quotient) == Mark::wrong;
    });
  };
  Scheme other = judge.scheme();
  if (fits(other)) return "";
  double least = HUGE_VAL;
  for (const std::size_t k : numbers)
    least = judge.blocks()[k].largest != 0 ? std::min(least, value_at(scales, k)) : least;
  const bool is_constant = std::ranges::none_of(numbers, [&](std::size_t k) { return value_at(scales, k) > least; });
  for (const double floor : {other.least_scale, is_constant ? other.least_scale : least}) {
    for (std::size_t turn = 0; turn < (other.scale == E8M0::type ? scale_rules.size() : 1); ++turn) {
      const std::size_t rule = (static_cast<std::size_t>(judge.scheme().rule) + turn) % scale_rules.size();
      other.rule = static_cast<ScaleRule>(rule);
      other.least_scale = floor;
      if (!fits(other)) continue;
      std::vector<std::string> options;
      if (turn != 0) options.push_back(spell(syntax, "scale_rule", scale_rules[rule]));
      if (floor != judge.scheme().least_scale)
        options.push_back(spell(syntax, "least_scale", fmt::format("{}", static_cast<float>(floor))));
      return fmt::format("its scales fit {}", fmt::join(options, separator(syntax)));
    }
  }
  return fits(judge.scheme(), true) ? "it gives the reciprocals of its scales" : "no known rule fits its scales";
}

/// What all the `wrong` elements have in common.
std::string special_cause(const Judge& judge, const Outputs& outputs, const std::vector<std::size_t>& wrong) {
  const Scheme& scheme = judge.scheme();
  const auto all = [&](auto holds) { return std::ranges::all_of(wrong, holds); };
  const auto scale_of = [&](std::size_t i) { return value_at(outputs[1], judge.block_of(i)); };
  const auto got = [&](std::size_t i) { return value_of(scheme.element.format, judge.element_in(outputs, i)); };
  const auto scaled = [&](std::size_t i) {
    return std::abs(value_at(judge.input(), i) / scale_of(i) / scheme.global_scale);
  };
  if (all([&](std::size_t i) { return std::isnan(value_at(judge.input(), i)); })) return "it loses NaN";
  if (all([&](std::size_t i) { return std::isnan(got(i)) && value_at(judge.input(), i) == 0 && scale_of(i) == 0; }))
    return "it divides a block of zeros by a scale of zero";
  if (all([&](std::size_t i) { return judge.blocks()[judge.block_of(i)].largest == 0; }))
    return "it is wrong only in blocks of zeros";
  if (scheme.scale == F32::type && all([&](std::size_t i) { return !std::isfinite(got(i)) && scale_of(i) < FLT_MIN; }))
    return "its elements are not finite under a scale below 2^-126, which needs a least scale";
  if (all([&](std::size_t i) { return !std::isfinite(got(i)) && scaled(i) > scheme.largest_element(); }))
    return "its elements do not saturate";
  if (all([&](std::size_t i) { return scale_of(i) == 0x1p-127; }))
    return "its elements are wrong only under the least scale, 2^-127, which is a subnormal float";
  const double least_normal = two_to(scheme.element.format.min_exponent());
  const auto is_subnormal = [&](std::size_t i) { return got(i) != 0 && std::abs(got(i)) < least_normal; };
  if (all([&](std::size_t i) { return got(i) == 0 && scaled(i) < least_normal; }) &&
      std::ranges::none_of(std::views::iota(std::size_t{0}, judge.input().size()), is_subnormal))
    return "it flushes subnormal elements";
  return "";
}

std::string cause_of_elements(const Judge& judge, const Outputs& outputs) {
  constexpr Quotient right = fast_quotient;
  const Scheme& scheme = judge.scheme();
  const auto scale_of = [&](std::size_t i) { return value_at(outputs[1], judge.block_of(i)); };
  const auto is_wrong = [&](std::size_t i, std::size_t from, double scale, Quotient quotient) {
    return judge.mark_element(i, judge.element_in(outputs, from), scale, quotient) == Mark::wrong;
  };
  std::vector<std::size_t> wrong;
  std::set<std::size_t> blocks;
  for (std::size_t i = 0; i < judge.input().size(); ++i) {
    if (!is_wrong(i, i, scale_of(i), right)) continue;
    wrong.push_back(i);
    if (blocks.size() < 256) blocks.insert(judge.block_of(i));
  }
  if (wrong.empty()) return "";
  const auto is_mended = [&](std::size_t neighbour, Quotient quotient) {
    for (std::size_t i = 0; i < judge.input().size(); ++i) {
      if (blocks.contains(judge.block_of(i)) && is_wrong(i, i ^ neighbour, scale_of(i), quotient)) return false;
    }
    return true;
  };
  if (std::string cause = special_cause(judge, outputs, wrong); !cause.empty()) return cause;
  if (scheme.is_packed && is_mended(1, right)) return "it packs the first of two elements into the high bits";
  if (is_mended(0, exact_quotient<Rounding::nearest_away>)) return "its elements round ties away from zero";
  if (is_mended(0, exact_quotient<Rounding::toward_zero>)) return "its elements are truncated toward zero";
  return "its elements do not fit its own scales";
}

}  // namespace

std::string diagnose(const Judge& judge, const Outputs& outputs, Syntax syntax) {
  std::vector parts{cause_of_scales(judge, outputs[1], syntax), cause_of_elements(judge, outputs)};
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace halfcheck::verify::quantize
