#include <halfcheck/report.hpp>

#include <algorithm>

#include "verify/report/json/json.hpp"
#include "verify/report/render/summary.hpp"

namespace halfcheck {

using verify::Result;
using verify::Status;

bool Report::passed() const { return held_->count(Status::pass) == held_->results.size(); }
bool Report::skipped() const { return held_->count(Status::skipped) == held_->results.size(); }

bool Report::exhaustive() const {
  return std::ranges::all_of(held_->results,
                             [](const Result& result) { return result.coverage == verify::Coverage::exhaustive; });
}

std::uint64_t Report::cases() const {
  std::uint64_t sum = 0;
  for (const Result& result : held_->results) sum += result.cases;
  return sum;
}

std::uint64_t Report::mismatches() const {
  std::uint64_t sum = 0;
  for (const Result& result : held_->results) sum += result.mismatches;
  return sum;
}

std::string Report::diagnosis() const {
  for (const Result& result : held_->results) {
    if (result.status != Status::pass) return result.status == Status::fail ? result.diagnosis : result.reason;
  }
  return "";
}

std::string Report::summary() const { return verify::summary(*held_, exit_status(*held_)); }
std::string Report::json() const { return to_json(*held_); }

}  // namespace halfcheck
