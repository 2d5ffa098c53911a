#include "verify/audit/canary.hpp"

#include <exception>

#include <fmt/format.h>

#include "verify/adapter/host_subject.hpp"
#include "verify/engine/sweep.hpp"

namespace halfcheck::verify {

Subject canary_subject(Target target, Canary canary) {
  return target == Target::cpu ? host_subject<Canary::Op::Function, std::uint16_t>(canary)
                               : device_canary_subject(canary);
}

std::optional<std::string> canary_problem(Target target, const RunContext& context,
                                          const std::function<Subject(Target, Canary)>& make_subject) {
  // Both operands are below 2, so the sum is finite and the flipped bit is an error of one ULP.
  const Canary canary{static_cast<std::uint32_t>(draw(context.options.seed, 0)) & 0xbfffbfffU};
  const RunContext quiet{.options = context.options, .device = context.device};
  try {
    const Operation& operation = operation_named(Canary::Op::name());
    const Domain domain = Domain::all(operation.signature);
    const Subject subject = make_subject(target, canary);
    const Sweep what{operation, {}, domain, subject};
    const auto sees_canary = [&](auto sweep_function, int bits) {
      const std::uint64_t first = std::uint64_t{canary.victim} >> bits << bits;
      const Range range{first, first + (std::uint64_t{1} << bits)};
      const Tally tally = sweep_function(what, range, quiet);
      const Observation planted{canary.victim, operation.oracle(canary.victim, {}).bits ^ 1};
      return tally.cases == range.size() && tally.mismatches == 1 && tally.witnesses == std::vector{planted};
    };
    if (sees_canary(sweep_in_batches, 19) && (!subject.run_fused || sees_canary(sweep_fused, granule_bits)))
      return std::nullopt;
    return fmt::format("the canary fault planted on the {} target went unseen, so no verdict there can be trusted",
                       name_of(target));
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace halfcheck::verify
