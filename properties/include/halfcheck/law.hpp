#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace halfcheck {

/// Something that every correct subject does. `body` draws its inputs with RapidCheck's `*generator`, and states
/// the law with RC_ASSERT.
struct Law {
  std::string name;
  std::function<void()> body;
  std::string unavailable{};  ///< Why it cannot be tried here. Empty if it can.
};

class Outcome {
 public:
  enum class State : std::uint8_t { passed, skipped, failed };

  Outcome(State state, std::string summary) : state_(state), summary_(std::move(summary)) {}

  bool passed() const { return state_ == State::passed; }
  bool skipped() const { return state_ == State::skipped; }
  /// A line for each law; for one that is broken, the shrunk counterexample and the seed that replays it.
  const std::string& summary() const { return summary_; }

 private:
  State state_;
  std::string summary_;
};

/// HALFCHECK_SEED from the environment, or 1.
std::uint64_t default_seed();

/// Tries each law on `cases` generated inputs. It fails if there is no law, or if one discards too many inputs.
[[nodiscard]] Outcome check(const std::vector<Law>& laws, int cases = 200, std::uint64_t seed = default_seed());

}  // namespace halfcheck
