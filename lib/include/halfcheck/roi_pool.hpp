#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include <halfcheck/half.hpp>

#if HALFCHECK_WITH_CUDA && !defined(__HIPCC__)
#include <cuda_runtime_api.h>
#endif

// ROI max pooling, for T = HalfBits, Bfloat16Bits, float or double. docs/roi-pool.md is the full contract.
// Tensors are contiguous and channels first. Host and device give the same bits.
namespace halfcheck {

/// The arithmetic that turns a box into bins. All but `exact` round every step to that type.
enum class RoiGeometry : std::uint8_t { exact, float32, half, float64 };
/// With `propagate`, the first NaN of a window wins it.
enum class RoiNan : std::uint8_t { ignore, propagate };
/// What the maximum starts from. A window in which no cell is greater gives that value, and argmax -1.
enum class RoiNoWinner : std::uint8_t { minus_infinity, lowest };

struct RoiPoolContract {
  RoiGeometry geometry = RoiGeometry::exact;
  RoiNan nan = RoiNan::ignore;
  RoiNoWinner no_winner = RoiNoWinner::minus_infinity;
  bool scale_via_float = false;        ///< The scale is first rounded to float, as PyTorch does on the way to half.
  std::optional<RoiGeometry> edges{};  ///< That of the bin edges, if `geometry` is that of the corners alone.
  bool any_tied_zero = false;          ///< Where +0 and -0 tie, either may win. Here the first still does.

  friend constexpr bool operator==(const RoiPoolContract&, const RoiPoolContract&) = default;
};

/// torchvision's forward pass, bit for bit. It starts from -FLT_MAX, which in half is -inf.
template <class T>
  requires std::is_same_v<T, HalfBits> || std::is_same_v<T, float>
inline constexpr RoiPoolContract torchvision_roi_pool{
    .geometry = std::is_same_v<T, float> ? RoiGeometry::float32 : RoiGeometry::half,
    .no_winner = std::is_same_v<T, float> ? RoiNoWinner::lowest : RoiNoWinner::minus_infinity,
    .scale_via_float = true};

/// The input is (images, channels, height, width), and the output (rois, channels, pooled_height, pooled_width).
/// A plane holds fewer than 2^31 cells. A ROI has from 1 to 2^20 bins on each side, and at most 2^24 in all.
struct RoiPoolShape {
  int images = 0;
  int channels = 0;
  int height = 0;
  int width = 0;
  int rois = 0;
  int pooled_height = 1;
  int pooled_width = 1;
};

/// One (image, x1, y1, x2, y2) for each ROI, in a type of their own. Any bits are safe: a box with an image out of
/// range, or a corner that is not finite or lies beyond +-2^40 cells, has only empty bins and gets no gradient.
class RoiBoxes {
 public:
  RoiBoxes() = default;
  // NOLINTBEGIN(google-explicit-constructor): stands for a pointer to any of the three types
  RoiBoxes(const HalfBits* boxes) : data_(boxes), bytes_(sizeof *boxes) {}
  RoiBoxes(const float* boxes) : data_(boxes), bytes_(sizeof *boxes) {}
  RoiBoxes(const double* boxes) : data_(boxes), bytes_(sizeof *boxes) {}
  // NOLINTEND(google-explicit-constructor)

  const void* data() const { return data_; }
  /// Entry `field`, from 0 to 4, of box `roi`.
  HALFCHECK_HOST_DEVICE double at(int roi, int field) const {
    const std::int64_t index = std::int64_t{roi} * 5 + field;
    if (bytes_ == sizeof(HalfBits)) return widen(static_cast<const HalfBits*>(data_)[index]);
    if (bytes_ == sizeof(float)) return static_cast<const float*>(data_)[index];
    return static_cast<const double*>(data_)[index];
  }

 private:
  const void* data_ = nullptr;
  unsigned bytes_ = sizeof(float);
};

template <class T>
struct RoiPoolForward {
  RoiPoolShape shape{};
  double spatial_scale = 1;
  RoiPoolContract contract{};
  const T* input = nullptr;
  RoiBoxes boxes{};
  T* output = nullptr;             ///< The bits of each winning cell. An empty bin gives 0.
  std::int32_t* argmax = nullptr;  ///< row * width + column of the first maximum in row order, or -1. May be null.
};

/// Each cell sums its gradients in Accumulation<T>, in the order of the output, and is rounded once.
template <class T>
struct RoiPoolBackward {
  RoiPoolShape shape{};
  RoiBoxes boxes{};
  const T* grad_output = nullptr;
  const std::int32_t* argmax = nullptr;  ///< An entry outside the plane is taken as -1.
  T* grad_input = nullptr;               ///< Every cell is written, so it need not be cleared.
};

// On the host. These throw std::invalid_argument for a bad shape or a missing tensor.

template <class T>
void roi_pool_forward(const RoiPoolForward<T>& call);
template <class T>
void roi_pool_backward(const RoiPoolBackward<T>& call);

#if HALFCHECK_WITH_CUDA
// On the current device. Each only enqueues a kernel on `stream`, and needs no workspace. They return the status of
// the launch, or cudaErrorInvalidValue for a bad shape or a missing tensor.
namespace cuda {

template <class T>
[[nodiscard]] cudaError_t roi_pool_forward(const RoiPoolForward<T>& call, cudaStream_t stream);
template <class T>
[[nodiscard]] cudaError_t roi_pool_backward(const RoiPoolBackward<T>& call, cudaStream_t stream);

}  // namespace cuda
#endif

}  // namespace halfcheck
