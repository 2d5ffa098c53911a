// Planted faults against the built-in cases and the laws, and the evidence for the two portability claims.
#include <bit>
#include <functional>
#include <limits>

#include <gmock/gmock.h>

#include "properties/roi_pool_laws.hpp"
#include "tests/operations/roi_pool/textbook.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/laws.hpp"
#include "verify/catalogue/kernels/kernels.hpp"
#include "verify/operations/roi_pool/checks.hpp"
#include "verify/operations/roi_pool/pair_sweep.hpp"
#include "verify/operations/roi_pool/suites.hpp"
#include "verify/tensor/suite.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

using testing::HasSubstr;
using tests::holds;
using tests::RoiFault;
using tests::textbook_roi_pool;
using enum RoiFault;

Result run(const TensorSuite& suite, Target target, RunContext context) {
  const auto drive = [&](RunContext& given, Result& result) { run_suite(suite, target, given, result); };
  return run_check({.id = "planted", .target = target, .run = drive}, context);
}

Result run(const Kernel& kernel, const Cases& cases, const RunContext& context = {}) {
  return run(forward_suite(kernel, cases, context), kernel.target, context);
}

Result run_backward(const Kernel& kernel, RunContext context = {}, bool first_case_only = false) {
  std::vector<GradientCase> cases = gradient_cases(kernel.type, 1);
  if (first_case_only) cases.resize(1);
  const auto drive = [&](RunContext& given, Result& result) { run_backward_suite(kernel, cases, {}, given, result); };
  return run_check({.id = "planted", .target = kernel.target, .run = drive}, context);
}

Result run_pairs(const PairSweep& sweep, const RunContext& context = {}) {
  Result result;
  run_pair_sweep(sweep, context, result);
  return result;
}

Cases patterns() { return pattern_cases(F16::type); }
Cases layouts() { return layout_cases(F16::type, 1); }
Cases sizes() { return size_cases(F16::type, Level::quick, 1); }

void expect_pass(const Result& result) {
  EXPECT_EQ(result.status, Status::pass) << result.reason << result.diagnosis;
  EXPECT_EQ(result.unjudged, 0U);
}

void expect_named(const Result& result, const std::string& diagnosis) {
  EXPECT_EQ(result.status, Status::fail) << result.reason;
  EXPECT_THAT(result.diagnosis, HasSubstr(diagnosis));
}

// The kernel throws at a box that is not ordinary, so this also shows that it is given none.
TEST(RoiPoolFaults, ARightKernelOfAnotherMakePassesEveryCase) {
  const Kernel kernel = textbook_roi_pool(none);
  for (const Cases& cases : {patterns(), layouts(), sizes(), box_cases(F16::type), scale_cases(F16::type)}) {
    const Result result = run(kernel, cases);
    expect_pass(result);
    EXPECT_THAT(result.domain.name, HasSubstr("ordinary boxes only"));
  }
  expect_pass(run_backward(kernel));
  expect_pass(run_backward(textbook_roi_pool(sums_backwards)));
}

/// The library's kernel, with its boxes and its scale rounded to so many bits of fraction.
template <class Number, class Word>
Kernel narrowing(Type type, int box_bits, int scale_bits) {
  const auto cut = [](double value, int bits) {
    const Word dropped = (Word{1} << (std::numeric_limits<Number>::digits - 1 - bits)) - 1;
    return std::bit_cast<Number>((std::bit_cast<Word>(static_cast<Number>(value)) + (dropped + 1) / 2) & ~dropped);
  };
  Kernel kernel = library_kernel(Target::cpu, type);
  kernel.forward = [=, forward = kernel.forward](ForwardCall call) {
    const auto* given = static_cast<const Number*>(call.boxes);
    std::vector<Number> boxes(given, given + std::size_t{5} * call.shape.rois);
    for (Number& entry : boxes) entry = cut(entry, box_bits);
    call.boxes = boxes.data();
    call.scale = cut(call.scale, scale_bits);
    forward(call);
  };
  return kernel;
}

TEST(RoiPoolFaults, BoxesAndScalesThatLoseTheirLastBitAreFound) {
  const auto status = [](const Kernel& kernel, Cases cases) {
    cases.makers.erase(cases.makers.begin(), cases.makers.end() - 1);  // the ties come last
    return run(kernel, cases).status;
  };
  const auto floats = std::bind_front(narrowing<float, std::uint32_t>, F32::type);
  const auto doubles = std::bind_front(narrowing<double, std::uint64_t>, F64::type);
  EXPECT_EQ(status(floats(23, 23), box_cases(F32::type)), Status::pass);
  EXPECT_EQ(status(floats(23, 23), scale_cases(F32::type)), Status::pass);
  EXPECT_EQ(status(doubles(52, 52), box_cases(F64::type)), Status::pass);
  EXPECT_EQ(status(doubles(52, 52), scale_cases(F64::type)), Status::pass);
  EXPECT_EQ(status(floats(22, 23), box_cases(F32::type)), Status::fail);
  EXPECT_EQ(status(floats(23, 22), scale_cases(F32::type)), Status::fail);
  EXPECT_EQ(status(doubles(51, 52), box_cases(F64::type)), Status::fail);
  EXPECT_EQ(status(doubles(52, 51), scale_cases(F64::type)), Status::fail);
}

TEST(RoiPoolFaults, AKernelThatOptsInIsGivenInvalidBoxes) {
  Kernel kernel = textbook_roi_pool(none);
  kernel.model.invalid_boxes_are_empty = true;
  EXPECT_THAT(run(kernel, layouts()).reason, HasSubstr("a kernel that did not opt in"));
}

// A window holds a pattern and three rivals: one step below a finite pattern, and 1 or -inf beside the others.
TEST(RoiPoolFaults, AMaximumThatStartsFromZero) {
  const Result result = run(textbook_roi_pool(starts_from_zero), patterns());
  expect_named(result, "matches a maximum that starts from 0 on every element");
  // The finite patterns up to +0, and all that are not finite among -inf but for +inf.
  EXPECT_EQ(result.mismatches, 4U * (31744 + 1 + 2047));
}

TEST(RoiPoolFaults, AMaximumThatStartsFromLowest) {
  const Result result = run(textbook_roi_pool(starts_from_lowest), patterns());
  expect_named(result, "matches a maximum that starts from lowest() on every element");
  EXPECT_EQ(result.mismatches, 4U * (1 + 2047));
  EXPECT_EQ(result.witnesses.at(0).want.bits, "0xfbff");
  EXPECT_THAT(result.witnesses.at(0).place, HasSubstr("argmax -1, want"));
}

TEST(RoiPoolFaults, ANanRuleOtherThanTheDeclaredOne) {
  Kernel propagating = textbook_roi_pool(nan_propagates);
  const Result result = run(propagating, patterns());
  expect_named(result, "matches the NaN rule 'propagate' on every element");
  EXPECT_EQ(result.mismatches, 4U * 2 * 2046);

  Kernel ignoring = textbook_roi_pool(none);
  propagating.model.contract.nan = ignoring.model.contract.nan = RoiNan::propagate;
  expect_pass(run(propagating, patterns()));
  expect_named(run(ignoring, patterns()), "matches the NaN rule 'ignore' on every element");
}

TEST(RoiPoolFaults, FaultsInTheValues) {
  for (const auto& [fault, diagnosis] : {std::pair{last_wins, "matches the last maximum winning instead of the first"},
                                         {index_in_half, "matches an index held in half"},
                                         {flushes_subnormals, "matches subnormals flushed to zero"}}) {
    SCOPED_TRACE(diagnosis);
    expect_named(run(textbook_roi_pool(fault), patterns()), diagnosis);
  }
}

TEST(RoiPoolFaults, FaultsInTheLayout) {
  for (const auto& [fault, diagnosis] : {std::pair{truncates_corners, "matches corners truncated instead of rounded"},
                                         {excludes_end, "matches ROIs that leave out their last row and column"},
                                         {ignores_image, "matches every ROI read from image 0"},
                                         {drops_last_cell, "matches the last element of each plane dropped"},
                                         {orders_zeros, "matches +0 winning over -0"},
                                         {packed_store, "writes outside output 0"},
                                         {skips_empty_bins, "outputs unwritten"}}) {
    SCOPED_TRACE(diagnosis);
    expect_named(run(textbook_roi_pool(fault), layouts()), diagnosis);
  }
}

TEST(RoiPoolFaults, GeometryInAFloatingType) {
  for (const auto& [fault, diagnosis] : {std::pair{geometry_in_half, "matches half geometry on every element"},
                                         {geometry_in_float, "matches float32 geometry on every element"},
                                         {geometry_in_double, "matches float64 geometry on every element"}}) {
    expect_named(run(textbook_roi_pool(fault), sizes()), diagnosis);
  }
}

TEST(RoiPoolFaults, TheSmallestRoisThatAreLeftAreNamed) {
  const auto notes_on = [](RoiFault fault) {
    RunContext context;
    return run_check(checks_of(textbook_roi_pool(fault), "planted", Settings()).at(3), context).notes;
  };
  EXPECT_THAT(notes_on(geometry_in_half),
              testing::ElementsAre(HasSubstr("15 wide in 13 bins, 23 wide in 11 bins, 29 wide in 7 or 14 bins"),
                                   HasSubstr("29 high in 7 or 14 bins")));
  EXPECT_THAT(notes_on(excludes_end), testing::IsEmpty());  // it is wrong, but stays inside
}

TEST(RoiPoolFaults, GeometryInHalfPassesWhenItIsDeclared) {
  Kernel kernel = textbook_roi_pool(geometry_in_half);
  kernel.model.contract.geometry = RoiGeometry::half;
  expect_pass(run(kernel, sizes()));
}

TEST(RoiPoolFaults, GradientsSummedInHalf) {
  const Result result = run_backward(textbook_roi_pool(sums_in_half));
  expect_named(result, "consistent with gradients summed in half");
  EXPECT_EQ(result.witnesses.at(0).got.value, "2048");
  EXPECT_EQ(result.witnesses.at(0).want.value, "4096");
  EXPECT_EQ(run_backward(textbook_roi_pool(sums_in_half), {}, true).max_ulp, 512);
}

TEST(RoiPoolFaults, FaultsInTheBackwardPass) {
  expect_named(run_backward(textbook_roi_pool(stores_gradients)), "gradients stored instead of added");
  expect_named(run_backward(textbook_roi_pool(never_clears)), "outputs unwritten");
  expect_named(run_backward(textbook_roi_pool(packed_atomic)), "writes outside output 0");
  EXPECT_EQ(run_backward(textbook_roi_pool(ignores_image)).status, Status::fail);
}

// The windows with no cell above -65504 are those of 2,046 NaNs, -inf and -65504 itself.
constexpr std::uint64_t low_cells = 2048;

Kernel from_lowest(Target target) { return library_kernel(target, F16::type, {.no_winner = RoiNoWinner::lowest}); }

Kernel secretly_from_lowest(Target target) {
  Kernel kernel = from_lowest(target);
  kernel.model.contract = {};
  return kernel;
}

// At `quick`, the first cell is one of 24; six of them are low, and one of those is -65504.
TEST(RoiPoolPairs, StartingFromLowestChangesJustTheStatedWindows) {
  const Kernel half = library_kernel(Target::cpu, F16::type);
  const Result result = run_pairs({.before = half, .after = from_lowest(Target::cpu), .changes_up_to_lowest = true});
  expect_pass(result);
  EXPECT_EQ(result.cases, 24U << 16);
  EXPECT_EQ(result.coverage, Coverage::boundary);
  EXPECT_EQ(result.classes.at(0).cases, 5 * (low_cells - 1));
  EXPECT_EQ(result.classes.at(1).cases, 5 + low_cells);
}

TEST(RoiPoolPairs, AFalseClaimFailsEitherWay) {
  const Kernel half = library_kernel(Target::cpu, F16::type);
  for (const PairSweep& claim : {PairSweep{.before = half, .after = from_lowest(Target::cpu)},
                                 PairSweep{.before = half, .after = half, .changes_up_to_lowest = true}}) {
    const Result result = run_pairs(claim);
    EXPECT_EQ(result.status, Status::fail);
    EXPECT_EQ(result.mismatches, 6 * low_cells);
    EXPECT_EQ(result.witnesses.at(0).index, 0x7c017c01U);
  }
}

TEST(RoiPoolPairs, AWrongKernelFailsWhetherItsCellsAreBesideOrAboveEachOther) {
  for (const bool stacked : {false, true}) {
    EXPECT_EQ(run_pairs({.before = secretly_from_lowest(Target::cpu), .stacked = stacked}).mismatches, 6 * low_cells);
  }
}

Result users_pairs(const Kernel& kernel, RunContext context = {}, const std::string& id = "/mine/pairs") {
  const std::vector<Check> checks = checks_of(kernel, "mine", Settings());
  const auto check = std::ranges::find_if(checks, [&](const Check& each) { return each.id.ends_with(id); });
  return check == checks.end() ? Result{.reason = "there is no such check"} : run_check(*check, context);
}

TEST(RoiPoolPairs, AUsersKernelIsHeldToItsOwnContract) {
  for (const std::string id : {"/mine/pairs", "/mine/stacked-pairs"}) {
    const auto status = [&](RoiFault fault, const RoiPoolContract& contract) {
      Kernel kernel = textbook_roi_pool(fault);
      kernel.model.contract = contract;
      return users_pairs(kernel, {}, id).status;
    };
    EXPECT_EQ(status(none, {}), Status::pass);
    for (const RoiFault fault : {starts_from_zero, starts_from_lowest, nan_propagates, last_wins, orders_zeros})
      EXPECT_EQ(status(fault, {}), Status::fail);
    EXPECT_EQ(status(starts_from_lowest, {.no_winner = RoiNoWinner::lowest}), Status::pass);
    EXPECT_EQ(status(nan_propagates, {.nan = RoiNan::propagate}), Status::pass);
    EXPECT_EQ(status(none, {.nan = RoiNan::propagate}), Status::fail);
    EXPECT_EQ(status(orders_zeros, {.any_tied_zero = true}), Status::pass);
    EXPECT_EQ(status(last_wins, {.any_tied_zero = true}), Status::fail);
  }
}

TEST(RoiPoolPairs, AWrongComparisonThatNoOtherCaseShowsIsFound) {
  Kernel kernel = library_kernel(Target::cpu, BF16::type);
  expect_pass(users_pairs(kernel));
  kernel.has_argmax = false;
  expect_pass(users_pairs(kernel));
  kernel.forward = [right = kernel.forward](const ForwardCall& call) {
    right(call);
    const auto* cells = static_cast<const std::uint16_t*>(call.input);
    for (std::size_t i = 0; i < Problem{.shape = call.shape}.outputs(); ++i) {
      if (cells[2 * i] == 0x3f80 && cells[2 * i + 1] == 0x4321) static_cast<std::uint16_t*>(call.output)[i] = 0x3f80;
    }
  };
  const Result result = users_pairs(kernel);
  EXPECT_EQ(result.mismatches, 1U);
  EXPECT_EQ(result.witnesses.at(0).want.bits, "0x4321");
}

TEST(RoiPoolPairs, AKernelThatRefusesThemIsSkipped) {
  Kernel kernel = textbook_roi_pool(none);
  kernel.forward = [](const ForwardCall& /*call*/) { throw std::invalid_argument("too many bins"); };
  const Result result = users_pairs(kernel);
  EXPECT_EQ(result.status, Status::skipped);
  EXPECT_THAT(result.reason, HasSubstr("too many bins"));
}

void expect_laws(const properties::RoiPoolSubject& subject, int cases) {
  for (const Law& law : roi_pool_laws(subject)) EXPECT_TRUE(holds(law, cases));
}

void expect_library_laws(Target target, const RunContext& context, int cases) {
  for (const Type type : {F16::type, F32::type, F64::type})
    expect_laws({library_kernel(target, type), &context}, cases);
  expect_laws({library_kernel(target, F16::type, {.nan = RoiNan::propagate}), &context}, cases);
  expect_laws({library_kernel(target, F32::type, torchvision_roi_pool<float>), &context}, cases);
}

TEST(RoiPoolLaws, HoldForTheLibraryAndForTheTextbook) {
  const RunContext context;
  expect_library_laws(Target::cpu, context, 200);
  expect_laws({textbook_roi_pool(none), &context}, 200);
}

TEST(RoiPoolLaws, EachIsBrokenByAPlantedFault) {
  const RunContext context;
  const auto with = [&](RoiFault fault) { return properties::RoiPoolSubject{textbook_roi_pool(fault), &context}; };
  EXPECT_FALSE(holds(output_is_its_winner(with(flushes_subnormals)), 500));
  EXPECT_FALSE(holds(bins_cover_their_roi(with(last_wins)), 500));
  EXPECT_FALSE(holds(raising_a_cell_changes_only_its_bins(with(ignores_image)), 500));
  EXPECT_FALSE(holds(argmax_lies_inside_its_roi(with(truncates_corners)), 500));
  EXPECT_FALSE(holds(gradient_is_conserved(with(stores_gradients)), 500));
  EXPECT_FALSE(holds(backward_is_the_transpose(with(stores_gradients)), 500));

  properties::RoiPoolSubject by_count = with(none);
  by_count.kernel.forward = [](const ForwardCall& call) {
    textbook_roi_pool(call.shape.rois == 1 ? none : last_wins).forward(call);
  };
  EXPECT_FALSE(holds(rois_are_independent(by_count), 500));
  by_count.kernel.forward = [](const ForwardCall& call) {
    textbook_roi_pool(call.shape.channels == 1 ? none : last_wins).forward(call);
  };
  EXPECT_FALSE(holds(channels_are_independent(by_count), 500));
}

TEST(RoiPoolLaws, AFailureShrinksToAFewCells) {
  const RunContext context;
  const Outcome outcome =
      check({output_is_its_winner(properties::RoiPoolSubject{textbook_roi_pool(flushes_subnormals), &context})});
  EXPECT_THAT(outcome.summary(), testing::ContainsRegex("input 1x1x1x[12] in 1x1 bins"));
}

class DeviceRoiPoolFaults : public tests::OnDevice {};

TEST_F(DeviceRoiPoolFaults, TheLawsHold) { expect_library_laws(Target::cuda, context, 100); }

TEST_F(DeviceRoiPoolFaults, EveryScalePassesUnderEachPreset) {
  expect_pass(
      run(library_kernel(Target::cuda, F16::type, torchvision_roi_pool<HalfBits>), scale_cases(F16::type), context));
  expect_pass(
      run(library_kernel(Target::cuda, F32::type, torchvision_roi_pool<float>), scale_cases(F32::type), context));
}

TEST_F(DeviceRoiPoolFaults, AStorePastTheEndIsFound) {
  Kernel kernel = library_kernel(Target::cuda, F16::type);
  kernel.forward = [right = kernel.forward](const ForwardCall& call) {
    right(call);
    const std::uint16_t zero = 0;
    const std::size_t count = Problem{.shape = call.shape}.outputs();
    if (count % 2 == 1) copy_to_device(static_cast<std::uint16_t*>(call.output) + count, &zero, sizeof zero);
  };
  expect_named(run(kernel, layouts(), context), "writes outside output 0");
}

TEST_F(DeviceRoiPoolFaults, AllPairsShowWhatStartingFromLowestChanges) {
  const Kernel half = library_kernel(Target::cuda, F16::type);
  const Result result =
      run_pairs({.before = half, .after = from_lowest(Target::cuda), .changes_up_to_lowest = true}, context);
  expect_pass(result);
  EXPECT_EQ(result.cases, std::uint64_t{1} << 32);
  EXPECT_EQ(result.classes.at(0).cases, (low_cells - 1) * (low_cells - 1));
  EXPECT_EQ(result.classes.at(1).cases, 2 * low_cells - 1);
}

TEST_F(DeviceRoiPoolFaults, AllPairsFindEveryWindowOfAWrongKernel) {
  const Result result = run_pairs({.before = secretly_from_lowest(Target::cuda)}, context);
  EXPECT_EQ(result.mismatches, low_cells * low_cells);
  EXPECT_EQ(result.witnesses.at(0).index, 0x7c017c01U);
}

TEST_F(DeviceRoiPoolFaults, AUsersKernelGetsAllPairs) {
  const Result result = users_pairs(library_kernel(Target::cuda, BF16::type, {.nan = RoiNan::propagate}), context);
  expect_pass(result);
  EXPECT_EQ(result.cases, std::uint64_t{1} << 32);
  EXPECT_EQ(users_pairs(secretly_from_lowest(Target::cuda), context).mismatches, low_cells * low_cells);
}

TEST_F(DeviceRoiPoolFaults, PairsGiveOneDigestWhereverTheyRunOrAreJudged) {
  context.options.level = Level::quick;
  const std::uint64_t on_host = run_pairs({.before = library_kernel(Target::cpu, F16::type)}, context).digest;
  for (const bool host_reference : {false, true}) {
    context.options.host_reference = host_reference;
    EXPECT_EQ(run_pairs({.before = library_kernel(Target::cuda, F16::type)}, context).digest, on_host);
  }
}

}  // namespace
}  // namespace halfcheck::verify::roi_pool
