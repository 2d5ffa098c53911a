#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <boost/core/noncopyable.hpp>
#include "verify/report/report.hpp"
#include "verify/run/run_context.hpp"

namespace halfcheck::verify {

/// What one case adds to the result of its check.
struct CaseTally {
  std::uint64_t first_index = 0;  ///< No witness of the case has a lower one.
  Result counts{};
  std::uint64_t unwritten = 0;
  std::string out_of_bounds{};  ///< What the subject wrote that was not its to write.
  std::string refusal{};        ///< Why the subject did not take the case.

  bool failed() const { return counts.mismatches != 0 || !out_of_bounds.empty(); }
  bool is_judged() const { return counts.cases != 0 || failed(); }
};

/// One thread's means to run cases. All but run() speak of the case that ran last.
class CaseRunner : boost::noncopyable {
 public:
  virtual ~CaseRunner() = default;

  /// Launches a case, judges every element, and has the oracle judge a seeded sample again.
  virtual CaseTally run(std::size_t number) = 0;
  /// The first mismatches, each confirmed by the oracle.
  virtual std::vector<Witness> witnesses() = 0;
  virtual std::string diagnosis() { return ""; }
  virtual std::optional<FailingCase> failing_case() { return std::nullopt; }
  virtual std::optional<ErrorMap> error_map() { return std::nullopt; }
  /// Corrupts an element that was judged right, and throws unless the judge then rejects it. Returns false if the case
  /// has no such element.
  virtual bool plant_canary() = 0;
};

/// The cases of a check. Their indices ascend with their numbers.
struct CaseSource {
  DomainId domain{};
  Coverage coverage = Coverage::boundary;
  std::size_t size = 0;
  std::uint64_t region_size = 0;
  std::size_t regions = 0;
  int concurrency = 1;  ///< The most runners at once.
  /// Such cases come last, one at a time.
  std::function<bool(std::size_t)> runs_alone = [](std::size_t) { return false; };
  std::function<std::unique_ptr<CaseRunner>()> make_runner{};
};

/// The one driver of all tensor checks. It runs the cases, sees a canary, and fills in `result` with its status.
void run_cases(const CaseSource& cases, const RunContext& context, Result& result);

}  // namespace halfcheck::verify
