#include "verify/subjects/code/bisect.hpp"

#include <algorithm>
#include <exception>

#include "verify/scalar/subject/batch_runner.hpp"
#include "verify/system/interrupt.hpp"

namespace halfcheck::verify {
namespace {

constexpr std::uint64_t pieces = 4096;

void run_in_pieces(const Signature& signature, const OpenCall& call, const Subject& subject,
                   const RunContext& context) {
  const bool is_listed = !call.listed.empty();
  const Domain domain = is_listed ? Domain::of(signature, call.listed, {}, Coverage::given) : Domain::all(signature);
  const Range range = is_listed ? Range{0, domain.size()} : call.consecutive;
  const std::uint64_t step = (range.size() + pieces - 1) / pieces;
  BatchRunner runner(signature, subject, step, context);
  for (std::uint64_t first = range.first; first < range.end; first += step) {
    runner.load(domain, first, std::min(step, range.end - first));
    static_cast<void>(runner.run(first_fill));
  }
}

}  // namespace

std::optional<Packed> bisect(const Signature& signature, std::vector<OpenCall> suspects, double call_seconds,
                             const Reload& reload) {
  constexpr double time_to_load = 30;
  const ChildLimits limits{.call_seconds = std::min(call_seconds, 2.0), .total_seconds = call_seconds + time_to_load};
  const auto has_no_inputs = [](const OpenCall& call) { return call.size() == 0; };
  std::erase_if(suspects, has_no_inputs);
  while (!suspects.empty() && !InterruptScope::flag()) {
    const auto retry = [&](Watch& watch) {
      try {
        RunContext context{.watch = &watch};
        const std::vector<Subject> subjects = reload(context);
        for (const OpenCall& call : suspects) {
          for (const Subject& subject : subjects) run_in_pieces(signature, call, subject, context);
        }
      } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the call that it left open says all
      }
    };
    suspects = run_in_child(limits, retry).open_calls;
    std::erase_if(suspects, has_no_inputs);
    if (!suspects.empty() && suspects.front().size() == 1) return suspects.front().first();
  }
  return std::nullopt;
}

}  // namespace halfcheck::verify
