#include "verify/scalar/sweep/sweep.hpp"

#include "verify/scalar/subject/batch_runner.hpp"
#include "verify/scalar/sweep/staged_sweep.hpp"
#include "verify/system/host_mode.hpp"

namespace halfcheck::verify {

Tally sweep(const Sweep& what, Range range, const RunContext& context) {
  if (context.options.host_reference) return sweep_in_batches(what, range, context);
  if (can_fuse(what, range)) return sweep_fused(what, range, context);
  if (!can_stage(what, range)) return sweep_in_batches(what, range, context);
  return what.subject.run_allocating ? sweep_allocating(what, range, context) : sweep_staged(what, range, context);
}

std::uint64_t run_alone(const Operation& operation, const Subject& subject, Packed input, const RunContext& context) {
  const HostModeScope mode;
  BatchRunner runner(operation.signature, subject, 1, context);
  const Domain domain = Domain::of(operation.signature, {input}, {.name = "one"}, Coverage::given);
  runner.load(domain, 0, 1);
  static_cast<void>(runner.run(first_fill));  // overruns are the sweep's to report
  return load_bits(operation.signature.result, runner.results(), 0);
}

}  // namespace halfcheck::verify
