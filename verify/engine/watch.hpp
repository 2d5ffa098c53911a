#pragma once

#include <string_view>

#include "verify/domain/domain.hpp"
#include "verify/engine/indexing.hpp"

namespace halfcheck::verify {

/// What a subject is being run on: cases of a domain, or a named tensor case.
struct Call {
  const Domain* domain = nullptr;
  Range range{};
  std::string_view label{};
};

/// Is told when each thread starts a subject, and when the subject has returned. After an exception it is not told.
class Watch {
 public:
  Watch() = default;
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  Watch(Watch&&) = delete;
  Watch& operator=(Watch&&) = delete;
  virtual ~Watch() = default;

  virtual void enter(const Call& call) = 0;
  virtual void leave() = 0;
};

inline void enter(Watch* watch, const Call& call) {
  if (watch != nullptr) watch->enter(call);
}

inline void leave(Watch* watch) {
  if (watch != nullptr) watch->leave();
}

}  // namespace halfcheck::verify
