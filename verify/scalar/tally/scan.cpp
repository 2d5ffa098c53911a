#include "verify/scalar/tally/scan.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "verify/run/device/guarded_buffer.hpp"
#include "verify/run/digest.hpp"

namespace halfcheck::verify {
namespace {

alignas(64) constexpr auto column_keys = [] {
  std::array<std::uint32_t, digest_columns> keys{};
  for (std::uint32_t column = 0; column < digest_columns; ++column) keys[column] = column_key(column);
  return keys;
}();

template <class Word>
std::uint64_t digest_words(const Word* got, std::uint64_t first, std::size_t count) {
  const std::uint32_t row = row_key(first);
  const std::uint32_t* columns = column_keys.data() + first % digest_columns;
  std::uint64_t digest = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if constexpr (sizeof(Word) == 8) {
      digest += digest_term(first + i, got[i], 64);
    } else {
      digest += keyed_term(row, columns[i], got[i]);
    }
  }
  return digest;
}

#ifdef __x86_64__
// A whole row of 16-bit results is the usual case, and worth writing out. GCC widens each lane before it squares it,
// where the processor can square the even and the odd lanes in place. Two results that share 32 bits are taken apart
// without a shuffle, so the keys of the even and of the odd columns are kept apart too.
alignas(64) constexpr auto split_keys = [] {
  std::array<std::array<std::uint32_t, digest_columns / 2>, 2> keys{};
  for (std::uint32_t column = 0; column < digest_columns; ++column) keys[column % 2][column / 2] = column_key(column);
  return keys;
}();

// NOLINTBEGIN(portability-simd-intrinsics)
struct Avx512 {
  using Wide [[gnu::vector_size(64)]] = std::uint64_t;
  using Words [[gnu::vector_size(64)]] = std::uint32_t;
  using Halves [[gnu::vector_size(64)]] = std::uint16_t;
  [[gnu::target("avx512f")]] static void add_even_squares(Wide& sums, const Wide& lanes) {
    const auto words = reinterpret_cast<__m512i>(lanes);
    // GCC 12 warns of an uninitialised value in the form without a mask.
    sums += reinterpret_cast<Wide>(_mm512_maskz_mul_epu32(0xff, words, words));
  }
};

struct Avx2 {
  using Wide [[gnu::vector_size(32)]] = std::uint64_t;
  using Words [[gnu::vector_size(32)]] = std::uint32_t;
  using Halves [[gnu::vector_size(32)]] = std::uint16_t;
  [[gnu::target("avx2")]] static void add_even_squares(Wide& sums, const Wide& lanes) {
    const auto words = reinterpret_cast<__m256i>(lanes);
    sums += reinterpret_cast<Wide>(_mm256_mul_epu32(words, words));
  }
};
// NOLINTEND(portability-simd-intrinsics)

template <class Lanes>
Scan scan_row(const std::uint16_t* got, const std::uint16_t* want, std::uint32_t row, std::uint16_t fill) {
  using Wide = typename Lanes::Wide;
  using Words = typename Lanes::Words;
  using Halves = typename Lanes::Halves;
  constexpr std::size_t step = sizeof(Halves) / 2;
  std::array<Wide, 2> sums{};
  Halves difference{};
  Halves is_fill{};
#pragma GCC unroll 2
  for (std::size_t i = 0; i < digest_columns; i += step) {
    Halves results;
    Halves wanted;
    std::memcpy(&results, got + i, sizeof results);
    std::memcpy(&wanted, want + i, sizeof wanted);
    difference |= results ^ wanted;
    is_fill |= reinterpret_cast<Halves>(results == fill);
    for (std::size_t odd = 0; odd < 2; ++odd) {
      Words keys;
      std::memcpy(&keys, &split_keys[odd][i / 2], sizeof keys);
      const auto pairs = reinterpret_cast<Words>(results);
      const auto mixed = reinterpret_cast<Wide>(keys * row + (odd == 0 ? pairs & 0xffff : pairs >> 16));
      Lanes::add_even_squares(sums[0], mixed);
      Lanes::add_even_squares(sums[1], mixed >> 32);
    }
  }
  Scan found;
  for (std::size_t lane = 0; lane < sizeof(Wide) / 8; ++lane) {
    found.digest += sums[0][lane] + sums[1][lane];
    found.differs |= reinterpret_cast<Wide>(difference)[lane] != 0;
    found.holds_fill |= reinterpret_cast<Wide>(is_fill)[lane] != 0;
  }
  return found;
}
#endif

template <class Word>
Scan compare_words(const Word* got, const Word* want, std::size_t count, Word fill) {
  Word difference = 0;
  auto nearest_to_fill = static_cast<Word>(~Word{0});
  for (std::size_t i = 0; i < count; ++i) {
    difference |= static_cast<Word>(got[i] ^ want[i]);
    nearest_to_fill = std::min(nearest_to_fill, static_cast<Word>(got[i] ^ fill));
  }
  return {.differs = difference != 0, .holds_fill = nearest_to_fill == 0};
}

template <class Word>
bool only_nans_differ(const Word* got, const Word* want, std::size_t count, Word magnitude, Word last_number) {
  Word difference = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Word smaller = std::min<Word>(got[i] & magnitude, want[i] & magnitude);
    difference |= smaller > last_number ? Word{0} : static_cast<Word>(got[i] ^ want[i]);
  }
  return difference == 0;
}

}  // namespace

Scan scan(Type type, const void* got, const void* want, std::uint64_t first, std::size_t count, Isa isa) {
  return with_word(type, [&]<class Word>(Word) {
    const auto* words = static_cast<const Word*>(got);
    const auto* wanted = static_cast<const Word*>(want);
    const auto fill = static_cast<Word>(filled_with(type, first_fill));
#ifdef __x86_64__
    if constexpr (sizeof(Word) == 2) {
      if (count == digest_columns && isa == Isa::avx512)
        return detail::on_avx512<scan_row<Avx512>>(words, wanted, row_key(first), fill);
      if (count == digest_columns && isa == Isa::avx2)
        return detail::on_avx2<scan_row<Avx2>>(words, wanted, row_key(first), fill);
    }
#endif
    Scan found = vectorised<compare_words<Word>>(isa, words, wanted, count, fill);
    found.digest = vectorised<digest_words<Word>>(isa, words, first, count);
    return found;
  });
}

bool holds_fill(Type type, const void* got, std::size_t count, Isa isa) {
  return with_word(type, [&]<class Word>(Word) {
    const auto* words = static_cast<const Word*>(got);
    const auto fill = static_cast<Word>(filled_with(type, first_fill));
    return vectorised<compare_words<Word>>(isa, words, words, count, fill).holds_fill;
  });
}

bool differ_only_in_nan(Type type, const Rules& rules, const void* got, const void* want, std::size_t count, Isa isa) {
  if (!type.is_floating() || rules.canonical_nan || !type.format.has_nan) return false;
  return with_word(type, [&]<class Word>(Word) {
    return vectorised<only_nans_differ<Word>>(
        isa, static_cast<const Word*>(got), static_cast<const Word*>(want), count,
        static_cast<Word>(type.format.magnitude_mask()),
        static_cast<Word>(type.format.max_finite() + (type.format.has_infinity ? 1 : 0)));
  });
}

}  // namespace halfcheck::verify
