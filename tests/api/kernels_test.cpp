// Kernels, laws and generators through the public API.
#include <bit>
#include <set>

#include <gmock/gmock.h>
#include <halfcheck/generators.hpp>
#include <halfcheck/gtest.hpp>
#include <halfcheck/laws.hpp>

namespace halfcheck {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using Bits = std::uint16_t;

TEST(OwnKernel, ARoiPoolIsHeldToTheContractThatItDeclares) {
  RoiPoolKernel<HalfBits, float> kernel{.has_argmax = false, .forward = [](RoiPoolForward<HalfBits> call, Stream) {
                                          EXPECT_EQ(call.argmax, nullptr);
                                          call.contract = torchvision_roi_pool<HalfBits>;
                                          roi_pool_forward(call);
                                        }};
  EXPECT_THAT(sweep(kernel, {.level = Level::quick}).diagnosis(), HasSubstr("half geometry"));
  kernel.contract = torchvision_roi_pool<HalfBits>;
  HALFCHECK_EXPECT(sweep(kernel, {.level = Level::quick}));
  HALFCHECK_EXPECT(check(laws_of(kernel), 50));
}

TEST(OwnKernel, AnInstanceNormGetsGuardZonesAndAnEnvelope) {
  const InstanceNormKernel<float> overruns{.forward = [](const auto& call, Stream) {
    instance_norm_on_host(call);
    if (call.norm.elements() % 2 == 1) call.output[call.norm.elements()] = 0;
  }};
  const Report report = sweep(overruns, {.level = Level::quick});
  EXPECT_THAT(report.diagnosis(), HasSubstr("writes outside output"));
  EXPECT_THAT(report.summary(), HasSubstr("large magnitude: safe to"));
}

TEST(OwnKernel, WithNoPassIsRefused) {
  EXPECT_THROW(static_cast<void>(sweep(RoiPoolKernel<float>{})), std::invalid_argument);
  EXPECT_THROW(static_cast<void>(sweep(InstanceNormKernel<float>{})), std::invalid_argument);
}

std::vector<std::string> names(const std::vector<Law>& laws) {
  std::vector<std::string> found(laws.size());
  std::ranges::transform(laws, found.begin(), &Law::name);
  return found;
}

TEST(OwnLaws, RunOnlyUnderContractsThatImplyThem) {
  EXPECT_THAT(names(laws_of("f32_to_f16", narrow)), testing::ElementsAre("monotonic", "symmetric", "nearest"));
  EXPECT_THAT(names(laws_of("f32_to_f16", narrow, {.rounding = Rounding::up})), testing::ElementsAre("monotonic"));
  EXPECT_FALSE(check(laws_of("f32_to_f16", narrow, {.max_ulp = 1})).passed());
  const auto first = [](Bits a, Bits /*b*/) { return a; };
  EXPECT_TRUE(laws_of("f16_max", first, {.keep_first = true}).empty());
  EXPECT_THAT(check(laws_of("f16_max", first), 100, 7).summary(),
              ContainsRegex("commutative: Falsifiable.*HALFCHECK_SEED=7"));
}

TEST(OwnLaws, OfSeveralFunctionsHoldAndAreBroken) {
  const auto value = [](HalfBits a) { return widen(a); };
  const auto less = [=](HalfBits a, HalfBits b) { return value(a) < value(b); };
  const auto greater = [=](HalfBits a, HalfBits b) { return value(a) > value(b); };
  HALFCHECK_EXPECT(check(round_trip_laws("f16_to_f32", value, narrow)));
  HALFCHECK_EXPECT(check(ordering_laws(less, [=](HalfBits a, HalfBits b) { return value(a) == value(b); }, greater)));
  EXPECT_FALSE(check(ordering_laws(less, [](Bits a, Bits b) { return a == b; }, greater)).passed());

  const auto negate = [](Bits a) -> Bits { return a ^ 0x8000; };
  HALFCHECK_EXPECT(
      check(packed_laws("f16_neg", packed([](std::uint32_t pair) { return pair ^ 0x80008000U; }), negate)));
  EXPECT_THAT(
      check(packed_laws("f16_neg", packed([](std::uint32_t pair) { return pair ^ 0x8000U; }), negate)).summary(),
      HasSubstr("in the high lane: Falsifiable"));
}

TEST(Generators, GiveWhatTheyAreNamedFor) {
  std::set<PatternClass> seen;
  HALFCHECK_EXPECT(check({{"generators", [&] {
                             RC_ASSERT(bfloat16.classify((*gen::of_class(bfloat16, PatternClass::subnormal)).bits) ==
                                       PatternClass::subnormal);
                             const std::uint64_t edge = (*gen::boundary(binary16)).bits;
                             seen.insert(binary16.classify(edge));
                             RC_ASSERT(((edge + 1) & 0x3ffU) <= 2U);
                             RC_ASSERT((((*gen::near_tie(binary32, bfloat16)).bits + 2) & 0xffffU) - 0x8000U <= 4U);
                             RC_ASSERT((*gen::box(3, 4, 5))[0] < 3.0);
                           }}}));
  EXPECT_EQ(seen.size(), 5U);
}

TEST(Generators, ATensorShrinksToOneSimpleElement) {
  const Law all_small{"all are small", [] {
                        const gen::Tensor tensor = *gen::tensor({4, 6}, gen::finite(binary16));
                        RC_ASSERT(tensor.elements.front().value() < 1.0);
                      }};
  EXPECT_THAT(check({all_small}).summary(), HasSubstr("1x1: 1 (0x3c00)"));
}

}  // namespace
}  // namespace halfcheck
