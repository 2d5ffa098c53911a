// A report that a user names is trusted only as far as it agrees with itself.

#include <bit>
#include <numeric>

#include <fmt/format.h>

#include "verify/report/json/json.hpp"
#include "verify/system/errors.hpp"
#include "verify/system/files.hpp"

namespace halfcheck::verify {
namespace {

bool is_consistent(const Result& result) {
  const std::optional<Share>& share = result.share;
  const bool shows_mismatches =
      result.mismatches != 0 || !result.witnesses.empty() || !result.failure_map.empty() || !result.regions.empty();
  if (result.status == Status::skipped) return share || !shows_mismatches;
  if (result.status != Status::pass && result.status != Status::waived) return true;
  const std::uint64_t seen = result.cases + result.unjudged;
  if (result.status == Status::pass ? shows_mismatches : result.reason.empty()) return false;
  if (result.coverage == Coverage::exhaustive && result.unjudged != 0) return false;
  if ((share ? seen : result.cases) == 0 || share.has_value() != (result.coverage == Coverage::partial)) return false;
  if (share && share->of > 1 && share->done != seen) return false;
  if (std::reduce(result.region_digests.begin(), result.region_digests.end()) != result.digest) return false;
  // A domain of eight bits or fewer does not fill its one region.
  const std::uint64_t regions = result.region_digests.size();
  return result.coverage != Coverage::exhaustive || result.cases == regions * result.region_size ||
         (regions == 1 && result.cases <= 256 && std::has_single_bit(result.cases));
}

void require_consistent(const Report& report) {
  for (const Result& result : report.results) {
    if (result.share && !report.shards)
      throw ReportError(fmt::format("it has only a share of {}, yet is no shard", result.id));
    if (!is_consistent(result)) throw ReportError(result.id + " has a verdict or a coverage that its own counts deny");
  }
}

}  // namespace

Report read_report(const std::string& path) {
  const char* fault = "is not a report";
  try {
    Report report = from_json(read_text(path, most_report_bytes));
    fault = "is damaged";
    require_consistent(report);
    return report;
  } catch (const ReportError& error) {
    throw UsageError(fmt::format("{} {}: {}", path, fault, error.what()));
  }
}

}  // namespace halfcheck::verify
