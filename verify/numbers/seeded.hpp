#pragma once

#include <cstdint>

#include <halfcheck/config.hpp>

namespace halfcheck::verify {

/// A bijection on 64-bit words in which every input bit reaches every output bit (the constants of SplitMix64).
HALFCHECK_HOST_DEVICE constexpr std::uint64_t scramble(std::uint64_t word) {
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9U;
  word = (word ^ (word >> 27)) * 0x94d049bb133111ebU;
  return word ^ (word >> 31);
}

/// Draw number `n` of `seed`. Unlike the standard distributions, it is the same with every library and target.
HALFCHECK_HOST_DEVICE constexpr std::uint64_t draw(std::uint64_t seed, std::uint64_t n) {
  return scramble(scramble(seed) + (n + 1) * 0x9e3779b97f4a7c15U);
}

/// The draws of one seed, in order.
class Draws {
 public:
  explicit constexpr Draws(std::uint64_t seed) : seed_(seed) {}
  constexpr std::uint64_t next() { return draw(seed_, count_++); }
  constexpr std::uint64_t below(std::uint64_t bound) { return next() % bound; }

 private:
  std::uint64_t seed_;
  std::uint64_t count_ = 0;
};

}  // namespace halfcheck::verify
