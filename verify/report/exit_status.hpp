#pragma once

#include <algorithm>
#include <cstdint>

#include "verify/report/report.hpp"
#include "verify/system/errors.hpp"

namespace halfcheck::verify {

/// What could not be done outranks a failure, and a run in which nothing was checked is never a success. A shard whose
/// checks all fell to others has done its part, though: a launcher would stop them if it failed.
inline ExitStatus exit_status(const Report& report) {
  const bool all_skipped = report.count(Status::skipped) == report.results.size() &&
                           std::ranges::none_of(report.results, &Result::is_left_to_other_shards);
  if (report.partial || report.count(Status::error) != 0 || all_skipped) return ExitStatus::not_done;
  if (report.count(Status::fail) != 0) return ExitStatus::failed;
  // The user asked for a verdict on every element that they gave.
  for (const Result& result : report.results) {
    const Coverage coverage = result.share ? result.share->coverage : result.coverage;
    if (coverage == Coverage::given && result.unjudged != 0) return ExitStatus::not_done;
  }
  return ExitStatus::ok;
}

}  // namespace halfcheck::verify
