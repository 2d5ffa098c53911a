#include "verify/report/json/consistency.hpp"

#include <numeric>

#include <fmt/format.h>

#include "verify/report/json/json.hpp"

namespace halfcheck::verify {
namespace {

bool is_consistent(const Result& result) {
  const std::optional<Share>& share = result.share;
  const bool shows_mismatches =
      result.mismatches != 0 || !result.witnesses.empty() || !result.failure_map.empty() || !result.regions.empty();
  if (result.status == Status::skipped) return share || !shows_mismatches;
  if (result.status != Status::pass && result.status != Status::waived) return true;
  const std::uint64_t seen = result.cases + result.unjudged;
  if (result.status == Status::pass && shows_mismatches) return false;
  if ((share ? seen : result.cases) == 0 || share.has_value() != (result.coverage == Coverage::partial)) return false;
  if (share && share->of > 1 && share->done != seen) return false;
  if (std::reduce(result.region_digests.begin(), result.region_digests.end()) != result.digest) return false;
  // A domain of bytes does not fill its one region.
  const std::uint64_t regions = result.region_digests.size();
  return result.coverage != Coverage::exhaustive || result.cases == regions * result.region_size ||
         (regions == 1 && result.cases == 256);
}

}  // namespace

void require_consistent(const Report& report) {
  for (const Result& result : report.results) {
    if (result.share && !report.shards)
      throw ReportError(fmt::format("it has only a share of {}, yet is no shard", result.id));
    if (!is_consistent(result)) throw ReportError(result.id + " has a verdict or a coverage that its own counts deny");
  }
}

}  // namespace halfcheck::verify
