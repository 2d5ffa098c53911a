#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "verify/run/device/guarded_buffer.hpp"
#include "verify/run/run_context.hpp"
#include "verify/scalar/domain/domain.hpp"
#include "verify/scalar/subject/subject.hpp"

namespace halfcheck::verify {

/// The arrays that start one element off alignment: a bit for each operand, and then one for the results.
using Misaligned = std::bitset<max_operands + 1>;

/// One thread's buffers for running a subject on either target. Operands reach the subject only through memory, so
/// its compiler can know nothing about them.
class BatchRunner {
 public:
  BatchRunner(const Signature& signature, const Subject& subject, std::size_t capacity, const RunContext& context);

  /// Makes the operands of `count` cases from index `first` on, starting over at the domain's end. Returns them on the
  /// host, with no result array. The domain must outlive the run.
  const Batch& load(const Domain& domain, std::uint64_t first, std::size_t count);
  /// Copies the operands that another runner has loaded.
  void load(const Batch& operands);
  /// Copies `range` of `operands`, starting over at their end.
  void load(const Batch& operands, Range range, Misaligned misaligned);

  /// Runs the subject on what was loaded, with its outputs filled beforehand. Returns false if it wrote to a guard.
  /// The subject may have changed the operands, so load them again before another run. A crash is put down to `label`,
  /// if there is one, and otherwise to an input.
  [[nodiscard]] bool run(std::byte fill, std::string_view label = {});

  std::byte* results() { return results_.host() + offset(max_operands); }

 private:
  std::size_t offset(std::size_t array) const;

  Signature signature_;
  const Subject* subject_;
  Isa isa_;
  Watch* watch_;
  std::vector<GuardedBuffer> operands_;
  GuardedBuffer results_;
  std::optional<Domain> cycle_;  // the inputs of the last batch that went round the end of its domain
  Batch on_host_;
  Misaligned misaligned_;
};

}  // namespace halfcheck::verify
