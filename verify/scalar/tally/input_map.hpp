#pragma once

#include <cstddef>
#include <cstdint>

#include "verify/numbers/signature.hpp"
#include "verify/report/limits.hpp"

// Two pictures of a domain, of one size whatever the domain's. Stored reports hold them, so they can never change.
namespace halfcheck::verify {

/// The top 16 bits of the first operand.
HALFCHECK_HOST_DEVICE constexpr std::uint32_t leading_bits(int operand_bits, int arity, Packed input) {
  const int bits = operand_bits * arity;
  return static_cast<std::uint32_t>(bits >= 16 ? input >> (bits - 16) : input << (16 - bits));
}

/// The cell of a 256 by 256 map: the top 16 bits of a lone operand, or the top byte of each of the first two.
HALFCHECK_HOST_DEVICE constexpr std::uint32_t map_cell(int operand_bits, int arity, Packed input) {
  const std::uint32_t first = leading_bits(operand_bits, arity, input);
  return arity == 1 ? first : (first & 0xff00U) | (static_cast<std::uint32_t>(input >> (16 * arity - 24)) & 0xffU);
}

HALFCHECK_HOST_DEVICE constexpr std::uint32_t error_bin(int operand_bits, int arity, Packed input) {
  return leading_bits(operand_bits, arity, input) >> 6;
}

}  // namespace halfcheck::verify
