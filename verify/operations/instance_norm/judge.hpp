#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "verify/operations/instance_norm/oracle.hpp"
#include "verify/operations/instance_norm/reference.hpp"
#include "verify/operations/instance_norm/tiles.hpp"
#include "verify/tensor/tensor_case.hpp"

namespace halfcheck::verify::instance_norm {

/// One tensor that a kernel returns.
struct Returned {
  Role role;
  Type type;
};

/// Judges what a kernel returned for one problem, element by element. The elements of all its tensors are numbered
/// end to end, as the tensor driver numbers them. The problem must not be empty.
class Judge {
 public:
  Judge(std::shared_ptr<const Problem> problem, const InstanceNormContract& contract, std::vector<Returned> returned,
        int threads);

  const Problem& problem() const { return *problem_; }
  const Reference& reference() const { return reference_; }
  const std::vector<Returned>& returned() const { return returned_; }
  /// The number of the first element of tensor `k`.
  std::size_t first_of(std::size_t k) const { return firsts_[k]; }

  Marks marks(const Outputs& outputs) const;
  Mark oracle_mark(const Outputs& outputs, std::size_t element);
  Witness describe(const Outputs& outputs, std::size_t element) const;

  /// The least depth of sums that admits every element marked wrong, if any does.
  std::optional<std::uint64_t> admitting_depth(const Outputs& outputs, const Marks& marks) const;
  /// Whether another contract admits every element marked wrong.
  bool admits_all(const Outputs& outputs, const Marks& marks, const InstanceNormContract& contract) const;

 private:
  struct Place {
    std::size_t tensor;
    Role role;
    std::size_t index;
  };

  Place place_of(std::size_t element) const;
  void find_unjudged_planes(std::size_t k);
  /// The first offset in a stretch of tensor `k` that is marked wrong and that `contract` rejects too, or one past it.
  std::size_t first_rejected(const Outputs& outputs, const Marks& marks, std::size_t k, const Stretch& stretch,
                             const InstanceNormContract& contract) const;

  std::shared_ptr<const Problem> problem_;
  Reference reference_;
  Oracle oracle_;
  std::vector<Returned> returned_;
  int threads_;
  std::vector<std::size_t> firsts_;
  /// For each tensor, the planes (or channels) whose bound is too wide to tell anything.
  std::vector<std::vector<std::uint8_t>> unjudged_;
};

}  // namespace halfcheck::verify::instance_norm
