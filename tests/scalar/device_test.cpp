// The engine on a GPU: faults planted in device code, and the fused sweep against the host's judgement.
#include <cstdlib>
#include <iostream>

#include <gmock/gmock.h>

#include "tests/scalar/device_faults.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/gpu.hpp"
#include "verify/scalar/check/canary.hpp"
#include "verify/scalar/sweep/narrowing_proof.hpp"
#include "verify/scalar/sweep/sweep.hpp"

namespace halfcheck::verify {
namespace {

using testing::HasSubstr;
using tests::DeviceFault;
using tests::faulty_device_subject;

constexpr std::uint64_t all_pairs = std::uint64_t{1} << 32;

class DeviceEngine : public tests::OnDevice {
 protected:
  Result run(const char* operation, DeviceFault fault) {
    return tests::check(operation, faulty_device_subject(fault), {}, context);
  }

  void expect_same_tally_as_the_host(const char* name, const Subject& subject) {
    const Operation& operation = operation_named(name);
    const Domain domain = Domain::all(operation.signature);
    const Sweep what{operation, subject.fused_rules, domain, subject};
    for (const std::uint64_t granule : {0, 204, 240, 255, 496, 512, 1023}) {
      const Range range{granule << granule_bits, (granule + 1) << granule_bits};
      ASSERT_TRUE(can_fuse(what, range));
      const Tally fused = sweep_fused(what, range, context);
      EXPECT_EQ(fused.cases, range.size());
      EXPECT_TRUE(fused == sweep_in_batches(what, range, context)) << name << ", granule " << granule;
    }
  }
};

TEST_F(DeviceEngine, TheCanaryIsSeenAndItsAbsenceIsNoticed) {
  EXPECT_EQ(canary_problem(Target::cuda, context), std::nullopt);
  const auto faultless = [](Target target, Canary canary) { return canary_subjects(target, {~canary.victim}); };
  EXPECT_THAT(canary_problem(Target::cuda, context, faultless).value_or(""), HasSubstr("went unseen"));
}

TEST_F(DeviceEngine, TheIntervalTestsConversionsAreProved) {
  EXPECT_TRUE(proves_narrowing(F16::type, context));
  EXPECT_TRUE(proves_narrowing(BF16::type, context));
}

TEST_F(DeviceEngine, FusedTalliesEqualTheHostsForRightAndWrongSubjects) {
  expect_same_tally_as_the_host("f16_add", tests::built_in("f16_add/cuda/__hadd_rn").subject);
  expect_same_tally_as_the_host("f32_to_f16", tests::built_in("f32_to_f16/cuda/__float2half_ru").subject);
  expect_same_tally_as_the_host("f32_to_f16", faulty_device_subject(DeviceFault::ties_away));
  expect_same_tally_as_the_host("f16_le", faulty_device_subject(DeviceFault::not_greater));
  expect_same_tally_as_the_host("f16_add", faulty_device_subject(DeviceFault::flushed_sum));
}

TEST_F(DeviceEngine, TiesAwayFromZeroOverAllFloats) {
  const Result result = run("f32_to_f16", DeviceFault::ties_away);
  EXPECT_EQ(result.cases, all_pairs);
  EXPECT_EQ(result.mismatches, 31744U);
  EXPECT_EQ(result.max_ulp, 0.5);
  EXPECT_EQ(result.witnesses.at(0).inputs.at(0).bits, "0x33000000");
  EXPECT_EQ(result.diagnosis, "rounds ties away from zero");
}

TEST_F(DeviceEngine, NotGreaterIsWrongOnEveryPairWithANan) {
  const Result result = run("f16_le", DeviceFault::not_greater);
  EXPECT_EQ(result.mismatches, all_pairs - std::uint64_t{65536 - 2046} * (65536 - 2046));
  ASSERT_EQ(result.witnesses.size(), max_witnesses);
  for (std::size_t i = 0; i < max_witnesses; ++i) EXPECT_EQ(result.witnesses[i].index, 0x7c01 + i);
}

TEST_F(DeviceEngine, TheIntervalTestLetsNoScatteredFaultThrough) {
  const Result result = run("f16_add", DeviceFault::scattered_sum);
  EXPECT_EQ(result.status, Status::fail);
  EXPECT_EQ(result.mismatches, all_pairs / 1000003 + 1);
  EXPECT_EQ(result.witnesses.at(7).index, 7U * 1000003);
}

TEST_F(DeviceEngine, AFaultThatNeedsItsContextStillFails) {
  const Result result = run("f16_add", DeviceFault::wrong_in_a_crowd);
  EXPECT_EQ(result.status, Status::fail);
  EXPECT_EQ(result.mismatches, 1U);
  EXPECT_TRUE(result.witnesses.at(0).context_dependent);
}

TEST_F(DeviceEngine, JudgingOnTheHostGivesTheSameResultForAllPairs) {
  const Check check = make_check(tests::built_in("f16_add/cuda/__hadd_rn"));
  const Result fused = run_check(check, context);
  context.options.host_reference = true;
  const Result shipped = run_check(check, context);
  EXPECT_EQ(shipped.status, Status::pass);
  EXPECT_EQ(shipped.cases, all_pairs);
  EXPECT_EQ(shipped.region_digests, fused.region_digests);
  EXPECT_EQ(shipped.max_ulp, fused.max_ulp);
}

class DeviceDeathTest : public DeviceEngine {};

// The error is sticky, so it gets a process of its own.
TEST_F(DeviceDeathTest, AnIllegalAddressIsAnErrorResult) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto report_and_exit = [&] {
    const Result result = run("f16_add", DeviceFault::illegal_address);
    std::cerr << name_of(result.status) << ": " << result.reason << '\n';
    std::_Exit(0);
  };
  EXPECT_EXIT(report_and_exit(), testing::ExitedWithCode(0), "error: CUDA error in a kernel.*cudaErrorIllegalAddress");
}

}  // namespace
}  // namespace halfcheck::verify
