#pragma once

#include <vector>

#include <halfcheck/format.hpp>
#include <halfcheck/kernels.hpp>
#include <halfcheck/law.hpp>
#include <halfcheck/sweep.hpp>

// The laws that a contract implies, for subjects on either target. docs/properties.md lists them with their
// preconditions. No subject that meets its contract can break one.
namespace halfcheck {

[[nodiscard]] std::vector<Law> laws_of(const Operation& operation, const Subject& subject,
                                       const Contract& contract = {});

/// Each lane gives what the scalar function does.
[[nodiscard]] std::vector<Law> packed_laws(const Operation& operation, const PackedSubject& packed,
                                           const Subject& scalar, const Contract& contract = {});

/// `widening` is an operation such as f16_to_f32, and `narrow` the way back.
[[nodiscard]] std::vector<Law> round_trip_laws(const Operation& widening, const Subject& widen, const Subject& narrow,
                                               const Contract& contract = {});

/// For the ordered <, == and > of binary16 or bfloat16.
[[nodiscard]] std::vector<Law> ordering_laws(const Subject& less, const Subject& equal, const Subject& greater,
                                             Format format = binary16);

namespace detail {
std::vector<Law> laws_of(const ErasedRoiPool& kernel);
std::vector<Law> laws_of(const ErasedInstanceNorm& kernel);
}  // namespace detail

template <class T, class Box>
[[nodiscard]] std::vector<Law> laws_of(const RoiPoolKernel<T, Box>& kernel) {
  return detail::laws_of(detail::erase(kernel));
}

template <class T, class W>
[[nodiscard]] std::vector<Law> laws_of(const InstanceNormKernel<T, W>& kernel) {
  return detail::laws_of(detail::erase(kernel));
}

}  // namespace halfcheck
