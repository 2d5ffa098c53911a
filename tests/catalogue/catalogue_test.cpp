#include <set>

#include <gmock/gmock.h>

#include "tests/support/checks.hpp"
#include "tests/support/gpu.hpp"
#include "verify/api/run.hpp"
#include "verify/system/names.hpp"

namespace halfcheck::verify {
namespace {

std::vector<Check> scalar_checks(Target target) {
  std::vector<Check> checks;
  for (const ScalarCheck& scalar : scalar_catalogue()) {
    if (scalar.subject.target == target) checks.push_back(make_check(scalar));
  }
  return checks;
}

void expect_no_failure(const Report& report) {
  for (const Result& result : report.results) {
    EXPECT_THAT(result.status, testing::AnyOf(Status::pass, Status::waived, Status::skipped))
        << result.id << ": " << result.reason << result.diagnosis;
    EXPECT_EQ(result.cases == 0, result.status == Status::skipped) << result.id;
  }
  EXPECT_GT(report.count(Status::pass), 50U);
}

TEST(Catalogue, IdsAreUniqueAndWellFormed) {
  std::set<std::string> seen;
  for (const Check& check : catalogue()) {
    EXPECT_THAT(check.id, testing::MatchesRegex("[A-Za-z0-9_.-]+/(cpu|cuda)/[A-Za-z0-9_.-]+(/[A-Za-z0-9_.-]+)?"));
    EXPECT_THAT(check.id, testing::HasSubstr("/" + std::string(name_of(check.target)) + "/"));
    EXPECT_TRUE(seen.insert(check.id).second) << check.id;
  }
  EXPECT_THAT(seen,
              testing::IsSupersetOf({"f16_gt/cuda/__hgt", "f32_to_f16/cpu/f16c", "f32_to_f16/cpu/f16c/toward-zero"}));
}

TEST(Catalogue, AStarAlsoMatchesSlashes) {
  EXPECT_TRUE(matches("f16_*hgt", "f16_gt/cuda/__hgt"));
  EXPECT_FALSE(matches("f16_gt", "f16_gt/cuda/__hgt"));
}

TEST(Catalogue, EveryHostSubjectMeetsItsContractAtQuick) {
  RunContext context;
  expect_no_failure(audit(scalar_checks(Target::cpu), context));
}

TEST(Catalogue, WideningIsCountedByClass) {
  RunContext context;
  const Result result = run_check(make_check(tests::built_in("f16_to_f32/cpu/widen_weights")), context);
  std::vector<std::pair<std::string, std::uint64_t>> counts;
  counts.reserve(result.classes.size());
  for (const NamedCount& count : result.classes) counts.emplace_back(count.name, count.cases);
  EXPECT_EQ(counts, (decltype(counts){{"zero", 2}, {"subnormal", 2046}, {"normal", 61440}, {"inf", 2}, {"nan", 2046}}));
  EXPECT_EQ(result.coverage, Coverage::exhaustive);
  EXPECT_EQ(result.max_ulp, 0);
}

TEST(Catalogue, EigensDoubleRoundingIsWaivedWithItsWitnesses) {
  RunContext context;
  const Result result = run_check(make_check(tests::built_in("f64_to_f16/cpu/eigen")), context);
  EXPECT_EQ(result.status, Status::waived);
  EXPECT_EQ(result.diagnosis, "rounds twice, by way of float");
  ASSERT_FALSE(result.witnesses.empty());
  EXPECT_EQ(result.witnesses[0].inputs[0].bits, "0x3e60000000000001");
}

class DeviceCatalogue : public tests::OnDevice {};

TEST_F(DeviceCatalogue, EverySubjectMeetsItsContractAtQuick) {
  context.options.level = Level::quick;
  const Report report = audit(scalar_checks(Target::cuda), context);
  expect_no_failure(report);
  EXPECT_EQ(report.count(Status::skipped), 0U);
}

TEST_F(DeviceCatalogue, ComparingInTheAccumulationTypeEqualsTheNativeOperatorOnEveryPair) {
  for (const auto& [operation, native] : {std::pair<std::string, std::string>{"f16_eq", "op_eq"},
                                          {"f16_neu", "op_ne"},
                                          {"f16_lt", "op_lt"},
                                          {"f16_le", "op_le"},
                                          {"f16_gt", "op_gt"},
                                          {"f16_ge", "op_ge"}}) {
    const std::string prefix = operation + "/cuda/";
    const Result widened = run_check(make_check(tests::built_in(prefix + "accumulation")), context);
    EXPECT_EQ(widened.status, Status::pass);
    EXPECT_EQ(widened.cases, std::uint64_t{1} << 32);
    EXPECT_EQ(widened.digest, run_check(make_check(tests::built_in(prefix + native)), context).digest);
  }
}

}  // namespace
}  // namespace halfcheck::verify
