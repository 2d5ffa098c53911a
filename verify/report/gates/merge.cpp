#include "verify/report/gates/merge.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace {

using Parts = std::vector<std::reference_wrapper<const NamedReport>>;

/// Compares one part with another, and names both where they differ.
class Comparison {
 public:
  Comparison(const NamedReport& first, const NamedReport& other) : first_(&first), other_(&other) {}

  template <class T>
  void require(std::string_view what, const T& in_first, const T& in_other) const {
    if (in_first == in_other) return;
    throw ReportError(fmt::format("{} and {} are not of one run: {} is '{}' in one and '{}' in the other", first_->name,
                                  other_->name, what, in_first, in_other));
  }

 private:
  const NamedReport* first_;
  const NamedReport* other_;
};

void require_one_run(const NamedReport& first, const NamedReport& other) {
  const Comparison same(first, other);
  const Report& a = first.report;
  const Report& b = other.report;
  same.require("the number of shards", a.shards->count, b.shards->count);
  same.require("the seed", a.seed, b.seed);
  same.require("judging on the host", a.host_reference, b.host_reference);
  for (const auto& [key, member, what] : environment_fields) {
    if (what != nullptr) same.require(what, a.environment.*member, b.environment.*member);
  }
  same.require("the subject's source", a.environment.source, b.environment.source);
  same.require("the number of checks", a.results.size(), b.results.size());
  for (std::size_t i = 0; i < a.results.size(); ++i) {
    const Result& ours = a.results[i];
    const Result& theirs = b.results[i];
    same.require("a check", ours.id, theirs.id);
    same.require("the level of " + ours.id, name_of(ours.level), name_of(theirs.level));
    same.require("the contract of " + ours.id, ours.contract, theirs.contract);
    if (!ours.inputs.empty() && !theirs.inputs.empty())
      same.require("the hash of the inputs of " + ours.id, ours.inputs, theirs.inputs);
  }
}

/// A file that only some name may be a plug-in that the others' inputs never needed.
std::map<std::string, std::string> files_of(const Parts& parts) {
  std::map<std::string, std::string> files;
  std::map<std::string_view, const NamedReport*> first_with;
  for (const NamedReport& part : parts) {
    for (const auto& [name, hash] : part.report.environment.files) {
      const NamedReport& first = *first_with.emplace(name, &part).first->second;
      Comparison(first, part)
          .require("the hash of the subject's " + name, files.emplace(name, hash).first->second, hash);
    }
  }
  return files;
}

std::string layout_of(const Result& result) {
  return fmt::format("{}, version {}, seed {}: {} {}, {} regions", result.domain.name, result.domain.version,
                     result.domain.seed, result.share->of, name_of(result.share->coverage),
                     result.region_digests.size());
}

std::vector<std::uint64_t> held_once(const Parts& parts) {
  std::map<std::uint64_t, const std::string*> holders;
  for (const NamedReport& part : parts) {
    for (const std::uint64_t index : part.report.shards->held) {
      const auto [holder, is_new] = holders.emplace(index, &part.name);
      if (is_new) continue;
      throw ReportError(fmt::format("{} and {} overlap: both hold shard {}/{}", *holder->second, part.name, index,
                                    part.report.shards->count));
    }
  }
  std::vector<std::uint64_t> held;
  held.reserve(holders.size());
  for (const auto& [index, name] : holders) held.push_back(index);
  return held;
}

void add_words(Result& sum, const Result& other) {
  std::set<std::string> known(sum.notes.begin(), sum.notes.end());
  for (const std::string& note : other.notes) {
    if (known.insert(note).second) sum.notes.push_back(note);
  }
  if (sum.diagnosis.find(other.diagnosis) == std::string::npos) {
    sum.diagnosis += (sum.diagnosis.empty() ? "" : "; in another shard, ") + other.diagnosis;
  }
}

void add_status(Result& sum, const Result& other) {
  const auto gravity = [](Status status) {
    constexpr std::array order{Status::skipped, Status::pass, Status::waived, Status::fail, Status::error};
    return std::ranges::find(order, status) - order.begin();
  };
  const bool one_skipped = (sum.status == Status::skipped) != (other.status == Status::skipped);
  if (one_skipped && sum.status != Status::error && other.status != Status::error) {
    sum.reason = "a shard skipped it: " + (sum.status == Status::skipped ? sum.reason : other.reason);
    sum.status = Status::error;
  } else if (gravity(other.status) > gravity(sum.status)) {
    sum.status = other.status;
    sum.reason = other.reason;
  }
}

/// Whether it says where any failure of it lies.
bool has_failing_inputs(const Result& result) {
  return (result.status != Status::fail && result.status != Status::waived) || !result.failing_inputs.empty();
}

Result merge_check(const Parts& parts, std::size_t position, bool complete) {
  const NamedReport* first = nullptr;
  std::set<std::uint64_t> digests;
  Result sum = parts.front().get().report.results[position];
  for (const NamedReport& part : parts) {
    const Result& result = part.report.results[position];
    if (result.is_left_to_other_shards()) continue;
    if (result.digest != 0 && !digests.insert(result.digest).second) {
      throw ReportError(
          fmt::format("{} is a copy of another shard: they have one digest for {}", part.name, result.id));
    }
    if (first == nullptr) {
      first = &part;
      sum = result;
      continue;
    }
    if (sum.share && result.share) {
      Comparison(*first, part).require("the domain of " + sum.id, layout_of(sum), layout_of(result));
      sum.share->done += result.share->done;
    } else {
      sum.share.reset();
    }
    const bool is_tied_to_inputs = has_failing_inputs(sum) && has_failing_inputs(result);
    sum.add(result);
    if (!is_tied_to_inputs) sum.failing_inputs.clear();
    add_words(sum, result);
    add_status(sum, result);
  }

  sum.coverage = Coverage::partial;
  const bool has_verdict = first == nullptr || (sum.status != Status::skipped && sum.status != Status::error);
  if (!complete || !has_verdict) return sum;
  // Coverage is earned by what the shards say they did, and not by their number.
  if (first == nullptr || !sum.share || sum.share->done != sum.share->of) {
    throw ReportError(fmt::format("every shard is here, yet they do not add up to all of {}", sum.id));
  }
  sum.coverage = sum.share->coverage;
  sum.share.reset();
  if (sum.cases == 0) {
    sum.status = Status::error;
    sum.coverage = Coverage::partial;
    sum.reason = "no case was checked";
  }
  return sum;
}

}  // namespace

Report merge(const std::vector<NamedReport>& reports) {
  if (reports.empty()) throw ReportError("there is no report to merge");
  for (const NamedReport& part : reports) {
    if (part.report.partial) throw ReportError(part.name + " is of an interrupted run");
    if (part.report.shards) continue;
    if (reports.size() == 1) return part.report;
    throw ReportError(part.name + " is a whole run, so it overlaps the others; --name gives a subject ids of its own");
  }
  Parts parts(reports.begin(), reports.end());
  std::ranges::stable_sort(parts, {}, [](const NamedReport& part) { return part.report.shards->held.front(); });

  Report merged = parts.front().get().report;
  merged.environment.files = files_of(parts);
  for (const NamedReport& part : parts) require_one_run(parts.front(), part);
  merged.shards->held = held_once(parts);
  const bool complete = merged.shards->held.size() == merged.shards->count;
  if (complete) merged.shards.reset();
  merged.unused_waivers.clear();
  merged.seconds = 0;
  for (const NamedReport& part : parts) {
    merged.seconds += part.report.seconds;
    merged.started = std::min(merged.started, part.report.started);
    add_if_new(merged.commit, part.report.commit);
  }
  for (std::size_t i = 0; i < merged.results.size(); ++i) merged.results[i] = merge_check(parts, i, complete);
  return merged;
}

std::vector<std::uint64_t> missing_from(const Shards& shards) {
  std::vector<std::uint64_t> missing(shards.count);
  std::iota(missing.begin(), missing.end(), std::uint64_t{0});
  const auto is_held = [&](std::uint64_t index) { return std::ranges::binary_search(shards.held, index); };
  std::erase_if(missing, is_held);
  return missing;
}

}  // namespace halfcheck::verify
