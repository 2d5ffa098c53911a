#pragma once

#include <string>
#include <utility>

#include "verify/adapter/native.hpp"
#include "verify/engine/subject.hpp"

namespace halfcheck::verify {

/// A host subject from `function(a, b, c)`, whose 16-bit float operands have type `Half`.
template <class Function, class Half, class Callable>
Subject host_subject(Callable function) {
  return {.target = Target::cpu, .run = [on_words = OnWords<Function, Half, Callable>{function}](const Batch& arrays) {
            const Batch batch = arrays;  // a copy that no store to the results can alias
            auto* results = static_cast<typename Shape<Function>::Result::Word*>(batch.results);
            for (std::size_t i = 0; i < batch.count; ++i) {
              results[i] = Shape<Function>::load(batch.a, batch.b, batch.c, i, on_words);
            }
          }};
}

inline Subject unavailable_subject(Target target, std::string reason) {
  return {.target = target, .unavailable = std::move(reason)};
}

}  // namespace halfcheck::verify
