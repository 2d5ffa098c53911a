// The rules that keep a pass from being empty, and a tally from depending on how it was made.
#include <atomic>
#include <cfenv>

#include <gmock/gmock.h>
#include <halfcheck/detail/software_half.hpp>

#include "tests/support/checks.hpp"
#include "verify/api/run.hpp"
#include "verify/scalar/check/canary.hpp"
#include "verify/scalar/sweep/sweep.hpp"

namespace halfcheck::verify {
namespace {

using halfcheck::detail::software_narrow;
using testing::HasSubstr;
using tests::bits_of;
using tests::check;
using tests::on_bits;
using Half = std::uint16_t;

/// A right float-to-half subject, followed by `corrupt(inputs, results, count)`.
template <class Corrupt>
Subject corrupted(Corrupt corrupt) {
  return {.run = [corrupt](const Batch& batch) {
    on_bits<F16(F32)>(software_narrow).run(batch);
    corrupt(static_cast<const std::uint32_t*>(batch.a), static_cast<Half*>(batch.results), batch.count);
  }};
}

/// A right subject that does not store the result for which `skip` is true.
template <class Skip>
Subject skipping(Skip skip) {
  return {.run = [skip](const Batch& batch) {
    for (std::size_t i = 0; i < batch.count; ++i) {
      const float input = static_cast<const float*>(batch.a)[i];
      if (!skip(input)) static_cast<Half*>(batch.results)[i] = software_narrow(input);
    }
  }};
}

TEST(Trust, AnUnwrittenOutputIsFoundEvenIfTheFillIsItsRightValue) {
  for (const Half fill : {Half{0xa5a5}, Half{0x5a5a}}) {
    const float input = halfcheck::detail::software_widen(fill);
    const Result result = check("f32_to_f16", skipping([input](float value) { return value == input; }));
    EXPECT_EQ(result.status, Status::fail);
    EXPECT_EQ(result.mismatches, 1U);
    EXPECT_EQ(result.diagnosis, "leaves 1 output unwritten");
  }
}

TEST(Trust, ASubjectThatDoesNothingFailsOnEveryCase) {
  const Result result = check("f16_isnan", {.run = [](const Batch&) {}});
  EXPECT_EQ(result.mismatches, 65536U);
}

TEST(Trust, APackedStoreThatOverrunsAnOddCountIsFound) {
  const Result result = check("f32_to_f16", corrupted([](const std::uint32_t*, Half* results, std::size_t count) {
                                if (count % 2 == 1) results[count] = 0xa5a5;
                              }));
  EXPECT_EQ(result.status, Status::fail);
  EXPECT_EQ(result.mismatches, 0U);
  EXPECT_EQ(result.diagnosis, "writes outside its output array");
}

TEST(Trust, AWriteBeforeTheArrayIsFound) {
  EXPECT_EQ(
      check("f32_to_f16", corrupted([](const std::uint32_t*, Half* results, std::size_t) { results[-1] = 0; })).status,
      Status::fail);
}

TEST(Trust, ASubjectCannotPassByZeroingItsOperands) {
  const Result result = check("f32_to_f16", {.run = [](const Batch& batch) {
                                std::memset(const_cast<void*>(batch.a), 0, batch.count * 4);
                                std::memset(batch.results, 0, batch.count * 2);
                              }});
  EXPECT_EQ(result.status, Status::fail);
}

TEST(Trust, AWitnessThatDoesNotRepeatAloneIsContextDependentAndStillFails) {
  const Result result =
      check("f32_to_f16", corrupted([](const std::uint32_t* inputs, Half* results, std::size_t count) {
              for (std::size_t i = 1; i < count; ++i)
                results[i] ^= inputs[i] >= 0x3f800000 && inputs[i] < 0x3f802000 ? 0x0100 : 0;
            }));
  EXPECT_EQ(result.status, Status::fail);
  ASSERT_FALSE(result.witnesses.empty());
  EXPECT_TRUE(result.witnesses[0].context_dependent);
  EXPECT_THAT(result.diagnosis, HasSubstr("context-dependent"));
}

TEST(Trust, ASubjectsChangeOfModeDoesNotOutliveItsCheck) {
  const Result result =
      check("f32_to_f16", corrupted([](const std::uint32_t*, Half*, std::size_t) { std::fesetround(FE_UPWARD); }));
  EXPECT_EQ(result.status, Status::pass);
  EXPECT_EQ(std::fegetround(), FE_TONEAREST);
}

TEST(Trust, AnExceptionIsAnErrorAndNeverAPassOrASkip) {
  const Result result = check("f32_to_f16", {.run = [](const Batch&) { throw CudaError("an illegal address"); }});
  EXPECT_EQ(result.status, Status::error);
  EXPECT_EQ(result.reason, "an illegal address");
  EXPECT_EQ(result.coverage, Coverage::partial);
}

Result with_reference(const Operation& reference, const Subject& subject) {
  Operation operation = operation_named("f16_isnan");
  operation.expect = reference.expect;
  operation.expect_batch = reference.expect_batch;
  RunContext context;
  return run_check(make_check({&operation, "planted", {}, subject}), context);
}

TEST(Trust, TheOracleCatchesAReferenceThatSharesTheSubjectsFault) {
  const Result result = with_reference(operation_named("f16_isinf"), tests::built_in("f16_isinf/cpu/eigen").subject);
  EXPECT_EQ(result.status, Status::error);
  EXPECT_THAT(result.reason, HasSubstr("the sweep accepted"));
}

TEST(Trust, TheOracleCatchesAReferenceThatBlamesARightSubject) {
  const Result result = with_reference(operation_named("f16_isinf"), tests::built_in("f16_isnan/cpu/eigen").subject);
  EXPECT_EQ(result.status, Status::error);
  EXPECT_THAT(result.reason, HasSubstr("the sweep rejected"));
}

TEST(Trust, TheCanaryIsSeenAndItsAbsenceIsNoticed) {
  for (const std::uint64_t seed : {0, 1, 99})
    EXPECT_EQ(canary_problem(Target::cpu, {.options = {.seed = seed}}), std::nullopt);
  const auto faultless = [](Target target, Canary canary) { return canary_subjects(target, {~canary.victim}); };
  EXPECT_THAT(canary_problem(Target::cpu, {}, faultless).value_or(""), HasSubstr("went unseen"));
}

TEST(Trust, AnUnusableGpuIsAnErrorAndAnAbsentOneASkip) {
  const std::vector checks{make_check(tests::built_in("f16_gt/cuda/__hgt"))};
  RunContext unusable{.device = {.state = Device::State::unusable, .problem = "the driver is too old"}};
  EXPECT_EQ(audit(checks, unusable).results.at(0).status, Status::error);
  RunContext absent{.device = {.problem = "no driver"}};
  EXPECT_EQ(audit(checks, absent).results.at(0).status, Status::skipped);
}

TEST(Trust, AKnownDeviationThatChangesFailsAgain) {
  ScalarCheck planted = tests::built_in("f64_to_f16/cpu/eigen");
  planted.subject = on_bits<F16(F64)>([](double a) { return software_narrow(a == 3 ? 4 : static_cast<float>(a)); });
  RunContext context;
  EXPECT_EQ(run_check(make_check(planted), context).status, Status::fail);
}

TEST(Trust, AnInterruptedSweepCountsWhatItCheckedAndIsPartial) {
  std::atomic<bool> interrupt = false;
  const Subject subject = corrupted(
      [&](const std::uint32_t* inputs, Half*, std::size_t) { interrupt = interrupt || inputs[0] >= 1000000; });
  const Result result =
      check("f32_to_f16", subject, {}, {.options = {.level = Level::full, .threads = 1}, .interrupt = &interrupt});
  EXPECT_EQ(result.status, Status::error);
  EXPECT_EQ(result.coverage, Coverage::partial);
  EXPECT_EQ(result.cases, 1U << 20);
}

TEST(Tally, DoesNotDependOnThreadsInstructionSetOrSplitting) {
  const Operation& operation = operation_named("f32_to_f16");
  const Domain domain = Domain::all(operation.signature);
  const Subject subject =
      on_bits<F16(F32)>([](float a) -> Half { return software_narrow(a) ^ (bits_of(a) % 100003 == 0 ? 3 : 0); });
  const Sweep what{operation, {}, domain, subject};
  const Range range{0x3ff00000, 0x40100000};
  const Tally whole = sweep(what, range, {.options = {.threads = 1, .isa = Isa::portable}});
  EXPECT_EQ(whole.cases, range.size());
  EXPECT_EQ(whole.mismatches, (range.end - 1) / 100003 - (range.first - 1) / 100003);
  EXPECT_EQ(whole.witnesses.front().index, (range.first / 100003 + 1) * 100003);

  std::uint64_t digest = 0;
  for (std::uint64_t i = range.first; i < range.end; ++i)
    digest += digest_term(i, operation.expect(i, {}).bits ^ (i % 100003 == 0 ? 3 : 0), 16);
  EXPECT_EQ(whole.digest(), digest);

  for (const Isa isa : {std::min(Isa::avx2, best_isa()), best_isa()}) {
    const RunContext context{.options = {.threads = 5, .isa = isa}};
    Tally pieces = sweep(what, {0x40000777, range.end}, context);
    pieces.merge(sweep(what, {range.first, 0x40000777}, context));
    EXPECT_TRUE(pieces == whole) << name_of(isa);
  }
}

TEST(Digest, OneChangedOutputChangesItAndOppositeErrorsDoNotCancel) {
  const auto change = [](std::uint64_t index, std::uint64_t from, std::uint64_t to) {
    return digest_term(index, to, 16) - digest_term(index, from, 16);
  };
  for (std::uint64_t i = 0; i < 20000; ++i) {
    const std::uint64_t index = draw(1, i) >> 16;
    const std::uint64_t value = 1 + draw(2, i) % 0x7000;
    ASSERT_NE(change(index, value, value + 1), 0U);
    for (const std::uint64_t distance : {1ULL, 2ULL, 2048ULL, 65536ULL, 1ULL << 31, 1ULL << 32}) {
      ASSERT_NE(change(index, value, value + 1) + change(index + distance, value, value - 1), 0U);
      ASSERT_NE(change(index, value, value + 1) + change(index + distance, value + 1, value),
                0U);  // two results swapped
    }
  }
}

TEST(Digest, KeepsItsValueForGoodSinceStoredReportsHoldIt) {
  EXPECT_EQ(digest_term(0, 0, 16), 0x0c31d4c16c81d599U);
  EXPECT_EQ(digest_term(0x3c0012345678, 0x7fff, 16), 0x674877aa6becd900U);
  EXPECT_EQ(digest_term(7, 0x8000000000000000, 64), 0xa948934116f215dcU);
}

TEST(Digest, CoversNanPayloadsThatTheVerdictIgnores) {
  const Result canonical = check("f32_to_f16", on_bits<F16(F32)>(software_narrow));
  const Result other = check(
      "f32_to_f16", on_bits<F16(F32)>([](float a) -> Half { return std::isnan(a) ? 0x7e00 : software_narrow(a); }));
  EXPECT_EQ(other.status, Status::pass);
  EXPECT_NE(other.digest, canonical.digest);
  EXPECT_EQ(other.region_digests.front(), canonical.region_digests.front());
}

TEST(Bound, IsMeasuredFromTheUnroundedValue) {
  const auto verdict = [](std::uint64_t got, double max_ulp) {
    return judge(F16::type, {.max_ulp = max_ulp}, got, operation_named("f32_to_f16").oracle(bits_of(1 + 0x1p-12F), {}));
  };
  EXPECT_EQ(verdict(0x3c01, 1).ulp, 0.75F);
  EXPECT_TRUE(verdict(0x3c01, 0.75).accepted);
  EXPECT_FALSE(verdict(0x3c01, 0.74).accepted);
  EXPECT_FALSE(verdict(0x7c00, 1e30).accepted);
  EXPECT_FALSE(verdict(0x7e00, 1e30).accepted);
}

}  // namespace
}  // namespace halfcheck::verify
