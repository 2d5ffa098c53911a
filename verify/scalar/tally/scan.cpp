#include "verify/scalar/tally/scan.hpp"

#include <algorithm>
#include <array>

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
// A whole row of 16-bit results is the usual case, and worth writing out: GCC widens each lane before it squares it,
// where the processor can square the even and the odd lanes in place.
// NOLINTBEGIN(portability-simd-intrinsics)
[[gnu::target("avx512f")]] std::uint64_t digest_row_avx512(const std::uint16_t* got, std::uint32_t row) {
  using Lanes [[gnu::vector_size(64)]] = std::uint64_t;
  constexpr __mmask16 all = 0xffff;  // GCC 12 warns of an uninitialised value in the forms without a mask
  const __m512i rows = _mm512_set1_epi32(static_cast<int>(row));
  Lanes sums{};
  for (std::size_t i = 0; i < digest_columns; i += 16) {
    const __m512i outputs =
        _mm512_maskz_cvtepu16_epi32(all, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(got + i)));
    const __m512i even = _mm512_add_epi32(_mm512_mullo_epi32(rows, _mm512_load_si512(&column_keys[i])), outputs);
    const auto odd = reinterpret_cast<__m512i>(reinterpret_cast<Lanes>(even) >> 32);
    sums += reinterpret_cast<Lanes>(
        _mm512_add_epi64(_mm512_maskz_mul_epu32(0xff, even, even), _mm512_maskz_mul_epu32(0xff, odd, odd)));
  }
  return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
}

[[gnu::target("avx2")]] std::uint64_t digest_row_avx2(const std::uint16_t* got, std::uint32_t row) {
  using Lanes [[gnu::vector_size(32)]] = std::uint64_t;
  const __m256i rows = _mm256_set1_epi32(static_cast<int>(row));
  Lanes sums{};
  for (std::size_t i = 0; i < digest_columns; i += 8) {
    const __m256i outputs = _mm256_cvtepu16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(got + i)));
    const __m256i columns = _mm256_load_si256(reinterpret_cast<const __m256i*>(&column_keys[i]));
    const __m256i even = _mm256_add_epi32(_mm256_mullo_epi32(rows, columns), outputs);
    const __m256i odd = _mm256_srli_epi64(even, 32);
    sums += reinterpret_cast<Lanes>(_mm256_add_epi64(_mm256_mul_epu32(even, even), _mm256_mul_epu32(odd, odd)));
  }
  return sums[0] + sums[1] + sums[2] + sums[3];
}
// NOLINTEND(portability-simd-intrinsics)
#endif

template <class Word>
std::uint64_t digest_of(const Word* got, std::uint64_t first, std::size_t count, Isa isa) {
#ifdef __x86_64__
  if constexpr (sizeof(Word) == 2) {
    if (count == digest_columns && isa == Isa::avx512) return digest_row_avx512(got, row_key(first));
    if (count == digest_columns && isa == Isa::avx2) return digest_row_avx2(got, row_key(first));
  }
#endif
  return vectorised<digest_words<Word>>(isa, got, first, count);
}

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
    Scan found = vectorised<compare_words<Word>>(isa, words, static_cast<const Word*>(want), count,
                                                 static_cast<Word>(filled_with(type, first_fill)));
    found.digest = digest_of(words, first, count, isa);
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
