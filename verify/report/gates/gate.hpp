#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/report/gates/diff.hpp"
#include "verify/report/gates/waivers.hpp"

namespace halfcheck::verify {

struct GateRequest {
  std::optional<std::string> waivers{};
  std::optional<std::string> baseline{};
  std::vector<std::string> filters{};  ///< The baseline's checks that these leave out are not gone.
  bool is_of_one_subject = false;      ///< Nor then are those of other subjects.
};

/// What a report is held to beyond its own verdicts: waivers and a baseline.
class Gate {
 public:
  /// Reads the files, so that a bad one is refused before any work. Throws UsageError.
  explicit Gate(const GateRequest& request);

  /// Applies the waivers, and says what has changed if there is a baseline.
  std::optional<Difference> apply(Report& report) const;

 private:
  std::optional<std::vector<Waiver>> waivers_;
  std::optional<Report> baseline_;
  bool is_of_one_subject_;
};

/// The checks of `baseline` that have the operation and the subject of one in `report`; or all, if none has.
Report part_for(const Report& report, Report baseline);

}  // namespace halfcheck::verify
