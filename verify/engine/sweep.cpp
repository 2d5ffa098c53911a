#include "verify/engine/sweep.hpp"

#include "verify/engine/batch_runner.hpp"
#include "verify/numbers/host_mode.hpp"

namespace halfcheck::verify {

Tally sweep(const Sweep& what, Range range, const RunContext& context) {
  const bool fused = !context.options.host_reference && can_fuse(what, range);
  return fused ? sweep_fused(what, range, context) : sweep_in_batches(what, range, context);
}

std::uint64_t run_alone(const Operation& operation, const Subject& subject, Packed input, const RunContext& context) {
  const HostModeScope mode;
  BatchRunner runner(operation.signature, subject, 1, context);
  runner.load(Domain::of(operation.signature, {input}, {.name = "one"}, Coverage::given), 0, 1);
  static_cast<void>(runner.run(first_fill));  // overruns are the sweep's to report
  return load_bits(operation.signature.result, runner.results(), 0);
}

}  // namespace halfcheck::verify
