#include "properties/law.hpp"

#include <cstdlib>
#include <sstream>

#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

namespace halfcheck::properties {

std::uint64_t default_seed() {
  const char* text = std::getenv("HALFCHECK_SEED");  // NOLINT(concurrency-mt-unsafe): nothing here sets variables
  return text == nullptr ? 1 : std::stoull(text);
}

Outcome check_law(const Law& law, int cases, std::uint64_t seed) {
  // rc::check() takes its seed only from the environment and prints its result, so this goes one level down.
  rc::detail::TestParams parameters;
  parameters.seed = seed;
  parameters.maxSuccess = cases;
  rc::detail::TestListenerAdapter silent;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(law.body, rc::detail::TestMetadata{}, parameters, silent);
  if (result.is<rc::detail::SuccessResult>() && cases > 0) return {.holds = true};

  std::ostringstream message;
  message << law.name << ": ";
  rc::detail::printResultMessage(result, message);
  message << "\nReplay with HALFCHECK_SEED=" << seed;
  return {.holds = false, .message = message.str()};
}

}  // namespace halfcheck::properties
