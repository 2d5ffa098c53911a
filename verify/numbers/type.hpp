#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <vector>
#include "verify/numbers/formats.hpp"

namespace halfcheck::verify {

/// What a pattern of bits stands for. The engine moves bits; only a Type gives them a value.
struct Type {
  enum class Kind : std::uint8_t { floating, signed_integer, unsigned_integer, boolean };

  Kind kind = Kind::boolean;
  int bits = 8;
  Format format{};  ///< Floating types only.

  HALFCHECK_HOST_DEVICE constexpr bool is_floating() const { return kind == Kind::floating; }
  HALFCHECK_HOST_DEVICE constexpr bool is_signed_integer() const { return kind == Kind::signed_integer; }
  /// fp8, fp6 or fp4. One value takes the low bits of a byte.
  HALFCHECK_HOST_DEVICE constexpr bool is_small_float() const { return is_floating() && bits <= 8; }
  HALFCHECK_HOST_DEVICE constexpr std::size_t bytes() const { return static_cast<std::size_t>(bits + 7) / 8; }
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t mask() const { return ~std::uint64_t{0} >> (64 - bits); }
  HALFCHECK_HOST_DEVICE constexpr std::uint64_t top_bit() const { return std::uint64_t{1} << (bits - 1); }

  friend constexpr bool operator==(const Type&, const Type&) = default;
};

constexpr Type type_of(Format format) { return {Type::Kind::floating, format.width(), format}; }

// The same types at compile time. `Word` holds a pattern in memory.
template <std::size_t Row>
struct FloatingTag {
  static constexpr Format format = formats[Row].format;
  static constexpr Type type = type_of(format);
  static constexpr int bits = type.bits;
  using Word = std::conditional_t<bits <= 16, std::conditional_t<bits <= 8, std::uint8_t, std::uint16_t>,
                                  std::conditional_t<bits <= 32, std::uint32_t, std::uint64_t>>;
};

template <class W, Type::Kind K>
struct WholeTag {
  using Word = W;
  static constexpr int bits = 8 * sizeof(W);
  static constexpr Type type{.kind = K, .bits = bits};
};

using F16 = FloatingTag<position_of(binary16)>;
using BF16 = FloatingTag<position_of(bfloat16)>;
using F32 = FloatingTag<position_of(binary32)>;
using F64 = FloatingTag<position_of(binary64)>;
using E4M3 = FloatingTag<position_of("e4m3")>;
using E5M2 = FloatingTag<position_of("e5m2")>;
using E4M3FNUZ = FloatingTag<position_of("e4m3fnuz")>;
using E5M2FNUZ = FloatingTag<position_of("e5m2fnuz")>;
using E2M3 = FloatingTag<position_of("e2m3")>;
using E3M2 = FloatingTag<position_of("e3m2")>;
using E2M1 = FloatingTag<position_of("e2m1")>;
using E8M0 = FloatingTag<position_of("e8m0")>;
using I8 = WholeTag<std::uint8_t, Type::Kind::signed_integer>;
using I16 = WholeTag<std::uint16_t, Type::Kind::signed_integer>;
using I32 = WholeTag<std::uint32_t, Type::Kind::signed_integer>;
using I64 = WholeTag<std::uint64_t, Type::Kind::signed_integer>;
using U8 = WholeTag<std::uint8_t, Type::Kind::unsigned_integer>;
using U16 = WholeTag<std::uint16_t, Type::Kind::unsigned_integer>;
using U32 = WholeTag<std::uint32_t, Type::Kind::unsigned_integer>;
using U64 = WholeTag<std::uint64_t, Type::Kind::unsigned_integer>;
using Bool = WholeTag<std::uint8_t, Type::Kind::boolean>;

/// Calls `function` with the tag of each format whose word is `Bits` wide, in the order of the rows.
template <int Bits, std::size_t Row = 0, class Function>
void for_each_format(const Function& function) {
  if constexpr (Row < formats.size()) {
    if constexpr (8 * FloatingTag<Row>::type.bytes() == Bits) function(FloatingTag<Row>{});
    for_each_format<Bits, Row + 1>(function);
  }
}

inline std::vector<Type> all_types() {
  std::vector<Type> types{I8::type,  I16::type, I32::type, I64::type, U8::type,
                          U16::type, U32::type, U64::type, Bool::type};
  for (const FormatRow& row : formats) types.push_back(type_of(row.format));
  return types;
}

/// Calls `function` with a zero of the unsigned type that is as wide as `type`.
template <class Function>
decltype(auto) with_word(Type type, Function function) {
  switch (type.bytes()) {
    case 1: return function(std::uint8_t{});
    case 2: return function(std::uint16_t{});
    case 4: return function(std::uint32_t{});
    default: return function(std::uint64_t{});
  }
}

/// Element `index` of an array of `type`.
inline std::uint64_t load_bits(Type type, const void* array, std::size_t index) {
  return with_word(type, [&](auto word) -> std::uint64_t {
    std::memcpy(&word, static_cast<const std::byte*>(array) + index * sizeof word, sizeof word);
    return word;
  });
}

inline void store_bits(Type type, void* array, std::size_t index, std::uint64_t bits) {
  with_word(type, [&](auto word) {
    word = static_cast<decltype(word)>(bits);
    std::memcpy(static_cast<std::byte*>(array) + index * sizeof word, &word, sizeof word);
  });
}

}  // namespace halfcheck::verify
