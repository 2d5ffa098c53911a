#include "verify/report/report.hpp"

#include <algorithm>
#include <numeric>

#include <cmath>
#include <functional>
#include "verify/numbers/text.hpp"

namespace halfcheck::verify {
namespace {

void add_each(std::vector<std::uint64_t>& sums, const std::vector<std::uint64_t>& terms) {
  sums.resize(std::max(sums.size(), terms.size()));
  std::ranges::transform(terms, sums, sums.begin(), std::plus{});
}

void add_accuracy(Result& sum, const Result& other) {
  sum.max_ulp = std::max(sum.max_ulp, other.max_ulp);
  sum.max_bound_used = std::max(sum.max_bound_used, other.max_bound_used);
  sum.max_error = std::max(sum.max_error, other.max_error);
  if (other.misrounded) {
    add_each((sum.misrounded ? *sum.misrounded : sum.misrounded.emplace()).histogram, other.misrounded->histogram);
  }
  sum.failure_map.resize(std::max(sum.failure_map.size(), other.failure_map.size()));
  std::ranges::transform(other.failure_map, sum.failure_map, sum.failure_map.begin(), std::bit_or{});
  sum.errors.resize(std::max(sum.errors.size(), other.errors.size()));
  std::ranges::transform(other.errors, sum.errors, sum.errors.begin(), std::ranges::max);
  if (!other.worst) return;
  if (!sum.worst || other.worst_ulp > sum.worst_ulp ||
      (other.worst_ulp == sum.worst_ulp && other.worst->index < sum.worst->index)) {
    sum.worst = other.worst;
    sum.worst_ulp = other.worst_ulp;
  }
}

void add_by_name(std::vector<NamedCount>& sums, const std::vector<NamedCount>& terms) {
  std::map<std::string, std::size_t> positions;
  for (std::size_t i = 0; i < sums.size(); ++i) positions.emplace(sums[i].name, i);
  for (const NamedCount& count : terms) {
    const auto [position, is_new] = positions.emplace(count.name, sums.size());
    NamedCount& total = is_new ? sums.emplace_back(NamedCount{count.name}) : sums[position->second];
    total.cases += count.cases;
    total.mismatches += count.mismatches;
  }
}

/// Boxes of the same signs and classes become one.
void add_boxes(std::vector<InputBox>& sums, const std::vector<InputBox>& terms) {
  const auto classes_of = [](const InputBox& box) {
    std::vector<std::pair<bool, PatternClass>> classes;
    for (const OperandSpan& span : box) classes.emplace_back(std::signbit(span.low), span.kind);
    return classes;
  };
  for (const InputBox& box : terms) {
    const auto place = std::ranges::lower_bound(sums, classes_of(box), {}, classes_of);
    if (place == sums.end() || classes_of(*place) != classes_of(box)) {
      sums.insert(place, box);
      continue;
    }
    std::ranges::transform(*place, box, place->begin(), [](OperandSpan a, OperandSpan b) {
      return OperandSpan{a.kind, std::min(a.low, b.low), std::max(a.high, b.high)};
    });
  }
}

}  // namespace

void Result::add(const Result& other) {
  add_accuracy(*this, other);
  add_boxes(failing_inputs, other.failing_inputs);
  out_of_bounds = out_of_bounds || other.out_of_bounds;
  cases += other.cases;
  mismatches += other.mismatches;
  unjudged += other.unjudged;
  not_finite += other.not_finite;
  if (other.pinned) pinned = pinned.value_or(0) + *other.pinned;
  digest += other.digest;
  seconds += other.seconds;
  add_each(region_digests, other.region_digests);
  add_by_name(classes, other.classes);
  add_by_name(regions, other.regions);
  std::ranges::sort(regions, {}, &NamedCount::name);
  witnesses.insert(witnesses.end(), other.witnesses.begin(), other.witnesses.end());
  std::ranges::stable_sort(witnesses, {}, &Witness::index);
  witnesses.resize(std::min(witnesses.size(), max_witnesses));
}

Shown show(Type type, std::uint64_t bits) { return {hex_text(type, bits), value_text(type, bits)}; }

std::uint64_t Misrounded::count() const {
  return std::accumulate(histogram.begin(), histogram.end(), std::uint64_t{0});
}

std::size_t Report::count(Status status) const {
  return static_cast<std::size_t>(std::ranges::count(results, status, &Result::status));
}

Invocation Report::replay_of(const Result& result) const {
  if (command.empty()) return result.replay;
  if (command.front() != "audit") return {command, environment.variables};
  Invocation one{{"audit", "--filter", result.id, "--level", std::string(name_of(result.level)), "--seed",
                  std::to_string(seed), "--device", result.target == Target::cuda ? device : "cpu"}};
  if (host_reference) one.arguments.insert(one.arguments.end(), {"--reference", "host"});
  return one;
}

}  // namespace halfcheck::verify
