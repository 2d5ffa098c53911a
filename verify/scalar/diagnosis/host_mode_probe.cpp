// Runs a host subject again, to find results that do not repeat, or that follow the rounding mode or the flush-to-zero
// state of the calling thread.
#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "verify/numbers/text.hpp"
#include "verify/scalar/diagnosis/diagnosis.hpp"
#include "verify/scalar/subject/batch_runner.hpp"
#include "verify/system/host_mode.hpp"

namespace halfcheck::verify {
namespace {

constexpr std::uint64_t probe_size = 65536;

/// All of a small domain. Of a large one: its first cases, where the subnormals are, and a seeded spread.
Domain spread_of(const Sweep& what, std::uint64_t seed) {
  if (what.domain.size() <= probe_size) return what.domain;
  std::vector<Packed> inputs;
  inputs.reserve(probe_size / 4);
  for (std::uint64_t i = 0; i < probe_size / 4; ++i) {
    inputs.push_back(what.domain.at(i < 1024 ? i : draw(seed, i) % what.domain.size()));
  }
  return Domain::of(what.operation.signature, std::move(inputs), {.name = "spread"}, Coverage::sampled);
}

std::vector<std::byte> results_in(HostMode mode, BatchRunner& runner, const Domain& domain, Type type) {
  runner.load(domain, 0, domain.size());
  const HostModeScope scope(mode);
  static_cast<void>(runner.run(first_fill));  // overruns are the sweep's to report
  return {runner.results(), runner.results() + domain.size() * type.bytes()};
}

}  // namespace

std::optional<std::string> wrong_when_run_again(const Sweep& what, const RunContext& context) {
  const Signature& signature = what.operation.signature;
  const Type type = signature.result;
  const Domain domain = spread_of(what, context.options.seed);
  BatchRunner runner(signature, what.subject, domain.size(), context);
  std::vector<std::byte> want(domain.size() * type.bytes());
  Batch operands = runner.load(domain, 0, domain.size());
  operands.results = want.data();
  what.operation.expect_batch(operands, what.rules, context.options.isa);
  const std::vector<std::byte> again = results_in(HostMode::standard, runner, domain, type);
  for (std::size_t i = 0; i < domain.size(); ++i) {
    const std::uint64_t got = load_bits(type, again.data(), i);
    if (got == load_bits(type, want.data(), i)) continue;
    if (judge(type, what.rules, got, what.operation.expect(domain.at(i), what.rules)).accepted) continue;
    return fmt::format("does not repeat itself: run again in a batch of {}, input {:#x} gives {}", domain.size(),
                       domain.at(i), hex_text(type, got));
  }
  return std::nullopt;
}

std::vector<std::string> host_mode_dependences(const Sweep& what, const RunContext& context) {
  const Signature& signature = what.operation.signature;
  const Type type = signature.result;
  const Domain domain = spread_of(what, context.options.seed);
  BatchRunner runner(signature, what.subject, domain.size(), context);
  const std::vector<std::byte> standard = results_in(HostMode::standard, runner, domain, type);
  // A subject that does not repeat itself says nothing about modes.
  if (results_in(HostMode::standard, runner, domain, type) != standard) return {};

  std::vector<std::string> found;
  bool follows_rounding = false;
  for (const HostMode mode : unusual_host_modes) {
    const bool flushing = mode == HostMode::flush_to_zero;
    if (!flushing && follows_rounding) continue;
    const std::vector<std::byte> changed = results_in(mode, runner, domain, type);
    if (changed == standard) continue;
    const auto i =
        static_cast<std::size_t>(std::ranges::mismatch(changed, standard).in1 - changed.begin()) / type.bytes();
    std::string input;
    for (std::size_t k = 0; k < signature.arity; ++k) {
      input += hex_text(signature.operands.at(k), signature.operand(domain.at(i), k)) + " ";
    }
    found.push_back(fmt::format(
        "follows the host's {}: {}then gives {}, not {}", flushing ? "flush-to-zero" : "rounding mode", input,
        hex_text(type, load_bits(type, changed.data(), i)), hex_text(type, load_bits(type, standard.data(), i))));
    follows_rounding = follows_rounding || !flushing;
  }
  return found;
}

}  // namespace halfcheck::verify
