#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace halfcheck::verify {

/// The functions of one 16-bit float whose reference is the oracle's table.
enum class Unary : std::uint8_t {
  identity,
  neg,
  abs,
  trunc,
  floor,
  ceil,
  rint,
  round,
  rcp,
  sqrt,
  rsqrt,
  exp,
  exp2,
  exp10,
  expm1,
  log,
  log2,
  log10,
  log1p,
  sin,
  cos,
  tanh,
  erf,
  sigmoid,
  silu,
  softplus,
  gelu,
  gelu_tanh,
};

inline constexpr std::array<std::string_view, static_cast<std::size_t>(Unary::gelu_tanh) + 1> unary_names{
    "identity", "neg",  "abs",  "trunc",   "floor", "ceil",     "rint", "round",    "rcp",   "sqrt",
    "rsqrt",    "exp",  "exp2", "exp10",   "expm1", "log",      "log2", "log10",    "log1p", "sin",
    "cos",      "tanh", "erf",  "sigmoid", "silu",  "softplus", "gelu", "gelu_tanh"};

constexpr std::string_view name_of(Unary function) { return unary_names.at(static_cast<std::size_t>(function)); }

}  // namespace halfcheck::verify
