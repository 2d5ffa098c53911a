#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <utility>

#include "verify/catalogue/catalogue.hpp"
#include "verify/scalar/check/scalar_check.hpp"
#include "verify/scalar/subject/host_subject.hpp"

namespace halfcheck::tests {

/// Runs a subject as the audit would run a built-in one.
inline verify::Result check(const std::string& operation, verify::Subject subject, verify::Contract contract = {},
                            verify::RunContext context = {}) {
  return run_check(verify::make_check({&verify::operation_named(operation), "planted", contract, std::move(subject)}),
                   context);
}

inline const verify::ScalarCheck& built_in(const std::string& id) {
  const auto found = std::ranges::find(verify::scalar_catalogue(), id, &verify::ScalarCheck::id);
  if (found == verify::scalar_catalogue().end()) throw std::out_of_range(id);
  return *found;
}

/// A host subject from a function of one or two operands, with halves as their bits.
template <class Function, class Callable>
verify::Subject on_bits(Callable function) {
  return verify::host_subject<Function, std::uint16_t>([function](auto a, [[maybe_unused]] auto b, auto /*c*/) {
    if constexpr (verify::Shape<Function>::arity == 1) {
      return function(a);
    } else {
      return function(a, b);
    }
  });
}

inline std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }
inline std::uint64_t bits_of(double value) { return std::bit_cast<std::uint64_t>(value); }

}  // namespace halfcheck::tests
