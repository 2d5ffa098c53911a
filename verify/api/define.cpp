// The part of <halfcheck/define.hpp> that needs no Boost.
#include <stdexcept>

#include <halfcheck/format.hpp>
#include <halfcheck/sweep.hpp>

#include "verify/numbers/value.hpp"
#include "verify/scalar/operation/operation.hpp"

namespace halfcheck::detail {

Operation operation_of_values(const std::string& name, Format format, std::size_t arity,
                              std::function<double(double, double)> value_at) {
  if (format != binary16 && format != bfloat16)
    throw std::invalid_argument("an operation's format is binary16 or bfloat16");
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";
  if (name.empty() || name.find_first_not_of(allowed) != std::string::npos) {
    throw std::invalid_argument("an operation's name is made of letters, digits and _.-, and '" + name + "' is not");
  }
  if (verify::find_operation(name) != nullptr)
    throw std::invalid_argument(name + " is the name of a built-in operation");
  const auto of_bits = [format, arity, function = std::move(value_at)](verify::Packed input) {
    const double last = verify::to_double(format, input & 0xffff);
    return arity == 1 ? function(last, 0) : function(verify::to_double(format, input >> 16), last);
  };
  return Operation(std::make_shared<const verify::Operation>(
      verify::operation_of_values(name, verify::type_of(format), arity, of_bits)));
}

}  // namespace halfcheck::detail
