#include "verify/engine/scan.hpp"

#include <algorithm>
#include <array>

#include "verify/device/guarded_buffer.hpp"
#include "verify/engine/digest.hpp"

namespace halfcheck::verify {
namespace {

alignas(64) constexpr auto column_keys = [] {
  std::array<std::uint32_t, digest_columns> keys{};
  for (std::uint32_t column = 0; column < digest_columns; ++column) keys[column] = column_key(column);
  return keys;
}();

template <class Word>
Scan scan_words(const Word* got, const Word* want, std::uint64_t first, std::size_t count, Word fill) {
  const std::uint32_t row = row_key(first);
  const std::uint32_t* columns = column_keys.data() + first % digest_columns;
  std::uint64_t digest = 0;
  Word difference = 0;
  auto nearest_to_fill = static_cast<Word>(~Word{0});
  for (std::size_t i = 0; i < count; ++i) {
    if constexpr (sizeof(Word) == 8) {
      digest += digest_term(first + i, got[i], 64);
    } else {
      digest += keyed_term(row, columns[i], got[i]);
    }
    difference |= static_cast<Word>(got[i] ^ want[i]);
    nearest_to_fill = std::min(nearest_to_fill, static_cast<Word>(got[i] ^ fill));
  }
  return {.digest = digest, .differs = difference != 0, .holds_fill = nearest_to_fill == 0};
}

template <class Word>
bool only_nans_differ(const Word* got, const Word* want, std::size_t count, Word magnitude, Word infinity) {
  Word difference = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Word smaller = std::min<Word>(got[i] & magnitude, want[i] & magnitude);
    difference |= smaller > infinity ? Word{0} : static_cast<Word>(got[i] ^ want[i]);
  }
  return difference == 0;
}

}  // namespace

Scan scan(Type type, const void* got, const void* want, std::uint64_t first, std::size_t count, Isa isa) {
  return with_word(type, [&]<class Word>(Word) {
    return vectorised<scan_words<Word>>(isa, static_cast<const Word*>(got), static_cast<const Word*>(want), first,
                                        count, static_cast<Word>(filled_with(type, first_fill)));
  });
}

bool differ_only_in_nan(Type type, const Rules& rules, const void* got, const void* want, std::size_t count, Isa isa) {
  if (!type.is_floating() || rules.canonical_nan) return false;
  return with_word(type, [&]<class Word>(Word) {
    return vectorised<only_nans_differ<Word>>(isa, static_cast<const Word*>(got), static_cast<const Word*>(want), count,
                                              static_cast<Word>(type.format.magnitude_mask()),
                                              static_cast<Word>(type.format.infinity()));
  });
}

}  // namespace halfcheck::verify
