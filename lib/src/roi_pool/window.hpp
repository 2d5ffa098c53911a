#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <halfcheck/detail/roi_geometry.hpp>
#include <halfcheck/format.hpp>
#include <halfcheck/roi_pool.hpp>

#include "strip.hpp"

// The arithmetic that the host and the device share: the winner of one window, and the rounding of a sum.
namespace halfcheck::detail {

inline constexpr int warp = 32;

template <class T>
struct Winner {
  T value;
  std::int32_t cell;
};

template <class T>
inline constexpr Format format_of = sizeof(T) == 2 ? binary16 : (sizeof(T) == 4 ? binary32 : binary64);
template <>
inline constexpr Format format_of<Bfloat16Bits> = bfloat16;

template <class T>
HALFCHECK_HOST_DEVICE T from_bits(std::uint64_t bits) {
  using Word = std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;
  return same_bits<T>(static_cast<Word>(bits));
}

/// The part of a contract that a window needs.
template <class T>
struct WindowRule {
  T start;
  bool propagates_nan;

  static WindowRule of(const RoiPoolContract& contract) {
    constexpr Format format = format_of<T>;
    const bool lowest = contract.no_winner == RoiNoWinner::lowest;
    return {from_bits<T>(lowest ? format.lowest() : format.sign_mask() | format.infinity()),
            contract.nan == RoiNan::propagate};
  }
};

/// Calls `function` with the most lanes, up to 16 bytes, at which every row of a tensor is aligned.
template <class T, class Function>
auto with_lanes(const T* tensor, int width, Function function) {
  const std::uintptr_t alignment = reinterpret_cast<std::uintptr_t>(tensor) | (width * sizeof(T));
  if (alignment % 16 == 0) return function(std::integral_constant<int, 16 / sizeof(T)>{});
  if (alignment % 8 == 0) return function(std::integral_constant<int, 8 / sizeof(T)>{});
  return function(std::integral_constant<int, 1>{});
}

/// A GPU takes several rows in a step, and repeats the last to fill it, so that the lanes of a warp stay together.
#ifdef __CUDA_ARCH__
inline constexpr int rows_at_once = 2;
#else
inline constexpr int rows_at_once = 1;
#endif

/// The first cell in row order whose value `matches`, or -1.
template <class T, class Predicate>
HALFCHECK_HOST_DEVICE std::int32_t first_cell(const T* plane, int width, RoiSpan rows, RoiSpan columns,
                                              Predicate matches) {
  for (int row = rows.begin; row < rows.end; ++row) {
    const int end = row * width + columns.end;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int cell = row * width + columns.begin; cell < end; ++cell) {
      if (matches(widen(plane[cell]))) return cell;
    }
  }
  return -1;
}

/// The first cell of a column that equals `value`, as one does. With no early exit, its loads overlap.
template <class T>
HALFCHECK_HOST_DEVICE std::int32_t first_in_column(const T* plane, int width, RoiSpan rows, int column,
                                                   Accumulation<T> value) {
  std::int32_t first = 0;
  const int top = rows.begin * width + column;
  for (int cell = (rows.end - 1) * width + column;; cell -= width) {
    for (int k = 0; k < rows_at_once; ++k) {
      if (k != 0) cell = cell - width > top ? cell - width : top;
      if (widen(plane[cell]) == value) first = cell;
    }
    if (cell == top) return first;
  }
}

/// Some columns of the strip that begins at `left`.
struct Columns {
  int left = 0;
  unsigned bits = 0;
};

/// From the lowest column of `first`, to just past the highest of `last`.
HALFCHECK_HOST_DEVICE inline RoiSpan columns_between(Columns first, Columns last) {
#ifdef __CUDA_ARCH__
  return {first.left + __ffs(static_cast<int>(first.bits)) - 1, last.left + 32 - __clz(static_cast<int>(last.bits))};
#else
  return {first.left + std::countr_zero(first.bits), last.left + 32 - std::countl_zero(last.bits)};
#endif
}

template <int Lanes, class T>
HALFCHECK_HOST_DEVICE Tops<T, Lanes> column_maxima(const T* plane, int width, RoiSpan rows, int column, T start) {
  Tops<T, Lanes> tops(start);
  const unsigned bottom = (rows.end - 1) * width + column;
  for (unsigned cell = rows.begin * width + column;; cell += width) {
    for (int k = 0; k < rows_at_once; ++k) {
      if (k != 0) cell = cell + width < bottom ? cell + width : bottom;
      tops.raise(load_strip<Lanes>(plane + cell));
    }
    if (cell == bottom) return tops;
  }
}

/// Carrying an index past every cell would cost more than reading it. So one pass takes the maximum of each column,
/// a strip at a time, and a second looks for the winner in only the columns that reach the greatest: as a rule, one.
template <int Lanes, class T>
HALFCHECK_HOST_DEVICE Winner<T> pool_window(const T* plane, int width, RoiSpan rows, RoiSpan columns,
                                            WindowRule<T> rule) {
  using A = Accumulation<T>;
  if (rows.begin >= rows.end || columns.begin >= columns.end) return {T{}, -1};
  if (rule.propagates_nan) {
    const std::int32_t cell = first_cell(plane, width, rows, columns, [](A value) { return !(value <= value); });
    if (cell >= 0) return {plane[cell], cell};
  }
  A best = widen(rule.start);
  Columns first;
  Columns last;
  unsigned inside = ~0U << (columns.begin & (Lanes - 1));
  for (int left = columns.begin & -Lanes;; left += Lanes, inside = ~0U) {
    const auto tops = column_maxima<Lanes>(plane, width, rows, left, rule.start);
    const bool ends = columns.end - left <= Lanes;
    if (ends) inside &= ~(~0U << (columns.end - left));
    const A earlier = best;
    best = tops.greatest(inside, best);
    const Columns equal{left, tops.equal_to(best) & inside};
    if (best > earlier) first = equal;
    if (equal.bits != 0) last = equal;
    if (ends) break;
  }
  if (first.bits == 0) return {rule.start, -1};
  const RoiSpan reaching = columns_between(first, last);
  const std::int32_t cell = reaching.end == reaching.begin + 1
                                ? first_in_column(plane, width, rows, reaching.begin, best)
                                : first_cell(plane, width, rows, reaching, [&](A value) { return value == best; });
  return {cell < 0 ? rule.start : plane[cell], cell};
}

/// As RoiGrid::span(), but a ROI that has no image has only empty bins.
template <class T>
HALFCHECK_HOST_DEVICE RoiSpan span_of(const RoiPoolForward<T>& call, const RoiGrid& grid, int roi, int side) {
  return image_of(call.boxes, roi, call.shape.images) < 0 ? RoiSpan{0, 0} : grid.span(roi, side);
}

/// The plane that a ROI reads in a channel, if it reads any.
template <class T>
HALFCHECK_HOST_DEVICE const T* plane_of(const RoiPoolForward<T>& call, int roi, int channel) {
  const RoiPoolShape& shape = call.shape;
  const int image = image_of(call.boxes, roi, shape.images);
  if (image < 0) return call.input;
  return call.input + (std::int64_t{image} * shape.channels + channel) * (shape.height * shape.width);
}

/// Pools a window of `plane` into one element of the output.
template <int Lanes, class T>
HALFCHECK_HOST_DEVICE void pool_bin(const RoiPoolForward<T>& call, WindowRule<T> rule, const T* plane, RoiSpan rows,
                                    RoiSpan columns, std::int64_t element) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(plane));  // or the compiler adds up its parts again for every cell
  __builtin_assume(__isGlobal(plane));
#endif
  const Winner<T> winner = pool_window<Lanes>(plane, call.shape.width, rows, columns, rule);
  call.output[element] = winner.value;
  if (call.argmax != nullptr) call.argmax[element] = winner.cell;
}

/// Processors differ in the NaN that an addition gives, so every NaN becomes the canonical one.
template <class T>
HALFCHECK_HOST_DEVICE T rounded_sum(Accumulation<T> sum) {
  constexpr Format format = format_of<T>;
  if (!(sum <= sum)) return from_bits<T>(format.canonical_nan());
  return narrow_to<T>(sum);
}

}  // namespace halfcheck::detail
