#include "verify/operations/quantize/scheme.hpp"

#include <fmt/format.h>

#include <cfloat>

#include "verify/numbers/text.hpp"
#include "verify/numbers/value.hpp"
#include "verify/run/request.hpp"

namespace halfcheck::verify::quantize {
namespace {

std::pair<std::size_t, std::size_t> block_of(const Settings& settings) {
  const std::string& text = settings.text("block");
  if (text == "tensor" || text == "row") return {text == "row" ? 1 : Scheme::whole, Scheme::whole};
  const auto extent = [&](const std::string& word) -> std::size_t {
    return parse_count(fmt::format("an extent of {}, if it is not tensor or row,", settings.spell("block")), word, 1,
                       1024);
  };
  const std::size_t cross = text.find('x');
  if (cross == std::string::npos) return {1, extent(text)};
  return {extent(text.substr(0, cross)), extent(text.substr(cross + 1))};
}

/// As a kernel has it, in a float.
double positive(const Settings& settings, std::string_view name) {
  const double value = settings.number(name);
  if (value >= 0x1p-127 && value <= FLT_MAX) return static_cast<float>(value);
  throw UsageError(fmt::format("{} takes a positive float, not '{}'", settings.spell(name), settings.text(name)));
}

}  // namespace

Scheme Scheme::with(const Settings& settings) const {
  Scheme made = *this;
  if (settings.has("element")) {
    std::vector<std::string> names{"e4m3", "e5m2"};
    if (scale == F32::type) names.insert(names.end(), {"e4m3fnuz", "e5m2fnuz"});
    made.element = type_of(formats.at(position_of(names[settings.choice("element", names)])).format);
  }
  if (settings.has("block")) std::tie(made.block_rows, made.block_columns) = block_of(settings);
  if (settings.has("least_scale")) made.least_scale = positive(settings, "least_scale");
  if (settings.has("global_scale")) made.global_scale = positive(settings, "global_scale");
  made.rule = static_cast<ScaleRule>(settings.choice("scale_rule", scale_rules));
  made.is_packed = settings.choice("packed", {"false", "true"}) == 1;
  made.is_finite = settings.has("finite");
  for (const char* name : {"element", "block", "least_scale", "global_scale", "scale_rule", "packed"}) {
    if (settings.has(name)) made.options[name] = settings.text(name);
  }
  return made;
}

std::string Scheme::text() const {
  const std::string block = block_columns != whole ? fmt::format("{}x{} elements", block_rows, block_columns)
                                                   : (block_rows == 1 ? "row" : "tensor");
  std::string words = fmt::format("{}{}{}, one {} scale for each {}", is_finite ? "finite inputs, " : "",
                                  is_packed ? "packed " : "", name_of(element), name_of(scale), block);
  if (scale == E8M0::type) words += ", by " + scale_rules.at(static_cast<std::size_t>(rule));
  if (least_scale != 0) words += fmt::format(", at least {}", static_cast<float>(least_scale));
  if (global_scale != 1) words += fmt::format(", times {}", static_cast<float>(global_scale));
  return words;
}

TensorSpec Scheme::output_for(const Extents& shape) const {
  Extents own = shape;
  if (is_packed && shape.back() % 2 != 0) throw UsageError("a packed row must have an even number of elements");
  own.back() /= is_packed ? 2 : 1;
  return {is_packed ? U8::type : element, own};
}

TensorSpec Scheme::scales_for(const Extents& shape) const {
  const std::size_t rows = TensorSpec(scale, shape).size() / shape.back();
  return {scale, {(rows + block_rows - 1) / block_rows, (shape.back() + block_columns - 1) / block_columns}};
}

double Scheme::largest_element() const { return to_double(element, element.format.max_finite()); }

}  // namespace halfcheck::verify::quantize
