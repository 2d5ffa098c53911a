#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "verify/numbers/type.hpp"

namespace halfcheck::verify {

/// The elements of a tensor on the host, as bits. Its shape belongs to the operation that uses it.
class Tensor {
 public:
  Tensor() = default;
  /// `count` elements with all bits zero.
  Tensor(Type type, std::size_t count) : type_(type), bytes_(count * type.bytes()) {}

  Type type() const { return type_; }
  std::size_t size() const { return bytes_.size() / type_.bytes(); }
  std::size_t size_in_bytes() const { return bytes_.size(); }
  std::byte* data() { return bytes_.data(); }
  const std::byte* data() const { return bytes_.data(); }

  std::uint64_t bits(std::size_t index) const { return load_bits(type_, data(), index); }
  void set_bits(std::size_t index, std::uint64_t bits) { store_bits(type_, data(), index, bits); }

  friend bool operator==(const Tensor&, const Tensor&) = default;

 private:
  Type type_;
  std::vector<std::byte> bytes_;
};

}  // namespace halfcheck::verify
