#pragma once

#include <bit>
#include <cstring>

#include "verify/tensor/tensor.hpp"

// Half and float elements as doubles, fast, and with no half instruction.
namespace halfcheck::verify::instance_norm {

/// A number of a format, with the closed interval of the reals that round to it. +0 and -0 have one side each.
struct Cell {
  double value;
  double low;
  double high;
};

Cell cell_of(Type type, std::uint64_t bits);

/// Rounding to half or float, to nearest even.
double nearest(Type type, double value);
std::uint64_t nearest_bits(Type type, double value);

/// A view of a half or float tensor.
class Values {
 public:
  explicit Values(const Tensor& tensor)
      : data_(tensor.data()), halves_(tensor.type() == F16::type ? half_cells() : nullptr) {}

  double operator[](std::size_t index) const {
    return halves_ != nullptr ? halves_[word<std::uint16_t>(index)].value : word<float>(index);
  }

  Cell cell(std::size_t index) const {
    if (halves_ != nullptr) {
      const HalfCell& cell = halves_[word<std::uint16_t>(index)];
      return {cell.value, cell.low, cell.high};
    }
    const auto bits = word<std::uint32_t>(index);
    const std::uint64_t magnitude = bits & binary32.magnitude_mask();
    if (magnitude == 0 || magnitude >= binary32.max_finite()) return cell_of(F32::type, bits);
    const std::uint32_t step_up = 1 - 2 * (bits >> 31);
    const double value = std::bit_cast<float>(bits);
    return {value, (value + std::bit_cast<float>(bits - step_up)) / 2,
            (value + std::bit_cast<float>(bits + step_up)) / 2};
  }

 private:
  struct HalfCell {
    float value;
    float low;
    float high;
  };
  static const HalfCell* half_cells();

  template <class Word>
  Word word(std::size_t index) const {
    Word result{};
    std::memcpy(&result, data_ + index * sizeof result, sizeof result);
    return result;
  }

  const std::byte* data_;
  const HalfCell* halves_;
};

}  // namespace halfcheck::verify::instance_norm
