#include "verify/operations/quantize/judge.hpp"

#include <fmt/format.h>

#include <cfloat>

#include "verify/tensor/values.hpp"

namespace halfcheck::verify::quantize {
namespace {

constexpr Quotient by_oracle = exact_quotient<Rounding::nearest_even>;

Mark right_if(bool holds) { return holds ? Mark::right : Mark::wrong; }

/// A float32 kernel may flush such a scale, or find no reciprocal of it.
bool is_below_floats(const Scheme& scheme, const Judge::Block& block) {
  return scheme.scale == F32::type && block.largest != 0 &&
         std::max(block.largest / scheme.largest_element(), scheme.least_scale) < FLT_MIN;
}

}  // namespace

double value_at(const Tensor& tensor, std::size_t index) { return value_of(tensor.type().format, tensor.bits(index)); }

Judge::Judge(Scheme scheme, Tensor input)
    : scheme_(std::move(scheme)),
      input_(std::move(input)),
      blocks_in_a_row_(scheme_.scales_for(input_.shape()).shape.back()),
      blocks_(scheme_.scales_for(input_.shape()).size()) {
  for (std::size_t i = 0; i < input_.size(); ++i) {
    const double size = std::abs(value_at(input_, i));
    Block& block = blocks_[block_of(i)];
    block.has_infinity = block.has_infinity || std::isinf(size);
    block.has_nan = block.has_nan || std::isnan(size);
    if (std::isfinite(size)) block.largest = std::max(block.largest, size);
  }
}

std::size_t Judge::block_of(std::size_t index) const {
  const std::size_t columns = input_.shape().back();
  return index / columns / scheme_.block_rows * blocks_in_a_row_ + index % columns / scheme_.block_columns;
}

std::uint64_t Judge::element_in(const Outputs& outputs, std::size_t index) const {
  return scheme_.is_packed ? outputs[0].bits(index / 2) >> index % 2 * 4 & 0xf : outputs[0].bits(index);
}

Mark Judge::mark_scale(const Scheme& scheme, const Block& block, double scale, Quotient quotient) {
  if (!std::isfinite(scale)) return right_if(block.has_nan || (block.has_infinity && !(scale < 0)));
  if (is_below_floats(scheme, block)) return scale >= 0 && scale <= 2 * FLT_MIN ? Mark::unjudged : Mark::wrong;
  Allowed allowed = block.largest == 0 ? Allowed{0, HUGE_VAL} : right_scales(scheme, block.largest, quotient);
  if (block.has_infinity) allowed = {std::max(allowed.low, DBL_MIN), HUGE_VAL};
  return right_if(allowed.holds(scale));
}

Mark Judge::mark_element(std::size_t index, std::uint64_t bits, double scale, Quotient quotient) const {
  if (bits > scheme_.element.mask()) return Mark::wrong;
  const Block& block = blocks_[block_of(index)];
  const double value = value_at(input_, index);
  const double got = value_of(scheme_.element.format, bits);
  if (!std::isfinite(scale)) return Mark::unjudged;
  if (is_below_floats(scheme_, block))
    return std::isfinite(got) || !std::isfinite(value) ? Mark::unjudged : Mark::wrong;
  if (std::isnan(value)) return right_if(std::isnan(got));
  if (std::isinf(value))
    return right_if(std::isnan(got) || (got * value > 0 && std::abs(got) >= scheme_.largest_element()));
  if (scale > 0) return right_if(right_elements(scheme_, value, scale, quotient).holds(got));
  if (block.largest == 0) return right_if(got == 0);
  return std::isfinite(got) ? Mark::unjudged : Mark::wrong;
}

Mark Judge::mark_byte(std::size_t element, std::uint64_t bits, const Tensor& scales, Quotient quotient) const {
  const auto of = [&](std::size_t index, std::uint64_t own) {
    return mark_element(index, own, value_at(scales, block_of(index)), quotient);
  };
  if (!scheme_.is_packed) return of(element, bits);
  const Mark first = of(2 * element, bits & 0xf);
  return first == Mark::wrong ? first : of(2 * element + 1, bits >> 4);
}

Mark Judge::mark(const Outputs& outputs, std::size_t element, Quotient quotient) const {
  if (element < outputs[0].size()) return mark_byte(element, outputs[0].bits(element), outputs[1], quotient);
  const std::size_t block = element - outputs[0].size();
  return mark_scale(scheme_, blocks_[block], value_at(outputs[1], block), quotient);
}

Marks Judge::marks(const Outputs& outputs) {
  latest_ = outputs;
  Marks marks{std::vector<Mark>(outputs[0].size() + outputs[1].size())};
  for (std::size_t i = 0; i < marks.elements.size(); ++i) marks.elements[i] = mark(outputs, i, fast_quotient);
  return marks;
}

Mark Judge::oracle_mark(const Outputs& outputs, std::size_t element) const { return mark(outputs, element, by_oracle); }

std::uint64_t Judge::just_outside(std::size_t element) const {
  const std::uint64_t own = latest_[0].bits(element);
  for (std::uint64_t step = 1; step < 256; ++step) {
    if (mark_byte(element, (own + step) % 256, latest_[1], by_oracle) == Mark::wrong) return (own + step) % 256;
  }
  return own;
}

Witness Judge::describe(const Outputs& outputs, std::size_t element) const {
  const auto shown = [](Type type, double value) { return show(type, nearest_bits(type.format, value)); };
  if (element >= outputs[0].size()) {
    const std::size_t number = element - outputs[0].size();
    const Block& block = blocks_[number];
    return {.inputs = {shown(input_.type(), block.largest)},
            .got = show(scheme_.scale, outputs[1].bits(number)),
            .want = shown(scheme_.scale, block.largest == 0 ? 1 : right_scales(scheme_, block.largest, by_oracle).high),
            .place = fmt::format("the scale of block ({}, {}), from its largest finite magnitude",
                                 number / blocks_in_a_row_, number % blocks_in_a_row_)};
  }
  std::size_t index = scheme_.is_packed ? 2 * element : element;
  const double scale = value_at(outputs[1], block_of(index));
  if (scheme_.is_packed && mark_element(index, element_in(outputs, index), scale, by_oracle) != Mark::wrong) ++index;
  const double value = value_at(input_, index);
  const bool is_plain = std::isfinite(value) && std::isfinite(scale) && scale > 0;
  const bool is_lost = std::isnan(value) && !scheme_.element.format.has_nan;
  return {.inputs = {show(input_.type(), input_.bits(index))},
          .got = show(scheme_.element, element_in(outputs, index)),
          .want = is_lost ? shown(scheme_.scale, value)
                          : shown(scheme_.element, is_plain ? right_elements(scheme_, value, scale, by_oracle).low
                                                            : (std::isfinite(value) ? 0 : value)),
          .place = fmt::format("element ({}, {}), under the scale {}{}", index / input_.shape().back(),
                               index % input_.shape().back(), scale, is_lost ? ", which must be NaN" : "")};
}

}  // namespace halfcheck::verify::quantize
