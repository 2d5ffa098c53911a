#include "verify/tensor/tensor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace halfcheck::verify {
namespace {

/// Moves a box of elements from one order to another. Halving its longest side keeps both ends in cache.
class Reorderer {
 public:
  Reorderer(const Tensor& from, Tensor& to) : from_(&from), to_(&to) {
    for (std::size_t k = 0; k < from.shape().size(); ++k) {
      if (from.shape()[k] > 1) axes_.push_back({from.shape()[k], from.spec().strides[k], to.spec().strides[k]});
    }
  }

  void move_box(std::size_t from, std::size_t to, std::size_t count) {
    if (count <= cached_elements) return move_lines(0, from, to);
    Axis& axis = *std::ranges::max_element(axes_, {}, &Axis::extent);
    const std::size_t whole = axis.extent;
    const std::size_t half = axis.extent = whole / 2;
    move_box(from, to, count / whole * half);
    axis.extent = whole - half;
    move_box(from + half * axis.from_stride, to + half * axis.to_stride, count / whole * (whole - half));
    axis.extent = whole;
  }

 private:
  static constexpr std::size_t cached_elements = 1 << 14;
  struct Axis {
    std::size_t extent;
    std::size_t from_stride;
    std::size_t to_stride;
  };

  void move_lines(std::size_t depth, std::size_t from, std::size_t to) {
    const Axis axis = axes_[depth];
    for (std::size_t i = 0; i < axis.extent; ++i, from += axis.from_stride, to += axis.to_stride) {
      if (depth + 1 == axes_.size()) {
        to_->set_bits(to, from_->bits(from));
      } else {
        move_lines(depth + 1, from, to);
      }
    }
  }

  const Tensor* from_;
  Tensor* to_;
  std::vector<Axis> axes_;
};

}  // namespace

std::string shape_text(const Extents& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

TensorSpec::TensorSpec(Type element, Extents extents)
    : type(element), shape(std::move(extents)), strides(shape.size()) {
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), std::size_t{1}, std::multiplies());
}

std::size_t TensorSpec::size() const {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

std::size_t TensorSpec::span_in_bytes() const {
  std::size_t last = 0;
  for (std::size_t k = 0; k < shape.size(); ++k) last += (shape[k] - 1) * strides[k];
  return size() == 0 ? 0 : (last + 1) * type.bytes();
}

Tensor Tensor::reshaped(Extents shape) && {
  spec_ = {type(), std::move(shape)};
  if (spec_.size() != size()) throw std::logic_error("a tensor does not have the elements of its shape");
  return std::move(*this);
}

Tensor in_c_order(Tensor tensor) {
  const TensorSpec spec(tensor.type(), tensor.shape());
  if (tensor.spec() == spec) return tensor;
  Tensor ordered(spec);
  if (tensor.size() > 1) Reorderer(tensor, ordered).move_box(0, 0, tensor.size());
  if (tensor.size() == 1) ordered.set_bits(0, tensor.bits(0));
  return ordered;
}

}  // namespace halfcheck::verify
