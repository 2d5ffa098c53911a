#pragma once

#include <cstddef>
#include <cstdint>

#include <halfcheck/detail/erased.hpp>
#include <halfcheck/detail/neighbour.hpp>

namespace halfcheck::detail {

/// A function on pairs of halves, as a function on the bits of one lane.
template <class Pair, class Callable>
struct OneLane {
  Callable callable;
  unsigned shift;
  std::uint16_t flipped;  ///< The bits of the other lane that differ from the usual neighbour's.

#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
  template <class... Words>
  HALFCHECK_HOST_DEVICE std::uint16_t operator()(Words... words) const {
    return call(std::index_sequence_for<Words...>{}, words...);
  }

 private:
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
  template <std::size_t... K, class... Words>
  HALFCHECK_HOST_DEVICE std::uint16_t call(std::index_sequence<K...> /*operands*/, Words... words) const {
    return static_cast<std::uint16_t>(with_bits_of<std::uint32_t>(callable(beside_another(words, K)...)) >> shift);
  }

  HALFCHECK_HOST_DEVICE Pair beside_another(std::uint16_t word, std::size_t k) const {
    const std::uint32_t other = neighbour_of(word, k) ^ flipped;
    return with_bits_of<Pair>((std::uint32_t{word} << shift) | (other << (16 - shift)));
  }
};

/// For the low lane and then the high: beside the usual neighbours, and beside their complements.
using ErasedLanes = std::array<std::array<ErasedFunction, 2>, 2>;

template <class Signature>
struct Lanes;

template <class R, class Pair, class... Rest>
struct Lanes<R(Pair, Rest...)> {
  using Bits = std::uint16_t;
  using OnBits = std::conditional_t<sizeof...(Rest) == 0, Bits(Bits),
                                    std::conditional_t<sizeof...(Rest) == 1, Bits(Bits, Bits), Bits(Bits, Bits, Bits)>>;

  template <class Place, class Callable>
  static ErasedLanes erase(const Callable& callable) {
    ErasedLanes lanes;
    for (unsigned i = 0; i < 4; ++i) {
      lanes[i / 2][i % 2] = Place::template erase<OnBits>(
          OneLane<Pair, Callable>{callable, i / 2 * 16, static_cast<std::uint16_t>(i % 2 * 0xffff)});
    }
    return lanes;
  }
};

}  // namespace halfcheck::detail
