// Batch functions that are right on plain batches, but not on very long or misaligned ones.
#include <algorithm>
#include <cstdint>
#include <mutex>
#include <set>
#include <tuple>

#include <gmock/gmock.h>

#include "tests/support/checks.hpp"

namespace halfcheck::verify {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using tests::check;
using Half = std::uint16_t;

bool is_off(const void* array) { return reinterpret_cast<std::uintptr_t>(array) % 16 != 0; }
const Half* operand(const Batch& batch) { return static_cast<const Half*>(batch.a); }
Half* results(const Batch& batch) { return static_cast<Half*>(batch.results); }

void negate(const Batch& batch) {
  std::transform(operand(batch), operand(batch) + batch.count, results(batch), [](Half a) { return a ^ 0x8000; });
}

Subject users(std::function<void(const Batch&)> run) {
  return {.run = std::move(run),
          .short_batches = Subject::fewer_short_batches,
          .takes_long_batches = true,
          .takes_misaligned = true};
}

Subject capped_at(std::size_t most) {
  return users([=](Batch batch) {
    batch.count = std::min(batch.count, most);
    negate(batch);
  });
}

/// Negates, and then lets `spoil` change the results.
Subject spoilt(const std::function<void(const Batch&)>& spoil) {
  return users([=](const Batch& batch) {
    negate(batch);
    spoil(batch);
  });
}

TEST(LongBatch, ACappedGridIsFoundAndItsLimitNamed) {
  EXPECT_EQ(check("f16_neg", capped_at(1024 * 256)).diagnosis, "wrong from element 262,144 of a batch of 4,194,341");
  EXPECT_EQ(check("f16_neg", capped_at(65535 * 64)).mismatches, 101U);
  const Result result = check("f16_neg", capped_at(1 << 22));
  EXPECT_EQ(std::tuple(result.status, result.cases, result.mismatches), std::tuple(Status::fail, 65536U, 37U));
}

TEST(LongBatch, AnIndexThatWrapsFindsAnotherOperand) {
  const Subject subject = users([](const Batch& batch) {
    for (std::size_t i = 0; i < batch.count; ++i) results(batch)[i] = operand(batch)[i % (1 << 20)] ^ 0x8000;
  });
  EXPECT_THAT(check("f16_neg", subject).diagnosis, StartsWith("wrong from element 1,048,576 "));
}

TEST(LongBatch, ALargeDomainGetsOneToo) {
  const Subject right = tests::built_in("f16_add/cpu/eigen").subject;
  const Subject subject = users([&](Batch batch) {
    batch.count = std::min<std::size_t>(batch.count, 1 << 22);
    right.run(batch);
  });
  EXPECT_THAT(check("f16_add", subject).diagnosis, StartsWith("wrong from element 4,194,304 "));
}

TEST(LongBatch, ShardsAndThreadsChangeNothing) {
  const Result whole = check("f16_neg", capped_at(4150000), {}, {.options = {.threads = 1}});
  Result sum;
  for (std::uint32_t index = 0; index < 3; ++index) {
    const Result part = check("f16_neg", capped_at(4150000), {}, {.options = {.threads = 2, .shard = {index, 3}}});
    sum.mismatches += part.mismatches;
    sum.digest += part.digest;
    if (part.mismatches == 0) continue;
    EXPECT_EQ(part.diagnosis, whole.diagnosis);
  }
  EXPECT_EQ(std::tuple(sum.mismatches, sum.digest), std::tuple(whole.mismatches, whole.digest));
}

TEST(MisalignedBatch, EachArrayIsOffAloneAndAllTogetherAtAlignedAndRaggedLengths) {
  const Subject right = tests::built_in("f16_add/cpu/eigen").subject;
  std::mutex mutex;
  std::set<std::tuple<bool, bool, bool, bool>> seen;
  const Subject recording = users([&](const Batch& batch) {
    right.run(batch);
    const std::scoped_lock lock(mutex);
    seen.emplace(is_off(batch.a), is_off(batch.b), is_off(batch.results), batch.count % 64 == 0);
  });
  EXPECT_EQ(check("f16_add", recording).status, Status::pass);
  EXPECT_EQ(seen.size(), 2U * 5);
}

TEST(MisalignedBatch, TheArrayThatMattersIsNamed) {
  const auto cause = [](bool (*is_faulty)(const Batch&)) {
    return check("f16_neg", spoilt([=](const Batch& batch) {
                   if (is_faulty(batch)) ++results(batch)[0];
                 }))
        .diagnosis;
  };
  EXPECT_EQ(cause([](const Batch& batch) { return is_off(batch.a); }),
            "wrong when `a` starts one element off alignment; --views false says that it requires aligned arrays");
  EXPECT_THAT(cause([](const Batch& batch) { return is_off(batch.results); }), StartsWith("wrong when `results` "));
  EXPECT_THAT(cause([](const Batch& batch) { return is_off(batch.a) && is_off(batch.results); }),
              StartsWith("wrong when every array "));
}

TEST(MisalignedBatch, AStoreToTheAlignedAddressBeforeTheResultsIsAnOverrun) {
  const Result result = check("f16_neg", spoilt([](const Batch& batch) {
                                if (is_off(batch.results)) results(batch)[-1] = 0;
                              }));
  EXPECT_TRUE(result.status == Status::fail && result.out_of_bounds);
  EXPECT_THAT(result.diagnosis, StartsWith("writes outside its output array when `results` "));
}

TEST(MisalignedBatch, AlignmentIsNotBlamedForWhatAnAlignedBatchDoesToo) {
  const Subject subject = spoilt([](const Batch& batch) {
    if (batch.count == 65536 && operand(batch)[0] > 1) results(batch)[5] ^= 1;
  });
  EXPECT_EQ(check("f16_neg", subject).diagnosis, "wrong from element 5 of a batch of 65,536");
}

TEST(MisalignedBatch, OptingOutIsNoted) {
  Subject subject = spoilt([](const Batch& batch) {
    if (is_off(batch.a)) ++results(batch)[0];
  });
  subject.takes_misaligned = false;
  const Result result = check("f16_neg", subject);
  EXPECT_EQ(result.status, Status::pass);
  EXPECT_THAT(result.notes, testing::ElementsAre(HasSubstr("misaligned starts were not tried")));
}

TEST(UnusualBatches, LeaveAResultAsItWasUnlessTheyRejectAnInputThatWasRight) {
  const auto expect_unchanged = [](Subject subject) {
    const Contract contract{.rules = {.max_ulp = 1}};
    const Result with = check("f16_neg", subject, contract);
    subject.takes_long_batches = subject.takes_misaligned = false;
    const Result without = check("f16_neg", subject, contract);
    EXPECT_EQ(std::tie(with.status, with.mismatches, with.digest, with.max_ulp, with.diagnosis),
              std::tie(without.status, without.mismatches, without.digest, without.max_ulp, without.diagnosis));
  };
  const auto is_unusual = [](const Batch& batch) { return is_off(batch.a) || batch.count > 1 << 22; };
  expect_unchanged(spoilt([=](const Batch& batch) {
    if (is_unusual(batch)) std::replace(results(batch), results(batch) + batch.count, 0x3c02, 0x3c03);
  }));
  expect_unchanged(spoilt([=](const Batch& batch) {
    std::replace(results(batch), results(batch) + batch.count, 0x3c02, is_unusual(batch) ? 7 : 9);
  }));
  expect_unchanged(spoilt(
      [](const Batch& batch) { std::fill(results(batch) + batch.count / 32 * 32, results(batch) + batch.count, 0); }));
}

}  // namespace
}  // namespace halfcheck::verify
