#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "verify/numbers/type.hpp"

namespace halfcheck::verify {

using Extents = std::vector<std::size_t>;

/// "(2, 3)", as NumPy prints it.
std::string shape_text(const Extents& shape);

/// A tensor without its elements.
struct TensorSpec {
  Type type{};
  Extents shape{0};
  Extents strides{1};  ///< In elements.

  TensorSpec() = default;
  /// In C order.
  TensorSpec(Type element, Extents extents);

  std::size_t size() const;
  std::size_t size_in_bytes() const { return size() * type.bytes(); }
  bool is_contiguous() const { return strides == TensorSpec(type, shape).strides; }
  /// From the first element to the end of the last, with the gaps of a view.
  std::size_t span_in_bytes() const;

  friend bool operator==(const TensorSpec&, const TensorSpec&) = default;
};

class DeviceElements;

/// Its elements are bits, and are counted as they lie in memory, which has no gaps. They are on the host, except those
/// that are given to a formula's `judge` on a GPU: only the functions of device_tensor.hpp read such.
class Tensor {
 public:
  Tensor() = default;
  /// With all bits zero.
  explicit Tensor(TensorSpec spec) : spec_(std::move(spec)), bytes_(spec_.size_in_bytes()) {}
  Tensor(Type type, std::size_t count) : Tensor(TensorSpec(type, {count})) {}
  Tensor(TensorSpec spec, std::shared_ptr<DeviceElements> elements)
      : spec_(std::move(spec)), on_device_(std::move(elements)) {}

  const TensorSpec& spec() const { return spec_; }
  Type type() const { return spec_.type; }
  const Extents& shape() const { return spec_.shape; }
  std::size_t size() const { return on_device_ ? spec_.size() : bytes_.size() / type().bytes(); }
  std::size_t size_in_bytes() const { return bytes_.size(); }
  std::byte* data() { return bytes_.data(); }
  const std::byte* data() const { return bytes_.data(); }
  DeviceElements* on_device() const { return on_device_.get(); }

  /// The same elements. Both shapes are in C order.
  Tensor reshaped(Extents shape) &&;

  std::uint64_t bits(std::size_t index) const { return load_bits(spec_.type, data(), index); }
  void set_bits(std::size_t index, std::uint64_t bits) { store_bits(spec_.type, data(), index, bits); }

  friend bool operator==(const Tensor&, const Tensor&) = default;

 private:
  TensorSpec spec_;
  std::vector<std::byte> bytes_;
  std::shared_ptr<DeviceElements> on_device_;
};

Tensor in_c_order(Tensor tensor);

/// A tensor on a subject's target.
struct TensorRef {
  TensorSpec spec;
  const void* data = nullptr;
  std::shared_ptr<void> owner{};  ///< For a subject that may keep an argument after it returns, as Python may.
  bool is_returned = false;       ///< Such a subject gave this argument as a result, so it may have changed it.

  template <class T = void>
  T* as() const {
    return static_cast<T*>(const_cast<void*>(data));
  }
};

/// A pair is a height and a width.
using Parameter = std::variant<double, int, bool, std::pair<int, int>>;

/// One call of a kernel.
struct TensorCall {
  bool is_backward = false;
  std::vector<TensorRef> arguments{};
  std::vector<Parameter> parameters{};
  std::vector<TensorRef> results{};
  std::vector<TensorRef> saved{};  ///< For a backward pass: the further results of the forward pass.
  /// Then std::invalid_argument means that the kernel does not take these shapes or views; and a kernel that is given
  /// copies of its arguments is held to leaving them unchanged.
  bool may_refuse = false;
  /// For a kernel that allocates its own results: what its free memory should hold, so that a stale result is not
  /// there.
  std::optional<std::byte> fill{};
  void* side_stream = nullptr;  ///< For such a kernel too: it is still writing the arguments.
  bool is_for_other = false;    ///< In an equivalence: the second kernel is meant.
  /// It stands for so many calls, if the subject takes a series. The arguments and the parameters are those of each in
  /// turn, and their results are joined along the first axis.
  std::size_t series = 1;
};

/// It may be called from several threads at once. On a device it only enqueues its work, on `thread_stream()`.
using TensorKernel = std::function<void(const TensorCall&)>;

}  // namespace halfcheck::verify
