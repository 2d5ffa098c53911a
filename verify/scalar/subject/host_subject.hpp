#pragma once

#include <string>
#include <utility>

#include "verify/scalar/subject/native.hpp"
#include "verify/scalar/subject/routine.hpp"

namespace halfcheck::verify {

template <class Function, class OnWords>
void run_on_host(const OnWords& on_words, const Batch& arrays) {
  const Batch batch = arrays;  // a copy that no store to the results can alias
  auto* results = static_cast<typename Shape<Function>::Result::Word*>(batch.results);
  for (std::size_t i = 0; i < batch.count; ++i) {
    results[i] = Shape<Function>::load(batch.a, batch.b, batch.c, i, on_words);
  }
}

/// A host subject from `function(a, b, c)`, whose 16-bit float operands have type `Half`.
template <class Function, class Half, class Callable>
Subject host_subject(Callable function) {
  return {.target = Target::cpu, .run = [on_words = OnWords<Function, Half, Callable>{function}](const Batch& batch) {
            run_on_host<Function>(on_words, batch);
          }};
}

template <class Function, class OnWords>
void run_held_on_host(const Routine::State& state, const Batch& batch) {
  run_on_host<Function>(OnWords(state.as<OnWords>()), batch);
}

/// Makes routines of small callables, as host_subject() makes subjects of any.
template <class Function>
struct OnHost {
  template <class Half, class Callable>
  Routine routine(Callable function) const {
    using Held = OnWords<Function, Half, Callable>;
    Routine made{.run = run_held_on_host<Function, Held>};
    made.state.hold(Held{function});
    return made;
  }
};

inline Subject unavailable_subject(Target target, std::string reason) {
  return {.target = target, .unavailable = std::move(reason)};
}

}  // namespace halfcheck::verify
