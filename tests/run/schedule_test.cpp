// Checks that run side by side: each runs once, and no result depends on the lanes.
#include "verify/run/schedule.hpp"

#include <algorithm>
#include <numeric>

#include <gmock/gmock.h>

#include "verify/api/run.hpp"
#include "verify/catalogue/catalogue.hpp"
#include "verify/report/json/json.hpp"
#include "verify/system/names.hpp"

namespace halfcheck::verify {
namespace {

std::vector<std::size_t> all_positions() {
  std::vector<std::size_t> positions(catalogue().size());
  std::iota(positions.begin(), positions.end(), std::size_t{0});
  return positions;
}

TEST(Schedule, HoldsEveryCheckOnceAtEveryLevel) {
  for (const Level level : {Level::quick, Level::full, Level::deep}) {
    std::vector<std::size_t> held;
    for (const Stage& stage : schedule(catalogue(), all_positions(), {.level = level})) {
      for (const Job& job : stage) held.insert(held.end(), job.begin(), job.end());
    }
    std::ranges::sort(held);
    EXPECT_EQ(held, all_positions());
  }
}

TEST(Schedule, ASweepOfAllPairsOnTheHostHasTheMachineToItself) {
  const std::vector<Stage> stages = schedule(catalogue(), all_positions(), {.level = Level::full, .threads = 8});
  const auto pairs = std::ranges::find(catalogue(), "f16_add/cpu/eigen", &Check::id) - catalogue().begin();
  EXPECT_THAT(stages.back(), testing::ElementsAre(testing::Contains(pairs)));
}

TEST(Schedule, LanesChangeNeitherTheResultsNorTheirOrder) {
  std::vector<Check> checks;
  std::ranges::copy_if(catalogue(), std::back_inserter(checks),
                       [](const Check& check) { return matches("f16_to_*/cpu/eigen", check.id); });
  ASSERT_GT(checks.size(), 6U);
  const auto report_on = [&](int threads) {
    RunContext context{.options = {.threads = threads}};
    Report report = audit(checks, context);
    EXPECT_EQ(report.count(Status::pass), checks.size());
    report.seconds = 0;
    for (Result& result : report.results) result.seconds = 0;
    return to_json(report);
  };
  EXPECT_EQ(report_on(7), report_on(1));
}

TEST(Schedule, ABadFileInAnyLaneEndsTheRun) {
  for (int bad = 0; bad < 4; ++bad) {
    std::vector<Check> checks(4);
    for (int i = 0; i < 4; ++i) {
      checks[i] = {.id = std::to_string(i), .run = [=](RunContext& /*context*/, Result& /*result*/) {
                     if (i == bad) throw UsageError("bad");
                   }};
    }
    RunContext context{.options = {.threads = 4}};
    EXPECT_THROW(audit(checks, context), UsageError);
  }
}

}  // namespace
}  // namespace halfcheck::verify
