#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace halfcheck::properties {

/// Something that every correct subject does. `body` draws its inputs with RapidCheck's `*generator`, and states
/// the law with RC_ASSERT.
struct Law {
  std::string name;
  std::function<void()> body;
};

struct Outcome {
  bool holds = false;
  /// If it does not: the shrunk counterexample, and the seed that replays it.
  std::string message;
};

/// HALFCHECK_SEED from the environment, or 1.
std::uint64_t default_seed();

/// Tries `law` on `cases` generated inputs. A law that discards too many of them does not hold.
Outcome check_law(const Law& law, int cases, std::uint64_t seed = default_seed());

}  // namespace halfcheck::properties
