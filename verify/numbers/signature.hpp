#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>

#include "verify/numbers/type.hpp"

namespace halfcheck::verify {

inline constexpr std::size_t max_operands = 3;

/// The operands of one case, side by side in one word with the first operand highest. Counting through these words
/// visits floats in the order of their bits, and pairs by `a` and then `b`.
using Packed = std::uint64_t;

struct Signature {
  Type result;
  std::size_t arity = 0;
  std::array<Type, max_operands> operands{};

  /// The number of bits below operand `k` in a Packed word.
  constexpr int shift(std::size_t k) const {
    int below = 0;
    for (std::size_t later = k + 1; later < arity; ++later) below += operands[later].bits;
    return below;
  }
  constexpr int input_bits() const { return shift(0) + operands[0].bits; }
  constexpr std::uint64_t operand(Packed packed, std::size_t k) const {
    return (packed >> shift(k)) & operands[k].mask();
  }

  friend constexpr bool operator==(const Signature&, const Signature&) = default;
};

/// A Signature at compile time, written as a function type of tags: `Shape<Bool(F16, F16)>`.
template <class Function>
struct Shape;

template <class R, class... Operands>
struct Shape<R(Operands...)> {
  using Result = R;
  template <std::size_t K>
  using Operand = std::tuple_element_t<K, std::tuple<Operands...>>;

  static constexpr std::size_t arity = sizeof...(Operands);
  static constexpr Signature signature{.result = R::type, .arity = arity, .operands = {Operands::type...}};
  static constexpr int input_bits = signature.input_bits();
  template <std::size_t K>
  static constexpr int shift = signature.shift(K);

  template <std::size_t K>
  HALFCHECK_HOST_DEVICE static constexpr typename Operand<K>::Word operand(Packed packed) {
    return static_cast<typename Operand<K>::Word>(packed >> shift<K>);
  }

  /// Calls `function` with the operands of `packed`.
  template <class Function>
  HALFCHECK_HOST_DEVICE static constexpr auto unpack(Packed packed, const Function& function) {
    if constexpr (arity == 1) {
      return function(operand<0>(packed));
    } else if constexpr (arity == 2) {
      return function(operand<0>(packed), operand<1>(packed));
    } else {
      return function(operand<0>(packed), operand<1>(packed), operand<2>(packed));
    }
  }

  /// Calls `function` with element `i` of each operand array.
  template <class Function>
  HALFCHECK_HOST_DEVICE static auto load(const void* a, const void* b, const void* c, std::size_t i,
                                         const Function& function) {
    if constexpr (arity == 1) {
      return function(element<0>(a, i));
    } else if constexpr (arity == 2) {
      return function(element<0>(a, i), element<1>(b, i));
    } else {
      return function(element<0>(a, i), element<1>(b, i), element<2>(c, i));
    }
  }

 private:
  template <std::size_t K>
  HALFCHECK_HOST_DEVICE static typename Operand<K>::Word element(const void* array, std::size_t i) {
    return static_cast<const typename Operand<K>::Word*>(array)[i];
  }
};

class Domain;

/// Operand arrays and a result array of `count` elements each, all on one target.
struct Batch {
  const void* a = nullptr;
  const void* b = nullptr;
  const void* c = nullptr;
  void* results = nullptr;
  std::size_t count = 0;
  // Only references are told these.
  bool consecutive = false;  ///< The packed operands count up by one.
  const Domain* domain = nullptr;
  std::uint64_t first = 0;  ///< The index in the domain.
};

}  // namespace halfcheck::verify
