#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include <boost/core/noncopyable.hpp>
#include "verify/run/indexing.hpp"

namespace halfcheck::verify {

class Domain;

/// What a subject is being run on: cases of a domain, or a named tensor case.
struct Call {
  const Domain* domain = nullptr;
  Range range{};
  std::string_view label{};
};

/// Is told when each thread starts a subject, and when the subject has returned. After an exception it is not told.
class Watch : boost::noncopyable {
 public:
  virtual ~Watch() = default;

  /// Returns the thread's counter, which is odd until leave(). It has hung if that stands still.
  virtual std::uint64_t& enter(const Call& call) = 0;
  virtual void leave() = 0;
};

/// Shows the thread's watch, if it has one, that the subject is alive although the batch or the case goes on.
class Pulse {
 public:
  /// One call of the user's code has returned.
  void operator()() {
    if (counter_ != nullptr) std::atomic_ref(*counter_).store(count_ += 2, std::memory_order_relaxed);
  }

  // NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a subject is given no context
  static inline thread_local std::uint64_t* counter_of_thread = nullptr;

 private:
  std::uint64_t* counter_ = counter_of_thread;
  std::uint64_t count_ = counter_ != nullptr ? *counter_ : 0;
};

inline void enter(Watch* watch, const Call& call) {
  Pulse::counter_of_thread = watch != nullptr ? &watch->enter(call) : nullptr;
}

inline void leave(Watch* watch) {
  Pulse::counter_of_thread = nullptr;
  if (watch != nullptr) watch->leave();
}

}  // namespace halfcheck::verify
