#include "verify/operations/shape_check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <ranges>
#include "verify/numbers/seeded.hpp"
#include "verify/operations/shape_cause.hpp"
#include "verify/report/hash.hpp"
#include "verify/system/wording.hpp"
#include "verify/tensor/suite.hpp"

namespace halfcheck::verify {
namespace {

struct ShapeRun {
  const TensorOperation& operation;
  Target target;
  const CaseAt& case_at;
  const RunContext& context;

  /// The values go by the shape, so that naming it repeats the case.
  TensorCase make(const Extents& shape) const {
    std::uint64_t seed = context.options.seed;
    for (const std::size_t extent : shape) seed = draw(seed, extent);
    TensorCase made = case_at(shape, seed, context.options.threads);
    made.name = "shape " + shape_text(shape);
    made.may_refuse = true;
    made.diagnose = nullptr;  // too many faults fit the smallest tensors
    return made;
  }

  std::string range_text(const Failures& judged) const {
    std::vector<std::string> ranges;
    for (std::size_t k = 0; k < operation.axes.size(); ++k) {
      const auto [least, most] =
          std::ranges::minmax_element(judged, {}, [&](const auto& each) { return each.first[k]; });
      ranges.push_back(fmt::format("{} {}{}", operation.axes[k].name, grouped(least->first[k]),
                                   least->first[k] == most->first[k] ? "" : " to " + grouped(most->first[k])));
    }
    return fmt::format("{}", fmt::join(ranges, ", "));
  }

  void name_cause(Failures seen, Result& result) const {
    const auto [smallest, condition] = find_cause(operation, seen, [&](const Extents& shape) -> std::optional<bool> {
      if (context.is_interrupted()) return std::nullopt;
      const CaseTally tally = run_case(make(shape), target, context);
      return tally.is_judged() ? std::optional(tally.failed()) : std::nullopt;
    });
    const bool all_fail = std::ranges::all_of(seen, &Failures::value_type::second);
    std::string cause = all_fail ? "fails at every shape tried" : "fails at some shapes only";
    if (!condition.empty())
      cause = fmt::format("fails when {}, and at no other of {} shapes tried", condition, seen.size());
    result.diagnosis = cause + (result.diagnosis.empty() ? "" : "; " + result.diagnosis);
    result.notes.push_back(
        fmt::format("the smallest failing shape found has {}; {} repeats it", named_extents(operation, smallest),
                    context.options.syntax == Syntax::flags ? fmt::format("--shape {}", fmt::join(smallest, ","))
                                                            : "shapes=[" + shape_text(smallest) + "]"));
  }

  void run(const Shapes& given, Result& result) const {
    const Shapes shapes = given.empty() ? shapes_at(operation, result.level) : given;
    std::vector<CaseTally> tallies(shapes.size());
    std::vector<std::optional<std::uint64_t>> depths(shapes.size());
    const auto make_numbered = [&](std::size_t number) {
      TensorCase made = make(shapes[number]);
      made.review = [&depths, number, admitting = made.admitting_depth](const Outputs& outputs, const Marks& marks) {
        if (admitting && std::ranges::count(marks.elements, Mark::wrong) != 0)
          depths[number] = admitting(outputs, marks);
      };
      return made;
    };
    const std::string which(given.empty() ? name_of(result.level) : "given");
    run_suite({.domain = {.name = "shapes, " + which, .seed = context.options.seed},
               .coverage = Coverage::sampled,
               .size = shapes.size(),
               .make = make_numbered,
               .concurrency = given.empty() ? 8 : 1,
               .observe = [&](std::size_t number, const CaseTally& tally) { tallies[number] = tally; }},
              target, context, result);

    Failures judged;
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      if (tallies[i].is_judged()) judged[shapes[i]] = tallies[i].failed();
      if (!tallies[i].refusal.empty())
        result.shapes->refused.push_back(shape_text(shapes[i]) + ": " + tallies[i].refusal);
    }
    if (judged.empty()) return;
    result.shapes->judged = judged.size();
    result.shapes->ranges = range_text(judged);
    if (result.status == Status::fail && given.empty() && !context.is_interrupted())
      name_cause(std::move(judged), result);
    const auto is_admitted = [&](std::size_t i) {
      return !tallies[i].failed() || (depths[i] && tallies[i].unwritten == 0);
    };
    if (result.status == Status::fail && !result.out_of_bounds &&
        std::ranges::all_of(std::views::iota(std::size_t{0}, shapes.size()), is_admitted)) {
      result.diagnosis += fmt::format(
          "{}{} would admit it, should the kernel's sums really be that deep", result.diagnosis.empty() ? "" : "; ",
          spell(context.options.syntax, "sum_depth", std::to_string(*std::ranges::max(depths))));
    }
  }
};

}  // namespace

Check shape_check(const TensorOperation& operation, Target target, const std::string& subject, std::string contract,
                  const Shapes& given, const CaseAt& case_at) {
  const std::string name = fmt::format("{}{}{}shapes", subject, subject.find('/') == std::string::npos ? '/' : '-',
                                       given.empty() ? "" : "given-");
  Check check = operation.blank_check(target, name, std::move(contract));
  if (!given.empty()) check.inputs = hash_text(hashed(0, fmt::format("{}", given)));
  check.describe = [describe = check.describe](Result& result) {
    describe(result);
    result.shapes.emplace();
  };
  check.run = [=, &operation](RunContext& context, Result& result) {
    ShapeRun{operation, target, case_at, context}.run(given, result);
  };
  check.cost = [](const RunOptions& options) { return 0.1 + 0.6 / options.threads; };
  return check;
}

}  // namespace halfcheck::verify
