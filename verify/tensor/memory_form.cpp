#include "verify/tensor/memory_form.hpp"

#include <algorithm>
#include <numeric>

namespace halfcheck::verify {

TensorSpec view_of(const TensorSpec& spec, Form form) {
  const std::size_t rank = spec.shape.size();
  Extents order(rank);  // the axes, the outermost first
  std::iota(order.begin(), order.end(), 0);
  if (form == Form::transposed && rank > 1) std::swap(order[rank - 2], order[rank - 1]);
  if (form == Form::permuted && rank > 3) std::rotate(order.begin() + 1, order.begin() + 2, order.end());

  TensorSpec view = spec;
  std::size_t stride = form == Form::stepped ? 2 : 1;
  for (std::size_t k = rank; k-- > 0;) {
    view.strides[order[k]] = stride;
    // Rows of a slice stay aligned, so that a kernel's fast path takes them.
    stride *= spec.shape[order[k]] + (form == Form::sliced ? (k + 1 == rank ? 8 : 1) : 0);
  }
  if (form == Form::spaced && rank > 1) view.strides.front() *= 2;
  if (form == Form::broadcast && rank > 0) view.strides.front() = 0;
  return view;
}

void repeat_first_slice(Tensor& tensor) {
  const std::size_t slice = tensor.size() / tensor.shape().front();
  for (std::size_t i = slice; i < tensor.size(); ++i) tensor.set_bits(i, tensor.bits(i - slice));
}

void scatter(const Tensor& tensor, const TensorSpec& view, std::byte* memory) {
  if (view == tensor.spec()) return static_cast<void>(std::copy_n(tensor.data(), tensor.size_in_bytes(), memory));
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    std::size_t offset = 0;
    for (std::size_t k = view.shape.size(), rest = i; k-- > 0; rest /= view.shape[k])
      offset += rest % view.shape[k] * view.strides[k];
    store_bits(view.type, memory, offset, tensor.bits(i));
  }
}

}  // namespace halfcheck::verify
