#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "verify/report/json/json.hpp"
#include "verify/report/report.hpp"

namespace halfcheck::verify {

struct NamedReport {
  std::string name;  ///< What a message calls it.
  Report report;
};

/// Joins the shards of one run, in any order or grouping. With all of them it gives the report of the unsplit run;
/// otherwise its `shards` say which it holds. Throws ReportError if they overlap, are not of one run, or are
/// interrupted.
Report merge(const std::vector<NamedReport>& reports);

std::vector<std::uint64_t> missing_from(const Shards& shards);

}  // namespace halfcheck::verify
