#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/operations/instance_norm/suspects.hpp"
#include "verify/system/syntax.hpp"

// What the marks of a suite's cases say beyond its verdict: a diagnosis, and the safe envelope.
namespace halfcheck::verify::instance_norm {

struct Rung {
  std::string label;
  Mark mark = Mark::right;  ///< `unjudged` only if all of its planes' elements are.
  std::string failure{};    ///< "got 0, want ±1"
  Suspects suspects{};
};

struct CaseFindings {
  bool failed = false;
  std::vector<Suspects> suspects{};  ///< Of some failing planes.
  /// For some right planes, the faults that would have changed them. Most checks pass and never ask, so it is put off.
  std::function<std::vector<Suspects>()> alibis{};
  bool is_bfloat16 = false;
  std::optional<std::uint64_t> admitting_depth{};
  bool float32_admits = false;  ///< The contract is tight, and only that made the case fail.
  std::string ladder{};
  std::vector<Rung> rungs{};
};

/// `rungs` has a label for each plane, or one for the whole case, or none.
CaseFindings review(const std::shared_ptr<Judge>& shared, const Outputs& outputs, const Marks& marks,
                    const std::string& ladder, const std::vector<std::string>& rungs);

/// The least depth of sums that admits a failing case, unless arithmetic in half explains it.
std::optional<std::uint64_t> depth_to_advise(const std::shared_ptr<Judge>& judge, const Outputs& outputs,
                                             const Marks& marks);

/// Where a pass of a user's tensors says less than it seems to.
std::vector<std::string> caveats(const Judge& judge, const Outputs& outputs, const Marks& marks, Syntax syntax);

/// Gives `result` its envelope, and a diagnosis unless it has one.
void conclude(const std::vector<CaseFindings>& cases, Syntax syntax, Result& result);

}  // namespace halfcheck::verify::instance_norm
