// Subjects whose code for tails is not their code for whole vectors.
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "tests/support/checks.hpp"
#include "verify/scalar/check/equivalence.hpp"
#include "verify/scalar/domain/levels.hpp"
#include "verify/scalar/sweep/short_plan.hpp"

namespace halfcheck::verify {
namespace {

using testing::HasSubstr;
using tests::check;
using Half = std::uint16_t;

Half negated(Half a) { return a ^ 0x8000; }

/// `body` takes whole vectors of `width`, and `tail(a, result)` the rest.
template <class Body, class Tail>
Subject vectorised(std::size_t width, Body body, Tail tail) {
  return {.run = [=](const Batch& batch) {
    const auto* a = static_cast<const Half*>(batch.a);
    auto* results = static_cast<Half*>(batch.results);
    const std::size_t whole = batch.count / width * width;
    for (std::size_t i = 0; i < whole; ++i) results[i] = body(a[i]);
    for (std::size_t i = whole; i < batch.count; ++i) tail(a[i], results[i]);
  }};
}

Subject wrong_in_the_tail_at(Half victim, std::size_t width = 8) {
  return vectorised(width, negated, [=](Half a, Half& result) { result = a == victim ? 0x1234 : negated(a); });
}

TEST(ShortBatches, OneWrongPatternInTheTailOfAnyWidthIsFound) {
  for (const std::size_t width : {2, 8, 64}) {
    const Result result = check("f16_neg", wrong_in_the_tail_at(0x4321, width));
    EXPECT_EQ(result.status, Status::fail);
    EXPECT_EQ(result.cases, 65536U);
    EXPECT_EQ(result.mismatches, 1U);
    EXPECT_EQ(result.witnesses.at(0).want.bits, "0xc321");
    EXPECT_THAT(result.diagnosis, HasSubstr("its code for tails differs"));
  }
}

/// Leaves the sign as it was wherever `is_corrupted(count, i, a)`.
template <class Predicate>
Subject corrupted_where(Predicate is_corrupted) {
  return {.run = [=](const Batch& batch) {
    for (std::size_t i = 0; i < batch.count; ++i) {
      const Half a = static_cast<const Half*>(batch.a)[i];
      static_cast<Half*>(batch.results)[i] = is_corrupted(batch.count, i, a) ? a : negated(a);
    }
  }};
}

Status with_fewer_batches(Subject subject) {
  subject.short_batches = Subject::fewer_short_batches;
  return check("f16_neg", std::move(subject)).status;
}

TEST(ShortBatches, ReachEveryRemainderAndTheTailsOfLargeArrays) {
  const auto status = [](auto has_fault) {
    return with_fewer_batches(
        corrupted_where([=](std::size_t count, std::size_t i, Half) { return has_fault(count) && i + 1 == count; }));
  };
  for (std::size_t length = 1; length <= 64; ++length) {
    EXPECT_EQ(status([=](std::size_t count) { return count == length; }), Status::fail) << length;
  }
  for (const std::size_t large : {128, 32768}) {
    EXPECT_EQ(status([=](std::size_t count) { return count >= large && count % 2 == 1; }), Status::fail) << large;
  }
}

TEST(ShortBatches, ReachEveryRemainderOfALargeArray) {
  for (std::size_t remainder = 1; remainder < 64; ++remainder) {
    const auto is_corrupted = [=](std::size_t count, std::size_t i, Half) {
      return count >= 4096 && count % 64 == remainder && i + 1 == count;
    };
    EXPECT_EQ(with_fewer_batches(corrupted_where(is_corrupted)), Status::fail) << remainder;
  }
}

TEST(ShortBatches, ASpecialValueEndsSmallMiddlingAndLargeArrays) {
  for (const Half victim : {Half{0x0000}, Half{0x0003}, Half{0x7c00}, Half{0x8000}, Half{0xfbff}}) {
    for (const Range lengths : {Range{1, 64}, Range{65, 128}, Range{4096, 8192}}) {
      const auto is_corrupted = [=](std::size_t count, std::size_t i, Half a) {
        return a == victim && count % 2 == 1 && i + 1 == count && count - lengths.first < lengths.size();
      };
      EXPECT_EQ(with_fewer_batches(corrupted_where(is_corrupted)), Status::fail) << victim << " " << lengths.first;
    }
  }
}

TEST(ShortBatches, EveryPatternEndsABatchWithWholeVectorsAndOneWithout) {
  for (const bool has_vectors : {false, true}) {
    const Subject subject{.run = [=](const Batch& batch) {
      vectorised(1, negated, [](Half, Half&) {}).run(batch);
      if (batch.count % 2 == 0 || (batch.count > 64) != has_vectors) return;
      Half& last = static_cast<Half*>(batch.results)[batch.count - 1];
      last = last == 0 ? 1 : 0;
    }};
    EXPECT_EQ(check("f16_neg", subject).mismatches, 65536U) << has_vectors;
  }
}

TEST(ShortBatches, ADomainSmallerThanABatchIsRepeatedToFillIt) {
  const auto status = [](std::size_t faulty_length) {
    const Subject right = tests::built_in("i8_to_f16/cpu/eigen").subject;
    const Subject subject{.run =
                              [=](const Batch& batch) {
                                right.run(batch);
                                if (batch.count == faulty_length)
                                  static_cast<Half*>(batch.results)[batch.count - 1] ^= 1;
                              },
                          .short_batches = Subject::fewer_short_batches};
    return check("i8_to_f16", subject).status;
  };
  EXPECT_EQ(status(0), Status::pass);
  EXPECT_EQ(status(4099), Status::fail);
}

TEST(ShortBatches, TheDigestChangesWhenAFaultSpreadsThroughTheTail) {
  std::set<std::uint64_t> digests;
  for (const std::size_t width : {2, 8, 16, 64}) {
    digests.insert(check("f16_neg", wrong_in_the_tail_at(0x4321, width)).digest);
  }
  EXPECT_EQ(digests.size(), 4U);
}

TEST(ShortBatches, ATailNeedNotSaturateUnlessTheContractSaysSo) {
  const Operation& operation = operation_named("f16_to_i16");
  const auto saturated = [&](Half a) { return static_cast<Half>(operation.expect(a, {}).bits); };
  const auto wrapping_and_wrong_at = [&](Half victim) {
    Subject subject =
        vectorised(8, saturated, [=](Half a, Half& out) { out = a == 0x7c00 || a == victim ? 0x8000 : saturated(a); });
    subject.short_batches = Subject::fewer_short_batches;
    return subject;
  };
  const Result open = check("f16_to_i16", wrapping_and_wrong_at(0x7c00), {.is_free_out_of_range = true});
  EXPECT_EQ(open.status, Status::pass);
  EXPECT_EQ(open.coverage, Coverage::boundary);
  EXPECT_EQ(check("f16_to_i16", wrapping_and_wrong_at(0x7c00)).status, Status::fail);
  const Result wrong = check("f16_to_i16", wrapping_and_wrong_at(0xbc00), {.is_free_out_of_range = true});
  EXPECT_EQ(wrong.status, Status::fail);
  EXPECT_EQ(wrong.mismatches, 1U);
}

TEST(ShortBatches, TheLastInputOfADomainOfOddSizeMeetsBothTheBodyAndTheTail) {
  const Operation& operation = operation_named("bf16_to_i16");
  const Domain domain = in_range_domain(operation.signature, Rounding::nearest_even);
  ASSERT_EQ(domain.size() % 2, 1U);
  const auto right = [&](Half a) { return static_cast<Half>(operation.expect(a, {}).bits); };
  const auto wrong = [&](Half a) -> Half { return a == domain.at(domain.size() - 1) ? 7 : right(a); };
  const auto mismatches = [](auto body, auto tail) {
    const Subject subject = vectorised(8, body, [=](Half a, Half& out) { out = tail(a); });
    return check("bf16_to_i16", subject, {.in_range_only = true}).mismatches;
  };
  EXPECT_EQ(mismatches(right, right), 0U);
  EXPECT_EQ(mismatches(wrong, right), 1U);
  EXPECT_EQ(mismatches(right, wrong), 1U);
}

TEST(ShortPlan, EachInputOfASmallDomainEndsBothKindsOfOddBatch) {
  const Signature& signature = operation_named("f16_neg").signature;
  for (const std::size_t size : {1, 2, 63, 65, 1001}) {
    std::vector<Packed> inputs(size);
    std::iota(inputs.begin(), inputs.end(), 0x3000);
    const Domain domain = Domain::of(signature, inputs, {}, Coverage::given);
    const ShortPlan plan = plan_short_batches(signature, domain, Subject::fewer_short_batches);
    std::set<std::pair<Packed, bool>> ends;
    for (const Range batch : plan.batches) {
      ASSERT_LT(batch.first, size);
      if (batch.size() % 2 == 0 || batch.size() > 127) continue;
      ends.emplace(plan.spread.at((batch.end - 1) % plan.size()), batch.size() > 64);
    }
    EXPECT_EQ(ends.size(), 2 * size);
  }
}

TEST(ShortBatches, TheDigestTellsAFaultOfTheTailFromOneOfTheBodyAndOfBoth) {
  std::set<std::uint64_t> digests;
  for (const int places : {0, 1, 2, 3}) {
    digests.insert(check("f16_neg", corrupted_where([=](std::size_t count, std::size_t i, Half a) {
                           return a == 0x3c00 && (places & (i < count / 8 * 8 ? 1 : 2)) != 0;
                         }))
                       .digest);
  }
  EXPECT_EQ(digests.size(), 4U);
}

TEST(ShortBatches, ShardsWithOddEndsAddUpToTheUnsplitRun) {
  const Subject subject =
      vectorised(8, [](Half a) -> Half { return a % 3 == 0 ? 7 : negated(a); }, [](Half, Half& result) { result = 9; });
  const Result whole = check("f16_neg", subject);
  Result sum;
  for (std::uint32_t index = 0; index < 3; ++index) {
    const Result part = check("f16_neg", subject, {}, {.options = {.shard = {index, 3}}});
    sum.mismatches += part.mismatches;
    sum.digest += part.digest;
  }
  EXPECT_EQ(sum.mismatches, whole.mismatches);
  EXPECT_EQ(sum.digest, whole.digest);
}

TEST(ShortBatches, EveryPatternMeetsTheVectorBodyToo) {
  const auto loses_a_sign = [](Half a) -> Half { return a == 0 ? 0 : negated(a); };
  const Result result = check("f16_neg", vectorised(8, loses_a_sign, [](Half a, Half& out) { out = negated(a); }));
  EXPECT_EQ(result.mismatches, 1U);
  EXPECT_TRUE(result.witnesses.at(0).context_dependent);
}

TEST(ShortBatches, AnInputThatIsWrongInBothCountsOnceAndChangesTheDigest) {
  const auto body = [](Half a) -> Half { return a < 100 ? 7 : negated(a); };
  const Result same = check("f16_neg", vectorised(8, body, [&](Half a, Half& result) { result = body(a); }));
  const Result other =
      check("f16_neg", vectorised(8, body, [&](Half a, Half& result) { result = a == 50 ? 9 : body(a); }));
  EXPECT_EQ(same.mismatches, 100U);
  EXPECT_EQ(other.mismatches, 100U);
  EXPECT_NE(other.digest, same.digest);
}

TEST(ShortBatches, AWorstCaseThatIsRightAloneSaysSo) {
  const auto body = [](Half a) -> Half { return a == 0x3c00 ? 0xc000 : negated(a); };
  const Result result = check("f16_neg", vectorised(8, body, [](Half a, Half& out) { out = negated(a); }));
  EXPECT_TRUE(result.worst && result.worst->context_dependent);
}

TEST(ShortBatches, AnUnwrittenTailIsFoundEvenIfTheFillIsItsRightValue) {
  for (const Half fill : {Half{0xa5a5}, Half{0x5a5a}}) {
    const Result result = check("f16_neg", vectorised(8, negated, [=](Half a, Half& out) {
                                  if (negated(a) != fill) out = negated(a);
                                }));
    EXPECT_EQ(result.diagnosis, "leaves 1 output unwritten");
  }
}

TEST(ShortBatches, ATailWithinTheBoundPassesAndRaisesTheLargestError) {
  const Subject subject = vectorised(8, negated, [](Half a, Half& out) { out = a == 0x3c02 ? 0xbc03 : negated(a); });
  const Result result = check("f16_neg", subject, {.rules = {.max_ulp = 1}});
  EXPECT_EQ(result.status, Status::pass);
  EXPECT_EQ(result.max_ulp, 1);
  EXPECT_NE(result.digest, check("f16_neg", tests::on_bits<F16(F16)>(negated)).digest);
}

TEST(ShortBatches, OnlyTheShardThatHoldsAnInputCountsIt) {
  const auto in_shard = [](std::uint32_t index) {
    return check("f16_neg", wrong_in_the_tail_at(0x4321), {}, {.options = {.shard = {index, 2}}});
  };
  const Result low = in_shard(0);
  const Result high = in_shard(1);
  EXPECT_EQ(low.mismatches, 1U);
  EXPECT_EQ(high.mismatches, 0U);
  EXPECT_EQ(low.digest + high.digest, check("f16_neg", wrong_in_the_tail_at(0x4321)).digest);
}

TEST(ShortBatches, TwentyFindAGrossFaultOfTheTail) {
  const Subject right = tests::built_in("f16_add/cpu/eigen").subject;
  const Subject subject{.run =
                            [=](const Batch& batch) {
                              right.run(batch);
                              for (std::size_t i = batch.count / 8 * 8; i < batch.count && batch.count < 64; ++i) {
                                static_cast<Half*>(batch.results)[i] = static_cast<const Half*>(batch.a)[i];
                              }
                            },
                        .short_batches = 20};
  EXPECT_THAT(check("f16_add", subject).diagnosis, HasSubstr("its code for tails differs"));
}

TEST(ShortBatches, DeepSpendsTheMostOnASubjectThatAffordsFew) {
  Subject subject = wrong_in_the_tail_at(0x4321);
  subject.short_batches = 20;
  EXPECT_EQ(check("f16_neg", subject, {}, {.options = {.level = Level::deep}}).mismatches, 1U);
}

TEST(ShortBatches, TailsOfEitherSideOfAnEquivalenceAreCompared) {
  const Subject right = vectorised(8, negated, [](Half a, Half& result) { result = negated(a); });
  const Subject wrong = wrong_in_the_tail_at(0x4321);
  const auto differences = [](const Subject& one, const Subject& other) {
    RunContext context;
    const Result result = run_check(equivalence_check(operation_named("f16_neg"), "two", one, other), context);
    EXPECT_NE(result.status, Status::error) << result.reason;
    return result.mismatches;
  };
  EXPECT_EQ(differences(right, wrong), 1U);
  EXPECT_EQ(differences(wrong, right), 1U);
  EXPECT_EQ(differences(wrong, wrong), 0U);
}

TEST(Equivalence, ResultsThatDependOnTheBatchAreComparedBatchForBatch) {
  const auto compared = [](const Subject& one, const Subject& other) {
    RunContext context;
    return run_check(equivalence_check(operation_named("f16_neg"), "two", one, other), context);
  };
  const Subject odd_tails = vectorised(8, negated, [](Half a, Half& result) { result = a; });
  EXPECT_EQ(compared(odd_tails, odd_tails).status, Status::pass);

  const Subject right = tests::on_bits<F16(F16)>(negated);
  EXPECT_EQ(compared(right, odd_tails).mismatches, 65536U);
  const Result result =
      compared(right, corrupted_where([](std::size_t count, std::size_t, Half a) { return count > 1 && a == 0x3c00; }));
  EXPECT_EQ(result.status, Status::fail);
  ASSERT_EQ(result.witnesses.size(), 1U);
  EXPECT_EQ(result.witnesses[0].got.bits, "0xbc00");
  EXPECT_EQ(result.witnesses[0].want.bits, "0x3c00");
  EXPECT_TRUE(result.witnesses[0].context_dependent);
}

TEST(Equivalence, TheDigestChangesWithTheOtherImplementation) {
  const auto digest_against = [](Half victim) {
    const Subject other = corrupted_where([=](std::size_t, std::size_t, Half a) { return a == victim; });
    RunContext context;
    const Subject right = tests::on_bits<F16(F16)>(negated);
    return run_check(equivalence_check(operation_named("f16_neg"), "two", right, other), context).digest;
  };
  EXPECT_NE(digest_against(0x1234), digest_against(0x3c00));
}

TEST(ShortPlan, EveryPairOfSpecialValuesEndsABatchOfOddLength) {
  const Signature& signature = operation_named("f16_add").signature;
  const ShortPlan plan = plan_short_batches(signature, Domain::all(signature), Subject::fewer_short_batches);
  EXPECT_EQ(plan.size() % 64, 0U);
  std::set<Packed> last;
  for (const Range batch : plan.batches) {
    ASSERT_LT(batch.first, plan.size());
    if (batch.size() % 2 == 1) last.insert(plan.spread.at((batch.end - 1) % plan.size()));
  }
  for (const Packed a : {0x0000, 0x8000, 0x0003, 0x7c00, 0xfc00, 0x7bff}) {
    for (const Packed b : {0x0000, 0x8000, 0x8001, 0x7c00, 0xbc00}) EXPECT_TRUE(last.contains(a << 16 | b));
  }
}

}  // namespace
}  // namespace halfcheck::verify
