#include <gmock/gmock.h>

#include "properties/scalar_laws.hpp"
#include "tests/support/checks.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/laws.hpp"

namespace halfcheck::properties {
namespace {

using tests::holds;
using verify::Packed;

constexpr int cases = 1000;

ScalarFunction host(const std::string& id) {
  static const verify::RunContext context;
  return function_of(tests::built_in(id), context);
}

/// `function`, with `change(input, result)` applied to each result.
template <class Change>
ScalarFunction changed(const ScalarFunction& function, Change change) {
  return {function.signature,
          [function, change](Packed input) -> std::uint64_t { return change(input, function.call(input)); }};
}

void expect_conversion_laws(const ScalarFunction& widen, const ScalarFunction& narrow) {
  for (const Law& law : {round_trip(widen, narrow), monotonic(narrow), symmetric(narrow), nearest(narrow)})
    EXPECT_TRUE(holds(law, cases));
}

void expect_comparison_laws(const ScalarFunction& less, const ScalarFunction& equal, const ScalarFunction& greater) {
  for (const Law& law : {exactly_one_relation(less, equal, greater), mirrored(less, greater), mirrored(equal, equal)})
    EXPECT_TRUE(holds(law, cases));
}

TEST(ScalarLaws, HoldForTheLibraryAndForEigen) {
  expect_conversion_laws(host("f16_to_f32/cpu/halfcheck"), host("f32_to_f16/cpu/halfcheck"));
  expect_conversion_laws(host("f16_to_f32/cpu/eigen"), host("f32_to_f16/cpu/eigen"));
  expect_comparison_laws(host("f16_lt/cpu/accumulation"), host("f16_eq/cpu/accumulation"),
                         host("f16_gt/cpu/accumulation"));
  expect_comparison_laws(host("f16_lt/cpu/eigen"), host("f16_eq/cpu/eigen"), host("f16_gt/cpu/eigen"));
}

TEST(ScalarLaws, EachIsBrokenByAPlantedFault) {
  const ScalarFunction narrow = host("f32_to_f16/cpu/halfcheck");
  const ScalarFunction flushing =
      changed(narrow, [](Packed, std::uint64_t half) { return (half & 0x7c00) == 0 ? half & 0x8000 : half; });
  const ScalarFunction wrapping = changed(narrow, [](Packed, std::uint64_t half) { return half == 0x7c00 ? 0 : half; });
  const ScalarFunction unsigned_zero =
      changed(narrow, [](Packed, std::uint64_t half) { return half == 0x8000 ? 0 : half; });
  const ScalarFunction raw_equal = changed(
      host("f16_eq/cpu/eigen"), [](Packed pair, std::uint64_t) { return pair >> 16 == (pair & 0xffff) ? 1U : 0U; });
  EXPECT_FALSE(holds(round_trip(host("f16_to_f32/cpu/halfcheck"), flushing), cases));
  EXPECT_FALSE(holds(monotonic(wrapping), cases));
  EXPECT_FALSE(holds(symmetric(unsigned_zero), cases));
  EXPECT_FALSE(holds(nearest(host("f64_to_f16/cpu/eigen")), cases));  // it rounds twice
  EXPECT_FALSE(holds(exactly_one_relation(host("f16_lt/cpu/eigen"), raw_equal, host("f16_gt/cpu/eigen")), cases));
  EXPECT_FALSE(holds(mirrored(host("f16_max/cpu/eigen"), host("f16_max/cpu/eigen")), cases));  // it keeps the first
}

TEST(ScalarLaws, AFailureShrinksAndNamesTheSeedThatRepeatsIt) {
  const ScalarFunction flushing = changed(host("f32_to_f16/cpu/halfcheck"), [](Packed, std::uint64_t half) {
    return (half & 0x7c00) == 0 ? half & 0x8000 : half;
  });
  const Law law = round_trip(host("f16_to_f32/cpu/halfcheck"), flushing);
  const Outcome outcome = check({law}, cases, 42);
  EXPECT_THAT(outcome.summary(), testing::HasSubstr("(0x0001)"));
  EXPECT_THAT(outcome.summary(), testing::HasSubstr("HALFCHECK_SEED=42"));
  EXPECT_EQ(check({law}, cases, 42).summary(), outcome.summary());
}

class DeviceScalarLaws : public tests::OnDevice {
 protected:
  ScalarFunction device(const std::string& id) { return function_of(tests::built_in(id), context); }
};

TEST_F(DeviceScalarLaws, HoldForCudasIntrinsics) {
  constexpr int few = 200;  // each case is a launch
  const ScalarFunction narrow = device("f32_to_f16/cuda/__float2half_rn");
  const ScalarFunction maximum = device("f16_max/cuda/__hmax");
  for (const Law& law :
       {round_trip(device("f16_to_f32/cuda/__half2float"), narrow), monotonic(narrow), symmetric(narrow),
        nearest(device("f64_to_f16/cuda/__double2half")), mirrored(maximum, maximum),
        exactly_one_relation(device("f16_lt/cuda/__hlt"), device("f16_eq/cuda/__heq"), device("f16_gt/cuda/__hgt"))}) {
    EXPECT_TRUE(holds(law, few));
  }
}

}  // namespace
}  // namespace halfcheck::properties
