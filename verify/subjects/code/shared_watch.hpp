#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "verify/numbers/signature.hpp"
#include "verify/run/watch.hpp"

namespace halfcheck::verify {

/// A call of the user's code that has not returned.
struct OpenCall {
  std::uint64_t number = 0;  ///< No other call has it.
  std::string label{};
  std::vector<Packed> listed{};
  Range consecutive{};  ///< Its inputs, unless they are listed.

  std::uint64_t size() const { return listed.empty() ? consecutive.size() : listed.size(); }
  Packed first() const { return listed.empty() ? consecutive.first : listed.front(); }
};

/// Keeps each thread's call in memory that is shared with the child processes made after it. So the parent can see
/// that a call takes too long, and what a child was doing when it died.
class SharedWatch : public Watch {
 public:
  explicit SharedWatch(int threads);
  ~SharedWatch() override;

  std::uint64_t& enter(const Call& call) override;
  void leave() override;

  std::vector<std::uint64_t> open_numbers() const;
  /// Only once the child has ended. They are in the order of their inputs.
  std::vector<OpenCall> open_calls() const;
  /// How many times the timeout a call may take: the one very long batch does the work of many.
  double patience_with(std::uint64_t number) const;

 private:
  struct Slot;
  Slot& own_slot();

  Slot* slots_;
  std::size_t count_;
  std::atomic<std::size_t> taken_ = 0;
};

}  // namespace halfcheck::verify
