#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "verify/numbers/type.hpp"
#include "verify/run/device/device.hpp"

namespace halfcheck::verify {

/// The bytes with which outputs are filled before a subject runs. Any 16-bit fill is a legal result, so an output
/// counts as unwritten only if it keeps both. They differ in the sign bit and make no NaN, in any format.
inline constexpr std::byte first_fill{0xa5};
inline constexpr std::byte second_fill{0x5a};
/// A huge positive number in every format, so that a read past an input wins a maximum and shows in a sum.
inline constexpr std::byte input_guard{0x7b};

/// A result of `type` that consists of `fill` bytes.
constexpr std::uint64_t filled_with(Type type, std::byte fill) {
  return (static_cast<std::uint64_t>(fill) * 0x0101010101010101U) >> (64 - 8 * type.bytes());
}

/// An array for a subject to read or write, with a guard zone on each side. For a device subject it has a twin in
/// device memory, which send() and fetch() keep in step, guards included.
class GuardedBuffer {
 public:
  static constexpr std::size_t guard_bytes = 256;

  GuardedBuffer(Target target, std::size_t capacity);

  std::byte* host() { return block() + guard_bytes; }
  const std::byte* host() const { return block() + guard_bytes; }
  /// The address to hand to the subject.
  std::byte* on_target() { return twin_.data() != nullptr ? twin_.data() + guard_bytes : host(); }

  /// Makes the array `bytes` long, and fills it and its guards.
  void fill(std::size_t bytes, std::byte value);
  bool guards_are_intact() const;

  /// Copies the first `bytes` of the array to the target, without guards. For operands.
  void send(std::size_t bytes);
  /// Copies the array that fill() made, and its guards, to the target or back.
  void send();
  void fetch();

 private:
  struct alignas(64) Line {
    std::byte bytes[64];  // NOLINT(modernize-avoid-c-arrays): raw storage
  };
  std::byte* block() { return reinterpret_cast<std::byte*>(lines_.data()); }
  const std::byte* block() const { return reinterpret_cast<const std::byte*>(lines_.data()); }

  std::vector<Line> lines_;
  DeviceBuffer twin_;
  std::size_t bytes_ = 0;
  std::byte fill_{};
};

}  // namespace halfcheck::verify
