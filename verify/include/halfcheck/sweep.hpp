#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <array>
#include <halfcheck/detail/erased.hpp>
#include <halfcheck/detail/lanes.hpp>
#include <halfcheck/report.hpp>
#include <optional>

// Checks a scalar function of your own. docs/own-cpp.md is the guide.
// An unknown operation, a function whose types do not suit it, or a bad contract throws std::invalid_argument.
namespace halfcheck {

namespace verify {
struct Operation;
}

/// What counts as right. The default is IEEE 754.
struct Contract {
  Rounding rounding = Rounding::nearest_even;
  double max_ulp = 0;             ///< The error allowed besides correct rounding, from the unrounded value.
  bool flush_subnormals = false;  ///< Subnormal operands and results are zero, with their sign.
  bool keep_first = false;        ///< Minimum and maximum treat ties and NaN as std::min and std::max do.
  /// What IEEE 754 leaves open is as in CUDA: an integer result saturates, and is 0 for NaN; fp6 and fp4 give their
  /// largest number for NaN; and e8m0 takes the magnitude.
  bool saturate = false;
  bool fixed_host_mode = false;  ///< Following the host's rounding or flush-to-zero mode fails, rather than is noted.
  double max_abs = 0;            ///< Adds to the error allowed, across zero too. It excuses no NaN or infinity.
  std::optional<std::array<double, 2>> range{};  ///< Only operands in this closed range.
  bool finite = false;                           ///< Only finite operands.
  bool saturate_overflow = false;                ///< An overflow, and an infinity, give the largest number.
};

/// A built-in operation by its name, or one from <halfcheck/define.hpp>.
class Operation {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a name stands for its operation
  Operation(const std::string& name);
  Operation(const char* name) : Operation(std::string(name)) {}
  // NOLINTEND(google-explicit-constructor)
  explicit Operation(std::shared_ptr<const verify::Operation> held) : held_(std::move(held)) {}

  const std::shared_ptr<const verify::Operation>& held() const { return held_; }

 private:
  std::shared_ptr<const verify::Operation> held_;
};

/// A function under test. A half is any type of two bytes, such as __half, _Float16, Eigen::half or std::uint16_t,
/// and is read as its bits. So is an fp8, fp6 or fp4, of one byte. A float or a double may also be an unsigned integer
/// of its width.
class Subject {
 public:
  /// A host function, or a lambda whose parameters are not `auto`.
  template <class Callable>
    requires(!std::is_same_v<Callable, Subject> && !std::is_same_v<Callable, detail::ErasedFunction>)
  Subject(Callable callable)  // NOLINT(google-explicit-constructor): so that a lambda can be passed as it is
      : erased_(detail::OnHost::erase<detail::SignatureOf<void, Callable>>(std::move(callable))) {}
  explicit Subject(detail::ErasedFunction erased) : erased_(std::move(erased)) {}

  const detail::ErasedFunction& erased() const { return erased_; }

 private:
  detail::ErasedFunction erased_;
};

/// A function on pairs of halves, in any type of four bytes.
class PackedSubject {
 public:
  explicit PackedSubject(detail::ErasedLanes erased) : erased_(std::move(erased)) {}

  const detail::ErasedLanes& erased() const { return erased_; }

 private:
  detail::ErasedLanes erased_;
};

template <class Callable>
PackedSubject packed(Callable callable) {
  return PackedSubject(detail::Lanes<detail::SignatureOf<void, Callable>>::template erase<detail::OnHost>(callable));
}

#ifdef __CUDACC__
/// A functor with a __device__ call operator. A __device__ lambda needs its signature: on_device<__half(float)>(...).
template <class Signature = void, class Callable>
Subject on_device(Callable callable) {
  return Subject(detail::OnDevice::erase<detail::SignatureOf<Signature, Callable>>(std::move(callable)));
}

template <class Signature = void, class Callable>
PackedSubject packed_on_device(Callable callable) {
  return PackedSubject(
      detail::Lanes<detail::SignatureOf<Signature, Callable>>::template erase<detail::OnDevice>(callable));
}
#endif

[[nodiscard]] Report sweep(const Operation& operation, const Subject& subject, const Contract& contract = {},
                           const Options& options = {});

/// Sweeps every input of each lane, beside other values and beside itself. That is not every pair of lanes.
[[nodiscard]] Report sweep(const Operation& operation, const PackedSubject& subject, const Contract& contract = {},
                           const Options& options = {});

/// Whether the two give the same bits on the operation's inputs, NaN payloads included.
[[nodiscard]] Report equiv(const Operation& operation, const Subject& subject, const Subject& other,
                           const Options& options = {});

}  // namespace halfcheck
