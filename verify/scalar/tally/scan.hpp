#pragma once

#include <cstddef>
#include <cstdint>

#include "verify/numbers/contract.hpp"
#include "verify/numbers/type.hpp"
#include "verify/system/isa.hpp"

namespace halfcheck::verify {

struct Scan {
  std::uint64_t digest = 0;
  bool differs = false;     ///< Some result does not have the expected bits.
  bool holds_fill = false;  ///< Some result equals the first fill, and so may be unwritten.
};

/// One vectorised pass over `count` results from index `first` on, all in one digest row.
Scan scan(Type type, const void* got, const void* want, std::uint64_t first, std::size_t count, Isa isa);

/// Whether any of the results equals the first fill.
bool holds_fill(Type type, const void* got, std::size_t count, Isa isa);

/// Whether results that differ in their bits are all NaN for NaN, which `rules` allow.
bool differ_only_in_nan(Type type, const Rules& rules, const void* got, const void* want, std::size_t count, Isa isa);

}  // namespace halfcheck::verify
