// False passes and false alarms: planted faults must be caught and named, and correct algorithms must pass.
#include <cmath>
#include <cstring>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/operations/instance_norm/algorithms.hpp"
#include "tests/operations/instance_norm/problems.hpp"
#include "verify/catalogue/kernels/kernels.hpp"

namespace halfcheck::tests {
namespace {

using norm::Fault;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using verify::Result;
using verify::Status;
using Method = Algorithm::Method;

Result audit(const norm::NormKernel& kernel, const norm::Variant& variant = {},
             const InstanceNormContract& contract = {}) {
  return result_of(norm::make_check({.name = "test", .kernel = kernel, .variant = variant, .contract = contract}));
}

std::string story(const Result& result) {
  return result.reason + result.diagnosis + (result.witnesses.empty() ? "" : "; " + result.witnesses[0].place);
}

TEST(PlantedFault, EachIsCaughtAtQuickAndNamed) {
  for (std::size_t number = 0; number < norm::fault_count; ++number) {
    const auto fault = static_cast<Fault>(number);
    if (fault == Fault::float_overflow) continue;                              // it needs no planting; see below
    if (fault == Fault::other_image || fault == Fault::whole_batch) continue;  // tests/python/test_causes.py has them
    const Result result = audit(Algorithm{.fault = fault}, {.backward = fault >= Fault::gradient_without_mean});
    EXPECT_EQ(result.status, Status::fail) << name_of(fault) << ": " << result.reason;
    EXPECT_EQ(result.level, Level::quick);
    EXPECT_THAT(result.diagnosis, StartsWith(fmt::format("consistent with {}", name_of(fault))));
  }
}

TEST(PlantedFault, RunningSumInHalfIsNamed) {
  const Result result = audit(Algorithm{.lanes = 1, .fault = Fault::sum_in_half}, {.layout = Layout::channels_last});
  EXPECT_THAT(result.diagnosis, StartsWith("consistent with a sum held in half"));
}

/// The planted fault gives `wrong` at `index` and fails by name; the library gives `right` there and passes.
void expect_told_apart(const Algorithm& planted, const norm::Problem& problem, std::size_t index, double right,
                       double wrong) {
  const verify::Outputs good = outputs_of(norm::library_on_host, problem);
  const verify::Outputs bad = outputs_of(planted, problem);
  EXPECT_NEAR(element(good, index), right, 1e-3);
  EXPECT_THAT(element(bad, index), ::testing::NanSensitiveDoubleNear(wrong, 1e-3));
  EXPECT_EQ(judged(problem, good, tight).status, Status::pass);
  const Result result = judged(problem, bad);
  EXPECT_EQ(result.mismatches, problem.input.size());
  EXPECT_THAT(result.diagnosis, HasSubstr(fmt::format("with {}", name_of(*planted.fault))));
}

TEST(ShippedFault, VarianceInHalfOverflowsAt256) {
  expect_told_apart({.fault = Fault::variance_in_half}, plane_of({256, -256}, 16), 0, 1, 0);
}
TEST(ShippedFault, SumInHalfOverflowsOn257By256Ones) {
  expect_told_apart({.fault = Fault::sum_in_half}, plane_of({1, -1}, 257 * 256), 0, 1, 0);
}
TEST(ShippedFault, OnePassVarianceGoesNegativeOnCopiesOf1234) {
  expect_told_apart({.lanes = 1, .fault = Fault::one_pass_variance}, plane_of({1234}, 256), 0, 0, NAN);
}
TEST(ShippedFault, OnePassVarianceCancelsNear1000) {
  expect_told_apart({.lanes = 1, .fault = Fault::one_pass_variance}, plane_of({1000, 1000, 1000, 1000.5}, 4), 3, 1.7315,
                    1.5);
}
TEST(ShippedFault, EpsilonInHalfVanishesOnZeros) {
  norm::Problem zeros = plane_of({0}, 16);
  zeros.norm.epsilon = 1e-12;
  expect_told_apart({.fault = Fault::epsilon_in_half}, zeros, 0, 0, NAN);
}
TEST(ShippedFault, SquaresOverflowFloatAt1e30) {
  expect_told_apart({.fault = Fault::float_overflow}, plane_of({1e30, -1e30}, 16, in_float), 0, 1, 0);
}

TEST(ShippedFault, PackedStoreOverrunsAnOddCount) {
  const Result result = audit([](const norm::NormCall& call) {
    norm::library_on_host(call);
    if (call.norm.elements() % 2 != 0) static_cast<HalfBits*>(call.output)[call.norm.elements()] = {};
  });
  EXPECT_EQ(result.status, Status::fail);
  EXPECT_THAT(result.diagnosis, StartsWith("writes outside output 0"));
}

TEST(ShippedFault, LastElementIsNeverWritten) {
  const Result result = audit([](const norm::NormCall& call) {
    HalfBits& last = static_cast<HalfBits*>(call.output)[call.norm.elements() - 1];
    const HalfBits before = last;
    norm::library_on_host(call);
    last = before;
  });
  EXPECT_EQ(result.mismatches, norm::recipes({}, Level::quick).size());
  EXPECT_THAT(result.diagnosis, HasSubstr("unwritten"));
}

TEST(ShippedFault, OneUlpInOneElementIsOneMismatch) {
  const norm::Problem problem = plane_of({1, -1, 3, -3}, 1024);
  verify::Outputs outputs = outputs_of(norm::library_on_host, problem);
  outputs[0].set_bits(77, outputs[0].bits(77) + 1);
  const Result result = judged(problem, outputs);
  ASSERT_EQ(result.mismatches, 1);
  EXPECT_EQ(result.cases, 1024);
  EXPECT_THAT(result.witnesses[0].place, HasSubstr("image 0, channel 0, element 77"));
}

TEST(ShippedFault, MissingActivationIsCaughtInBothPasses) {
  const auto without = [](norm::NormCall call) {
    call.norm.negative_slope = 1;
    norm::library_on_host(call);
  };
  for (const bool backward : {false, true}) {
    const norm::Problem problem = noisy({.width = 99, .negative_slope = 0.9F}, 0, {.backward = backward});
    EXPECT_EQ(judged(problem, outputs_of(without, problem)).status, Status::fail);
  }
}

TEST(CorrectAlgorithm, StableFloat32FormsPassEveryCase) {
  constexpr norm::Variant backward_float{.type = verify::F32::type, .weights = verify::F32::type, .backward = true};
  for (const Algorithm& algorithm :
       {Algorithm{}, Algorithm{.method = Method::welford, .folded = true, .separate_activation = true}}) {
    for (const norm::Variant& variant : {norm::Variant{}, in_float, {.backward = true}, backward_float}) {
      const Result result = audit(algorithm, variant);
      EXPECT_EQ(result.status, Status::pass) << story(result);
      EXPECT_LT(result.unjudged, result.cases / 10);
    }
  }
}

TEST(CorrectAlgorithm, LanesPassAtTheirOwnDepth) {
  const Result result = audit(Algorithm{.method = Method::welford, .lanes = 512}, in_float, {.sum_depth = 523});
  EXPECT_EQ(result.status, Status::pass) << story(result);
}

TEST(TightContract, CorrectedTwoPassMeetsItAndPlainTwoPassDoesNot) {
  const Result corrected = audit(Algorithm{.method = Method::corrected_two_pass}, {}, tight);
  EXPECT_EQ(corrected.status, Status::pass) << story(corrected);
  const Result plain = audit(Algorithm{}, {}, tight);
  EXPECT_EQ(plain.status, Status::fail);
  EXPECT_THAT(plain.diagnosis, HasSubstr("--accuracy float32"));
}

TEST(SumDepth, FailureNamesTheLeastDepthThatAdmitsIt) {
  const norm::Problem problem = noisy({.channels = 4, .width = 1 << 16}, 1000, in_float);
  const verify::Outputs outputs = outputs_of(Algorithm{.lanes = 1}, problem);
  const Result result = judged(problem, outputs);
  ASSERT_EQ(result.status, Status::fail);
  ASSERT_THAT(result.diagnosis, StartsWith("--sum-depth "));
  const std::uint64_t depth = std::stoull(result.diagnosis.substr(std::strlen("--sum-depth ")));
  EXPECT_EQ(judged(problem, outputs, {.sum_depth = depth}).status, Status::pass);
  EXPECT_EQ(judged(problem, outputs, {.sum_depth = depth - 1}).status, Status::fail);
}

TEST(Unjudged, WideBoundIsNoPassAndStillShowsTheError) {
  const norm::Problem problem = noisy({.channels = 1, .width = 65536}, 1000);
  verify::Outputs outputs{problem.input};
  for (std::size_t i = 0; i < 65536; ++i) outputs[0].set_bits(i, problem.bias.bits(0));
  EXPECT_EQ(judged(problem, outputs).status, Status::fail);

  const Result wide = judged(problem, outputs, {.sum_depth = 65536});
  EXPECT_NE(wide.status, Status::pass);
  EXPECT_EQ(wide.unjudged, 65536);
  EXPECT_EQ(wide.cases, 0);
  EXPECT_GT(wide.max_error.value_or(0), 2);

  outputs[0].set_bits(5, binary16.canonical_nan());
  EXPECT_EQ(judged(problem, outputs, {.sum_depth = 65536}).mismatches, 1);
}

TEST(Envelope, NamesTheFirstFailingRungAndItsCause) {
  const Result result = audit(Algorithm{.fault = Fault::variance_in_half});
  ASSERT_EQ(result.envelope.size(), 6);
  EXPECT_EQ(result.envelope[0].safe_to, "±128");
  EXPECT_EQ(result.envelope[0].limit, "first fails at ±256: got 0, want ±1; consistent with variance held in half");
}

TEST(Envelope, ClimbsToTheTopOfEveryLadderForTheLibrary) {
  const Result result = audit(norm::library_on_host, {}, tight);
  std::vector<std::string> tops;
  tops.reserve(result.envelope.size());
  for (const verify::Ladder& ladder : result.envelope)
    tops.push_back(ladder.name + " " + ladder.safe_to + ladder.limit);
  EXPECT_THAT(tops,
              ::testing::ElementsAre("large magnitude ±65504", "small magnitude ±2^-24", "mean-to-spread ratio 32768",
                                     "constant plane 65504", "epsilon 1e-30", "plane size 65792"));
}

TEST(Cases, EveryHalfPatternIsAnInputAScaleABiasAndAGradient) {
  const norm::Variant variant{.backward = true};
  std::array<std::vector<bool>, 4> seen;
  seen.fill(std::vector<bool>(1 << 16));
  for (const norm::Recipe& recipe : norm::recipes(variant, Level::quick)) {
    const norm::Problem problem = make_problem(recipe, variant, 1);
    std::size_t k = 0;
    for (const verify::Tensor* tensor : {&problem.input, &problem.scale, &problem.bias, &problem.grad_output}) {
      for (std::size_t i = 0; tensor->type() == verify::F16::type && i < tensor->size(); ++i)
        seen.at(k)[tensor->bits(i)] = true;
      ++k;
    }
  }
  for (const std::vector<bool>& patterns : seen) EXPECT_EQ(std::count(patterns.begin(), patterns.end(), true), 1 << 16);
}

}  // namespace
}  // namespace halfcheck::tests
