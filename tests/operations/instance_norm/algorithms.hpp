#pragma once

#include <optional>

#include "verify/operations/instance_norm/kernel.hpp"
#include "verify/operations/instance_norm/suspects.hpp"

// Instance norm as other people write it, in float32 on the host: right in several ways, or with one fault planted.
namespace halfcheck::tests {

struct Algorithm {
  enum class Method : std::uint8_t { two_pass, corrected_two_pass, welford };

  Method method = Method::two_pass;
  /// Sums run along this many lanes, which a tree then joins. 0 is a tree throughout, and 1 a plain loop.
  std::size_t lanes = 0;
  /// y = x * a + (bias - mean * a), and likewise the backward pass sums g * x.
  bool folded = false;
  /// The activation is a kernel of its own, which reads a stored tensor.
  bool separate_activation = false;
  std::optional<verify::instance_norm::Fault> fault{};

  void operator()(const verify::instance_norm::NormCall& call) const;
};

}  // namespace halfcheck::tests
