#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "verify/system/errors.hpp"

// Finding a name among the valid ones, and what to say if it is none of them.
namespace halfcheck::verify {

/// Whether a shell pattern matches the whole of `id`. `*` also matches `/`.
bool matches(std::string_view glob, std::string_view id);

/// "a, b or c": up to three of `valid` that are nearest to `name`.
std::string nearest_names(std::string_view name, std::vector<std::string> valid);

/// "unknown operation 'f16_gtt'; nearest: f16_gt, f16_gtu or f16_ge"
UsageError unknown(std::string_view kind, std::string_view name, std::vector<std::string> valid);

/// The value among `values` that name_of() calls `name`. Throws UsageError.
template <class Values>
auto choose(std::string_view kind, std::string_view name, const Values& values) {
  std::vector<std::string> valid;
  for (const auto& value : values) {
    if (name_of(value) == name) return value;
    valid.emplace_back(name_of(value));
  }
  throw unknown(kind, name, valid);
}

}  // namespace halfcheck::verify
