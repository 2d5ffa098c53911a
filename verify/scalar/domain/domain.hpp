#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "verify/numbers/signature.hpp"
#include "verify/report/coverage.hpp"
#include "verify/scalar/domain/patterns_in_range.hpp"
#include "verify/system/isa.hpp"

namespace halfcheck::verify {

/// A pure map from an index to operands. Inputs are distinct and ascend with the index, so counts are counts of
/// inputs, and the lowest index is the lowest input. Copies share their storage.
class Domain {
 public:
  /// Every input. The index is the packed operands themselves.
  static Domain all(const Signature& signature);
  /// Every input in a range that is set. There must be fewer than 2^64.
  static Domain all_in(const Signature& signature, const OperandRange& range);

  /// The given inputs, sorted and with repeats removed.
  static Domain of(const Signature& signature, std::vector<Packed> inputs, DomainId id, Coverage coverage);

  /// `count` inputs from index `first` on, starting over at index `end`. They are for one batch, and do not ascend.
  Domain cycle(std::uint64_t first, std::uint64_t count, std::uint64_t end) const;

  /// Those of its inputs that are in `range`.
  Domain only(const OperandRange& range) const;

  const OperandRange& range() const { return range_; }
  const DomainId& id() const { return id_; }
  Coverage coverage() const { return coverage_; }
  std::uint64_t size() const { return size_; }
  bool is_dense() const { return !inputs_ && !range_.is_set; }
  Packed at(std::uint64_t index) const {
    return inputs_ ? (*inputs_)[index] : (range_.is_set ? in_range_at(index) : index);
  }

  /// Writes operand `k` of `count` cases, from index `first` on, to an array of the operand's type.
  void fill(std::size_t k, std::uint64_t first, std::size_t count, void* array, Isa isa) const;

 private:
  Domain() = default;
  Packed in_range_at(std::uint64_t index) const;

  Signature signature_;
  DomainId id_;
  Coverage coverage_ = Coverage::exhaustive;
  std::uint64_t size_ = 0;
  OperandRange range_;
  std::array<PatternsInRange, max_operands> patterns_;  ///< Unless the inputs are listed.
  std::shared_ptr<const std::vector<Packed>> inputs_;
};

}  // namespace halfcheck::verify
