#pragma once

#include <vector>

#include "verify/operations/instance_norm/bound.hpp"

namespace halfcheck::verify::instance_norm {

/// The fast reference: the moments of every plane, in double, from which any element and its bound follow.
/// The problem must outlive it.
class Reference {
 public:
  Reference(const Problem& problem, const InstanceNormContract& contract, int threads);

  const Problem& problem() const { return *problem_; }
  const InstanceNormContract& contract() const { return contract_; }
  const Moments& moments(std::size_t plane) const { return moments_[plane]; }
  /// The length of the longest sum behind a tensor.
  std::uint64_t terms(Role role) const;
  Allowance allowance(Role role) const { return Allowance::of(contract_, terms(role)); }

  ForwardPlane forward(std::size_t plane, const Allowance& allowance) const;
  BackwardPlane backward(std::size_t plane, const Allowance& allowance) const;

  /// One element of a tensor that is held in `type`.
  Expected expected(Role role, std::size_t index, Type type, const Allowance& allowance) const;
  /// The share of its bound that this element needs, if `expected` is what it should be.
  double share(Role role, std::size_t index, const Tensor& got, const Expected& expected,
               const Allowance& allowance) const;

 private:
  void find_moments(int threads);
  void find_gradient_moments(int threads);
  Expected weight_gradient(Role role, std::size_t channel, Type type, const Allowance& allowance) const;

  const Problem* problem_;
  InstanceNormContract contract_;
  std::vector<Moments> moments_;
  std::vector<GradientMoments> gradient_moments_;
};

}  // namespace halfcheck::verify::instance_norm
