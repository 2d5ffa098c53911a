#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "verify/run/device/guarded_buffer.hpp"
#include "verify/run/run_context.hpp"
#include "verify/scalar/domain/domain.hpp"
#include "verify/scalar/subject/subject.hpp"

namespace halfcheck::verify {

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

  /// Runs the subject on what was loaded, with its outputs filled beforehand. Returns false if it wrote to a guard.
  /// The subject may have changed the operands, so load them again before another run.
  [[nodiscard]] bool run(std::byte fill);

  std::byte* results() { return results_.host(); }

 private:
  Signature signature_;
  const Subject* subject_;
  Isa isa_;
  Watch* watch_;
  std::vector<GuardedBuffer> operands_;
  GuardedBuffer results_;
  std::optional<Domain> cycle_;  // the inputs of the last batch that went round the end of its domain
  Batch on_host_;
  Batch on_target_;
};

}  // namespace halfcheck::verify
