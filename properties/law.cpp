#include <halfcheck/law.hpp>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <sstream>
#include <stdexcept>
#include <string_view>

#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

namespace halfcheck {
namespace {

Outcome::State try_law(const Law& law, int cases, std::uint64_t seed, std::ostream& summary) {
  summary << law.name << ": ";
  if (!law.unavailable.empty()) {
    summary << "skipped, " << law.unavailable << '\n';
    return Outcome::State::skipped;
  }
  // rc::check() takes its seed only from the environment and prints its result, so this goes one level down.
  rc::detail::TestParams parameters;
  parameters.seed = seed;
  parameters.maxSuccess = cases;
  rc::detail::TestListenerAdapter silent;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(law.body, rc::detail::TestMetadata{}, parameters, silent,
                                std::unordered_map<std::string, rc::detail::Reproduce>{});
  rc::detail::printResultMessage(result, summary);
  summary << '\n';
  if (result.is<rc::detail::SuccessResult>()) return Outcome::State::passed;
  summary << "Replay with HALFCHECK_SEED=" << seed << '\n';
  return Outcome::State::failed;
}

}  // namespace

std::uint64_t default_seed() {
  const char* variable = std::getenv("HALFCHECK_SEED");  // NOLINT(concurrency-mt-unsafe): nothing here sets variables
  const std::string_view text = variable == nullptr ? "1" : variable;
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seed);
  if (error != std::errc() || end != text.end()) {
    throw std::invalid_argument("HALFCHECK_SEED must be a whole number, not '" + std::string(text) + "'");
  }
  return seed;
}

Outcome check(const std::vector<Law>& laws, int cases, std::uint64_t seed) {
  if (laws.empty())
    return {Outcome::State::failed, "no law follows from this operation and contract, so nothing was checked"};
  if (cases <= 0) return {Outcome::State::failed, "no case was asked for, so nothing was checked"};
  std::ostringstream summary;
  Outcome::State worst = Outcome::State::passed;
  for (const Law& law : laws) worst = std::max(worst, try_law(law, cases, seed, summary));
  return {worst, summary.str()};
}

}  // namespace halfcheck
