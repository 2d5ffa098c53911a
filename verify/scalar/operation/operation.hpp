#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "verify/numbers/contract.hpp"
#include "verify/numbers/signature.hpp"
#include "verify/scalar/oracle/definitions.hpp"
#include "verify/scalar/reference/expectation.hpp"
#include "verify/system/isa.hpp"

namespace halfcheck::verify {

struct Subject;

enum class OperationKind : std::uint8_t {
  widening,
  narrowing,
  to_integer,
  from_integer,
  comparison,
  min_max,
  classifier,
  arithmetic,
  multiply_add,
  round_to_whole,
  math_function,
  own
};

/// The line of the audit's summary in which such checks are counted.
inline std::string family_of(OperationKind kind) {
  constexpr std::array names{"widening",     "narrowing",      "to integer",     "from integer",
                             "comparison",   "min and max",    "classifiers",    "arithmetic",
                             "multiply-add", "round to whole", "math functions", "your own"};
  return names.at(static_cast<std::size_t>(kind));
}

/// The mathematics of a scalar operation, twice over: the oracle that defines it and the reference that is fast.
struct Operation {
  std::string name;
  OperationKind kind = OperationKind::own;
  Signature signature;
  oracle::Definition definition;

  /// The fast reference for one case.
  std::function<Expectation(Packed, const Rules&)> expect;
  /// The fast reference for a batch on the host. Returns the largest rounding error, in units of 2^-32 ULP.
  std::function<std::uint32_t(const Batch&, const Rules&, Isa)> expect_batch;
  /// Optional: does on several threads the work that the first sweep would otherwise do on one.
  std::function<void(int threads)> prepare{};
  /// Optional: the implementation whose results are its own. They are exact by definition, and dear to ask for singly.
  std::shared_ptr<const Subject> other{};

  bool is_another_subject() const { return other != nullptr; }
  Expectation oracle(Packed packed, const Rules& rules) const { return definition(signature, packed, rules); }
};

/// An operation on one or two 16-bit floats of `type`, from its values as oracle::rounded() takes them.
Operation operation_of_values(const std::string& name, Type type, std::size_t arity,
                              const std::function<double(Packed)>& value_at);

/// Every built-in scalar operation.
const std::vector<Operation>& operations();

/// The built-in operation of that name, or null.
const Operation* find_operation(std::string_view name);

/// The built-in operation of that name. Throws std::out_of_range if there is none.
const Operation& operation_named(std::string_view name);

}  // namespace halfcheck::verify
