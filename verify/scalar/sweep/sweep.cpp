#include "verify/scalar/sweep/sweep.hpp"

#include "verify/scalar/subject/batch_runner.hpp"
#include "verify/scalar/sweep/staged_sweep.hpp"
#include "verify/system/host_mode.hpp"

namespace halfcheck::verify {

Tally sweep(const Sweep& what, Range range, const RunContext& context) {
  if (context.options.host_reference) return sweep_in_batches(what, range, context);
  if (can_fuse(what, range)) return sweep_fused(what, range, context);
  return can_stage(what, range) ? sweep_staged(what, range, context) : sweep_in_batches(what, range, context);
}

bool gives_again(const Sweep& what, const std::vector<Observation>& seen, const RunContext& context) {
  if (seen.empty()) return true;
  const Signature& signature = what.operation.signature;
  std::vector<Packed> inputs(seen.size());
  std::ranges::transform(seen, inputs.begin(), [&](Observation one) { return what.domain.at(one.index); });
  const Domain domain = Domain::of(signature, std::move(inputs), {.name = "again"}, Coverage::given);
  BatchRunner runner(signature, what.subject, seen.size(), context);
  runner.load(domain, 0, seen.size());
  std::size_t i = 0;
  return runner.run(first_fill) && std::ranges::all_of(seen, [&](Observation one) {
           return one.got == load_bits(signature.result, runner.results(), i++);
         });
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
