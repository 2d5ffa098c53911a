#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "verify/numbers/relation.hpp"
#include "verify/scalar/subject/lane.hpp"
#include "verify/scalar/subject/native.hpp"
#include "verify/scalar/subject/routine.hpp"

// Makes scalar subjects of functions on pairs. The case goes in one lane and other values in the other, so that a lane
// that is swapped, copied or leaked into gives a wrong result. The lane is data rather than a template argument:
// one kernel serves both, and no compiler can drop the work of the lane that is not read.
namespace halfcheck::verify {

/// A word twice as wide, with `word` in `lane` and `other` in the other.
template <class Word>
HALFCHECK_HOST_DEVICE constexpr auto in_lane(Lane lane, Word word, Word other) {
  using Wide = std::conditional_t<sizeof(Word) == 2, std::uint32_t, std::uint64_t>;
  const Wide low = lane == Lane::low ? word : other;
  const Wide high = lane == Lane::low ? other : word;
  return low | (high << (8 * sizeof(Word)));
}

template <class Word, class Wide>
HALFCHECK_HOST_DEVICE constexpr Word from_lane(Lane lane, Wide wide) {
  return static_cast<Word>(wide >> (8 * sizeof(Word) * static_cast<unsigned>(lane)));
}

/// `function(a, b, c)` on pairs, as a function on the bits of one lane. `Pair` holds two 16-bit floats, and `FloatPair`
/// two floats. A lane that stands for a truth value must be `truth` or zero; anything else gives 0xff.
template <class Function, class Pair, class FloatPair, class Callable>
struct OnLane {
  using Result = typename Shape<Function>::Result;

  Callable function;
  Lane lane;
  std::uint16_t truth = 0;
  std::uint32_t flipped = 0;  ///< The bits of the other lane that differ from the usual neighbour's.

#ifdef __NVCC__
#pragma nv_exec_check_disable  // each instance is called only where its callable can run
#endif
  template <class A, class B, class C>
  HALFCHECK_HOST_DEVICE typename Result::Word operator()(A a, B b, C c) const {
    const auto pair = function(spread(a, 0), spread(b, 1), spread(c, 2));
    if constexpr (Result::bits == 32) {
      return from_lane<std::uint32_t>(lane, same_bits<std::uint64_t>(pair));
    } else if constexpr (Result::bits == 16) {
      return from_lane<std::uint16_t>(lane, same_bits<std::uint32_t>(pair));
    } else {
      const auto bits = from_lane<std::uint16_t>(lane, same_bits<std::uint32_t>(pair));
      return static_cast<std::uint8_t>(bits == truth ? 1 : (bits == 0 ? 0 : 0xff));
    }
  }

 private:
  HALFCHECK_HOST_DEVICE NoOperand spread(NoOperand /*none*/, unsigned /*k*/) const { return {}; }
  HALFCHECK_HOST_DEVICE Pair spread(std::uint16_t word, unsigned k) const {
    return same_bits<Pair>(in_lane(lane, word, static_cast<std::uint16_t>(neighbour_of(word, k) ^ flipped)));
  }
  HALFCHECK_HOST_DEVICE FloatPair spread(float value, unsigned k) const {
    const auto word = same_bits<std::uint32_t>(value);
    return same_bits<FloatPair>(in_lane(lane, word, neighbour_of(word, k) ^ flipped));
  }
};

/// The routine of one lane, from an OnLane. `place` is one such as OnHost.
template <class Place, class Adapter>
Routine lane_routine(const Place& place, Adapter adapter) {
  Routine routine = place.template routine<std::uint16_t>(adapter);
  adapter.flipped = ~0U;
  routine.has_other_lane = true;
  routine.beside_others = place.template routine<std::uint16_t>(adapter).state;
  return routine;
}

/// `Count` values side by side, as CUDA's vectors hold them. Two of four bits share a byte.
template <class T, unsigned Count>
struct SideBySide {
  using Word = typename T::Word;
  static constexpr unsigned per_word = T::bits == 4 && Count > 1 ? 2 : 1;
  static constexpr auto mask = static_cast<Word>(per_word == 2 ? 0xf : ~std::uint64_t{0});

  Word words[Count / per_word];  // NOLINT(modernize-avoid-c-arrays): std::array has no device members

  /// `word` in one lane, and a different value in each other, or with `flipped` yet another.
  HALFCHECK_HOST_DEVICE static SideBySide around(unsigned lane, Word word, Word flipped) {
    constexpr Type type = T::type;
    SideBySide made{};
    for (unsigned k = 0; k < Count; ++k) {
      const auto other = static_cast<Word>((neighbour_of(word, k) ^ flipped) & type.mask());
      made.words[k / per_word] |= static_cast<Word>((Count == 1 || k == lane ? word : other) << k % per_word * 4);
    }
    return made;
  }

  HALFCHECK_HOST_DEVICE SideBySide<T, 2> pair(unsigned n) const { return {{words[2 * n], words[2 * n + 1]}}; }

  HALFCHECK_HOST_DEVICE Word at(unsigned lane) const {
    Word found = 0;
    for (unsigned k = 0; k < Count; ++k) {
      if (Count == 1 || k == lane) found = static_cast<Word>(words[k / per_word] >> k % per_word * 4 & mask);
    }
    return found;
  }
};

/// A conversion of `Count` values at once, as a function on the bits of one. `function` gets a SideBySide.
template <class From, class To, unsigned Count, class Callable>
struct OnLaneOf {
  Callable function;
  unsigned lane;
  std::uint64_t flipped = 0;

#ifdef __NVCC__
#pragma nv_exec_check_disable  // each instance is called only where its callable can run
#endif
  template <class A>
  HALFCHECK_HOST_DEVICE typename To::Word operator()(A a, NoOperand b, NoOperand c) const {
    using Word = typename From::Word;
    const auto operands = SideBySide<From, Count>::around(lane, same_bits<Word>(a), static_cast<Word>(flipped));
    return same_bits<SideBySide<To, Count>>(function(operands, b, c)).at(lane);
  }
};

struct TwoOperands {
  std::uint16_t a;
  std::uint16_t b;
};

/// Operands of which `predicate` is `wanted`.
constexpr TwoOperands operands_where(Format format, Relation predicate, bool wanted) {
  const auto one = static_cast<std::uint16_t>(format.one());
  const auto two = static_cast<std::uint16_t>(format.one() + format.min_normal());
  if (includes(predicate, Relation::lt) == wanted) return {one, two};
  if (includes(predicate, Relation::gt) == wanted) return {two, one};
  return {two, two};
}

/// A comparison that is true only if it is in both lanes, as a function on the bits of one. Beside operands that
/// satisfy it, it must follow the lane. Beside operands that do not, it must be false, or the result is over 1.
template <class Pair, class Callable>
struct OnBothLanes {
  Callable function;
  Lane lane;
  TwoOperands satisfying;
  TwoOperands failing;

#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
  HALFCHECK_HOST_DEVICE std::uint8_t operator()(std::uint16_t a, std::uint16_t b, NoOperand none) const {
    const bool followed = function(pair(a, satisfying.a), pair(b, satisfying.b), none);
    const bool overruled = function(pair(a, failing.a), pair(b, failing.b), none);
    return static_cast<std::uint8_t>((followed ? 1 : 0) | (overruled ? 2 : 0));
  }

 private:
  HALFCHECK_HOST_DEVICE Pair pair(std::uint16_t word, std::uint16_t other) const {
    return same_bits<Pair>(in_lane(lane, word, other));
  }
};

}  // namespace halfcheck::verify
