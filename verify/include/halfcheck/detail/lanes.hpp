#pragma once

#include <cstddef>
#include <cstdint>

#include <halfcheck/detail/erased.hpp>
#include <halfcheck/detail/neighbour.hpp>

namespace halfcheck::detail {

enum class Beside : std::uint8_t { neighbour, its_complement, itself };

/// A function on pairs of halves, as a function on the bits of one lane.
template <class Pair, class Callable>
struct OneLane {
  Callable callable;
  unsigned shift;
  Beside beside;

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
    const std::uint32_t other =
        beside == Beside::itself ? word : neighbour_of(word, k) ^ (beside == Beside::neighbour ? 0 : 0xffffU);
    return with_bits_of<Pair>((std::uint32_t{word} << shift) | (other << (16 - shift)));
  }
};

/// For the low lane and then the high: one for each Beside.
using ErasedLanes = std::array<std::array<ErasedFunction, 3>, 2>;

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
    for (unsigned i = 0; i < 6; ++i) {
      lanes[i / 3][i % 3] =
          Place::template erase<OnBits>(OneLane<Pair, Callable>{callable, i / 3 * 16, static_cast<Beside>(i % 3)});
    }
    return lanes;
  }
};

}  // namespace halfcheck::detail
