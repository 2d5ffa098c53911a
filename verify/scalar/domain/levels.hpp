#pragma once

#include <cstdint>
#include <optional>

#include "verify/numbers/contract.hpp"
#include "verify/scalar/domain/domain.hpp"

namespace halfcheck::verify {

/// Whether `level` visits every input of an operation.
bool is_exhaustive(const Signature& signature, Level level);

/// The inputs that `level` visits: all of them, or else the boundaries and a seeded sample. The threads that
/// list them make no difference to the list.
Domain domain_for(const Signature& signature, Level level, std::uint64_t seed, int threads = 1);

/// The same within a range that is set: all of it where that is no more work, and otherwise a sample of its own too.
Domain domain_within(const OperandRange& range, const Signature& signature, Level level, std::uint64_t seed,
                     int threads = 1);

/// Whether an integer type can hold a pattern once it is rounded. C++ and IEEE 754 define no other conversion.
bool is_in_range(const Signature& signature, Packed input, Rounding rounding = Rounding::toward_zero);

/// Every pattern that is in range.
Domain in_range_domain(const Signature& signature, Rounding rounding = Rounding::toward_zero);

/// Keeps the last listed domain, since neighbouring checks share it and it takes a sort to build.
class DomainCache {
 public:
  Domain get(const Signature& signature, Level level, std::uint64_t seed, int threads = 1);

 private:
  struct Entry {
    Signature signature;
    Level level;
    std::uint64_t seed;
    Domain domain;
  };
  std::optional<Entry> last_;
};

}  // namespace halfcheck::verify
