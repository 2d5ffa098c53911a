#include <halfcheck/generators.hpp>

#include <stdexcept>
#include <utility>

#include "properties/patterns.hpp"
#include "verify/numbers/value.hpp"

namespace halfcheck::gen {
namespace {

using properties::Pattern;
using properties::pick;

verify::Type type_of(Format format) {
  if (verify::position_of(format) < verify::formats.size() && format.width() >= 16) return verify::type_of(format);
  throw std::invalid_argument("a generator's format is binary16, bfloat16, binary32 or binary64");
}

rc::Gen<Number> numbers(rc::Gen<Pattern> patterns) {
  return rc::gen::map(std::move(patterns),
                      [](const Pattern& pattern) { return Number{pattern.type.format, pattern.bits}; });
}

}  // namespace

double Number::value() const { return verify::to_double(format, bits); }

std::ostream& operator<<(std::ostream& stream, const Number& number) {
  return stream << Pattern{type_of(number.format), number.bits};
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) stream << (axis == 0 ? "" : "x") << tensor.shape[axis];
  stream << ':';
  for (const Number& element : tensor.elements) stream << ' ' << element;
  return stream;
}

rc::Gen<Number> of_class(Format format, PatternClass pattern_class) {
  return numbers(properties::pattern_of_class(type_of(format), pattern_class));
}
rc::Gen<Number> finite(Format format) { return numbers(properties::finite_pattern(type_of(format))); }
rc::Gen<Number> any(Format format) { return numbers(properties::any_pattern(type_of(format))); }

rc::Gen<Number> boundary(Format format) {
  return rc::gen::exec([format, start = any(format)] {
    const Number number = *start;
    const std::uint64_t binade = number.bits & format.infinity();
    const int step = *rc::gen::element(0, 1, binade == 0 ? 0 : -1);
    return Number{format, (number.bits & format.sign_mask()) | (binade + step)};
  });
}

rc::Gen<Number> near_tie(Format wide, Format narrow) {
  if (wide.width() <= 16 || type_of(narrow).bits != 16)
    throw std::invalid_argument("near_tie takes a wide format, then one of 16 bits");
  return numbers(properties::near_tie(type_of(wide), narrow));
}

rc::Gen<Tensor> tensor(std::vector<std::size_t> largest, rc::Gen<Number> element) {
  return rc::gen::exec([most = std::move(largest), each = std::move(element)] {
    Tensor made;
    std::size_t count = 1;
    for (const std::size_t extent : most) count *= made.shape.emplace_back(pick(1, static_cast<int>(extent)));
    made.elements = *rc::gen::container<std::vector<Number>>(count, each);
    return made;
  });
}

rc::Gen<Box> box(int images, int height, int width) {
  return rc::gen::exec([=] {
    // The first draws are those within the plane.
    const auto corner = [](int cells) { return ((pick(0, 4 * cells + 15) + 8) % (4 * cells + 16) - 8) / 4.0; };
    Box made{static_cast<double>(pick(0, images - 1)), corner(width), corner(height), corner(width), corner(height)};
    if (pick(0, 7) == 7) return made;
    if (made[1] > made[3]) std::swap(made[1], made[3]);
    if (made[2] > made[4]) std::swap(made[2], made[4]);
    return made;
  });
}

}  // namespace halfcheck::gen
