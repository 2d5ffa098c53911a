#pragma once

#include <cstdint>
#include <optional>

#include "verify/domain/domain.hpp"
#include "verify/numbers/contract.hpp"

namespace halfcheck::verify {

/// Whether `level` visits every input of an operation.
bool is_exhaustive(const Signature& signature, Level level);

/// The inputs that `level` visits: all of them, or else the boundaries and a seeded sample. The threads that
/// list them make no difference to the list.
Domain domain_for(const Signature& signature, Level level, std::uint64_t seed, int threads = 1);

/// Whether C++ defines the conversion of a pattern to an integer type: whether the type can hold its truncation.
bool is_in_range(const Signature& signature, Packed input);

/// Every pattern that is in range.
Domain in_range_domain(const Signature& signature);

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
