#include "verify/scalar/operation/operation.hpp"

#include <algorithm>
#include <stdexcept>

#include "verify/scalar/operation/define.hpp"

namespace halfcheck::verify {

const std::vector<Operation>& operations() {
  static const std::vector<Operation> all = [] {
    std::vector<Operation> list;
    add_conversions(list);
    add_comparisons(list);
    add_arithmetic(list);
    add_fused_arithmetic(list);
    add_tabulated(list);
    // Format by format. Operations that share a domain are then neighbours, and it is built once.
    std::ranges::stable_sort(list, {}, [](const Operation& operation) {
      const auto row = [](Type type) { return type.is_floating() && type.bits <= 16 ? position_of(type.format) : 0; };
      return std::max(row(operation.signature.operands[0]), row(operation.signature.result));
    });
    return list;
  }();
  return all;
}

const Operation* find_operation(std::string_view name) {
  const auto found = std::ranges::find(operations(), name, &Operation::name);
  return found == operations().end() ? nullptr : &*found;
}

const Operation& operation_named(std::string_view name) {
  const Operation* operation = find_operation(name);
  if (operation == nullptr) throw std::out_of_range("no operation is named " + std::string(name));
  return *operation;
}

}  // namespace halfcheck::verify
