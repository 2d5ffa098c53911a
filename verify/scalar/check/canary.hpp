#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "verify/run/run_context.hpp"
#include "verify/scalar/reference/arithmetic.hpp"
#include "verify/scalar/subject/subject.hpp"

// Before a run trusts a target, it sweeps a subject there that is wrong by one bit on one seeded input.
namespace halfcheck::verify {

/// A half sum that is right everywhere but at `victim`.
struct Canary {
  using Op = reference::Add<F16>;
  std::uint32_t victim;

  template <class None>
  HALFCHECK_HOST_DEVICE std::uint16_t operator()(std::uint16_t a, std::uint16_t b, None /*c*/) const {
    const std::uint32_t sum = Op::expect(reference::PreparedRules(Rules{}), a, b).bits;
    return static_cast<std::uint16_t>(sum ^ (((std::uint32_t{a} << 16) | b) == victim ? 1U : 0U));
  }
};

/// One subject for each way in which the target judges.
std::vector<Subject> canary_subjects(Target target, Canary canary);
std::vector<Subject> device_canary_subjects(Canary canary);

/// Why the target cannot be trusted, or nothing if each of its sweeps saw the canary, and only the canary.
/// Tests pass another `make_subjects`, to show that a canary can go unseen.
std::optional<std::string> canary_problem(
    Target target, const RunContext& context,
    const std::function<std::vector<Subject>(Target, Canary)>& make_subjects = canary_subjects);

}  // namespace halfcheck::verify
