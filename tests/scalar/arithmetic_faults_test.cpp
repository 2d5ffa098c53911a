// Faults of packed functions, of fused multiply-adds and of math functions, each planted and caught at `quick`.
#include <bit>
#include <cmath>
#include <map>

#include <gmock/gmock.h>
#include <halfcheck/detail/software_half.hpp>

#include "tests/support/checks.hpp"
#include "verify/scalar/subject/lanes.hpp"

namespace halfcheck::verify {
namespace {

using halfcheck::detail::software_narrow;
using halfcheck::detail::software_widen;
using testing::HasSubstr;
using tests::check;
using Half = std::uint16_t;

struct Pair {
  Half x;
  Half y;
};

using OnPairs = Pair (*)(Pair, Pair);

template <class Function>
Result in_one_lane(const char* operation, Lane lane, OnPairs function) {
  const auto call = [function](Pair a, Pair b, NoOperand /*none*/) { return function(a, b); };
  return check(operation, subject_of(lane_routine(OnHost<Function>{},
                                                  OnLane<Function, Pair, Pair, decltype(call)>{call, lane, 0x3c00})));
}

Result packed_sum(Lane lane, OnPairs function) { return in_one_lane<F16(F16, F16)>("f16_add", lane, function); }

Half sum(Half a, Half b) { return software_narrow(software_widen(a) + software_widen(b)); }
Pair sums(Pair a, Pair b) { return {sum(a.x, b.x), sum(a.y, b.y)}; }
bool is_less(Half a, Half b) { return software_widen(a) < software_widen(b); }

TEST(PackedFault, NoneInACorrectSum) {
  for (const Lane lane : {Lane::low, Lane::high}) EXPECT_EQ(packed_sum(lane, sums).status, Status::pass);
}

TEST(PackedFault, LanesSwapped) {
  for (const Lane lane : {Lane::low, Lane::high}) {
    const Result result = packed_sum(lane, [](Pair a, Pair b) { return Pair{sums(a, b).y, sums(a, b).x}; });
    EXPECT_EQ(result.status, Status::fail);
    EXPECT_THAT(result.diagnosis, HasSubstr("lanes are swapped"));
    EXPECT_EQ(result.witnesses.at(0).want.bits, "0x0000");
  }
}

TEST(PackedFault, OneOperandTakenFromTheLowLaneFailsOnlyTheHighOne) {
  const OnPairs faulty = [](Pair a, Pair b) { return sums(a, {b.x, b.x}); };
  EXPECT_EQ(packed_sum(Lane::low, faulty).status, Status::pass);
  const Result result = packed_sum(Lane::high, faulty);
  EXPECT_EQ(result.status, Status::fail);
  EXPECT_EQ(result.diagnosis, "one lane leaks into the other");
}

TEST(PackedFault, ACarryLeaksIntoTheHighLane) {
  // Negating by adding the sign bits carries out of a low lane that is negative.
  const Result result = in_one_lane<F16(F16, F16)>("f16_sub", Lane::high, [](Pair a, Pair b) {
    return sums(a, std::bit_cast<Pair>(std::bit_cast<std::uint32_t>(b) + 0x80008000U));
  });
  EXPECT_EQ(result.status, Status::fail);
  EXPECT_EQ(result.diagnosis, "one lane leaks into the other");
}

TEST(PackedFault, AFaultWithinOneLaneIsNotCalledALeak) {
  const Result result =
      packed_sum(Lane::high, [](Pair a, Pair b) { return sums(a, {b.x, static_cast<Half>(b.y ^ 0x8000)}); });
  EXPECT_EQ(result.diagnosis, "computes f16_sub instead");
}

template <Half Truth>
Pair less_as(Pair a, Pair b) {
  return {is_less(a.x, b.x) ? Truth : Half{0}, is_less(a.y, b.y) ? Truth : Half{0}};
}

TEST(PackedFault, ComparisonGivesAMaskOrMinusOne) {
  EXPECT_EQ(in_one_lane<Bool(F16, F16)>("f16_lt", Lane::high, less_as<0x3c00>).status, Status::pass);
  for (const OnPairs faulty : {less_as<0xffff>, less_as<0xbc00>}) {
    const Result result = in_one_lane<Bool(F16, F16)>("f16_lt", Lane::high, faulty);
    EXPECT_EQ(result.status, Status::fail);
    EXPECT_EQ(result.witnesses.at(0).want.bits, "0x01");
    EXPECT_THAT(result.diagnosis, HasSubstr("gives a mask"));
  }
}

Status less_in_both(bool (*function)(Pair, Pair)) {
  const auto call = [function](Pair a, Pair b, NoOperand /*none*/) { return function(a, b); };
  const OnBothLanes<Pair, decltype(call)> adapter{call, Lane::low, operands_where(binary16, Relation::lt, true),
                                                  operands_where(binary16, Relation::lt, false)};
  return check("f16_lt", host_subject<Bool(F16, F16), Half>(adapter)).status;
}

TEST(PackedFault, AComparisonOfBothLanesTakesEitherOrJustOne) {
  EXPECT_EQ(less_in_both([](Pair a, Pair b) { return is_less(a.x, b.x) && is_less(a.y, b.y); }), Status::pass);
  EXPECT_EQ(less_in_both([](Pair a, Pair b) { return is_less(a.x, b.x) || is_less(a.y, b.y); }), Status::fail);
  EXPECT_EQ(less_in_both([](Pair a, Pair b) { return is_less(a.x, b.x); }), Status::fail);
  EXPECT_EQ(less_in_both([](Pair a, Pair b) { return is_less(a.y, b.y); }), Status::fail);
}

float widen_bfloat16(Half bits) { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
Half narrow_to_bfloat16(float value) {
  const std::uint32_t bits = tests::bits_of(value);
  return static_cast<Half>(std::isnan(value) ? 0x7fff : (bits + 0x7fff + ((bits >> 16) & 1)) >> 16);
}

Half fused_in_float(Half a, Half b, Half c) {
  return software_narrow(std::fma(software_widen(a), software_widen(b), software_widen(c)));
}

TEST(FusedFault, ByWayOfFloatIsCaughtWithEverySeed) {
  ASSERT_EQ(fused_in_float(0x5bab, 0x4cfd, 0x7701), 0x781a);
  for (const std::uint64_t seed : {1, 2, 3}) {
    const Result result =
        check("f16_fma", host_subject<F16(F16, F16, F16), Half>(fused_in_float), {}, {.options = {.seed = seed}});
    EXPECT_EQ(result.status, Status::fail);
    EXPECT_EQ(result.diagnosis, "rounds twice, by way of float");
    // As many uniform triples would hold about 30.
    EXPECT_GT(result.mismatches, 3000U);
  }
}

TEST(FusedFault, ByWayOfFloatInBfloat16) {
  const Result result =
      check("bf16_fma", host_subject<BF16(BF16, BF16, BF16), Half>([](Half a, Half b, Half c) {
              return narrow_to_bfloat16(std::fma(widen_bfloat16(a), widen_bfloat16(b), widen_bfloat16(c)));
            }));
  EXPECT_GT(result.mismatches, 3000U);
  EXPECT_EQ(result.diagnosis, "rounds twice, by way of float");
}

TEST(FusedFault, NoneInAHalfSumTakenInDouble) {
  // With 22 bits of product, a double that cannot hold the sum is never on a tie that the sum is not.
  const Operation& narrow = operation_named("f64_to_f16");
  const Result result = check("f16_fma", host_subject<F16(F16, F16, F16), Half>([&](Half a, Half b, Half c) {
                                const double value =
                                    to_double(binary16, a) * to_double(binary16, b) + to_double(binary16, c);
                                return static_cast<Half>(narrow.expect(tests::bits_of(value), {}).bits);
                              }));
  EXPECT_EQ(result.status, Status::pass);
  EXPECT_EQ(result.max_ulp, 0.5);
}

TEST(FusedFault, AnUnfusedProductLosesWhatCancels) {
  const Result result = check("f16_fma", host_subject<F16(F16, F16, F16), Half>([](Half a, Half b, Half c) {
                                return sum(software_narrow(software_widen(a) * software_widen(b)), c);
                              }));
  EXPECT_EQ(result.status, Status::fail);
  EXPECT_GT(result.max_ulp, 1000);
}

TEST(Bfloat16Fault, NanWithALowPayloadLost) {
  const Result result =
      check("f32_to_bf16", tests::on_bits<BF16(F32)>([](float a) {
              return std::isnan(a) ? static_cast<Half>(tests::bits_of(a) >> 16) : narrow_to_bfloat16(a);
            }));
  EXPECT_EQ(result.witnesses.at(0).inputs.at(0).bits, "0x7f800001");
  EXPECT_EQ(result.witnesses.at(0).got.bits, "0x7f80");
  EXPECT_THAT(result.diagnosis, HasSubstr("loses NaN"));
}

/// A correct square root, but one step too high at 4 and three at 9.
Subject corrupted_root() {
  return tests::on_bits<F16(F16)>([](Half a) {
    return static_cast<Half>(software_narrow(std::sqrt(software_widen(a))) + (a == 0x4400 ? 1 : 0) +
                             (a == 0x4880 ? 3 : 0));
  });
}

TEST(Accuracy, AnInexactResultHasItsWorstInputItsHistogramAndItsCount) {
  const Result result = check("f16_sqrt", corrupted_root(), {{.max_ulp = 3}});
  EXPECT_EQ(result.status, Status::pass);
  EXPECT_EQ(result.max_ulp, 3);
  EXPECT_EQ(result.worst.value().inputs.at(0).bits, "0x4880");
  EXPECT_EQ(result.worst.value().got.bits, "0x4203");
  EXPECT_EQ(result.misrounded.value().count(), 2U);
  EXPECT_THAT(result.misrounded.value().histogram, testing::ElementsAre(0, 1, 0, 1, 0, 0, 0, 0));
  EXPECT_EQ(check("f16_sqrt", corrupted_root(), {{.max_ulp = 2.9}}).mismatches, 1U);
}

TEST(Accuracy, ResultsThatAreWronglyNanOrInfiniteAreCounted) {
  const std::map<Half, Half> faults{{0x3c00, 0x7e00}, {0xbc00, 0x7c00}, {0x7c00, 0x7c00}, {0x7e01, 0xfc00},
                                    {0xfc00, 0x7bff}, {0x7e02, 0x0000}, {0x4000, 0x4000}};
  const Subject subject =
      tests::on_bits<F16(F16)>([&](Half a) -> Half { return faults.contains(a) ? faults.at(a) : a ^ 0x8000; });
  const Result result = check("f16_neg", subject);
  EXPECT_EQ(result.mismatches, 7U);
  EXPECT_EQ(result.not_finite, 4U);
  EXPECT_EQ(check("f16_neg", subject, {{.canonical_nan = true}}).not_finite, 4U);
  EXPECT_EQ(check("f16_neg", subject, {}, {.options = {.shard = {0, 2}}}).not_finite, 3U);
  EXPECT_EQ(check("f16_neg", subject, {}, {.options = {.shard = {1, 2}}}).not_finite, 1U);
}

TEST(Accuracy, ACorrectlyRoundedFunctionHasItsHardestInput) {
  const Result result = check("f16_sqrt", tests::built_in("f16_sqrt/cpu/eigen").subject);
  EXPECT_FALSE(result.misrounded);
  // The root of 1 - 2^-11 is 2^-25 short of the midpoint 1 - 2^-12, and this is the least number of its kind.
  EXPECT_EQ(result.worst.value().inputs.at(0).bits, "0x0bff");
  EXPECT_NEAR(result.max_ulp.value(), 0.5 - 0x1p-14, 1e-7);
}

TEST(KnownDeviation, IsWaivedOnlyAtItsPinnedCount) {
  const auto status_when_pinned_at = [](std::uint64_t count) {
    RunContext context;
    const KnownDeviation deviation{{.max_ulp = 3}, "planted", count};
    return run_check(make_check({&operation_named("f16_sqrt"), "planted", {}, corrupted_root(), deviation}), context)
        .status;
  };
  EXPECT_EQ(status_when_pinned_at(1), Status::fail);
  EXPECT_EQ(status_when_pinned_at(2), Status::waived);
  EXPECT_EQ(status_when_pinned_at(3), Status::fail);
}

}  // namespace
}  // namespace halfcheck::verify
