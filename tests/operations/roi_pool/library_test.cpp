// The library's kernels on known answers and hostile arguments, and the fast reference against the oracle.
#include <algorithm>
#include <cmath>
#include <limits>

#include <gmock/gmock.h>
#include <sys/wait.h>

#include "tests/operations/roi_pool/tensors.hpp"
#include "tests/support/dumps.hpp"
#include "tests/support/gpu.hpp"
#include "verify/catalogue/kernels/kernels.hpp"
#include "verify/numbers/seeded.hpp"
#include "verify/numbers/value.hpp"
#include "verify/operations/roi_pool/cases/cases.hpp"
#include "verify/operations/roi_pool/cases/gradient_cases.hpp"
#include "verify/operations/roi_pool/checks.hpp"
#include "verify/operations/roi_pool/launches.hpp"
#include "verify/operations/roi_pool/reference/oracle.hpp"
#include "verify/operations/roi_pool/reference/reference.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::Pair;
using tests::tensor_of;

constexpr double infinity = HUGE_VAL;
constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr std::array geometries{RoiGeometry::exact, RoiGeometry::float32, RoiGeometry::half};

std::vector<double> values_of(const Tensor& tensor) {
  std::vector<double> values(tensor.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = to_double(tensor.type(), tensor.bits(i));
  return values;
}

/// One row of halves, and one box over all of it. The box is in double, so it can be anything.
Problem row_of(const std::vector<double>& cells, int bins = 1) {
  const auto width = static_cast<int>(cells.size());
  return {.shape = {1, 1, 1, width, 1, 1, bins},
          .input = tensor_of(F16::type, cells),
          .boxes = tensor_of(F64::type, {0, 0, 0, width - 1.0, 0})};
}

std::vector<double> rising(int count) {
  std::vector<double> cells(count);
  for (int i = 0; i < count; ++i) cells[i] = i;
  return cells;
}

class RoiPool : public tests::OnDevice, public testing::WithParamInterface<Target> {
 protected:
  void SetUp() override {
    if (GetParam() == Target::cuda) OnDevice::SetUp();
  }

  Outputs forward(const Problem& problem, const RoiPoolContract& contract = {}) {
    return run_forward(library_kernel(GetParam(), problem.input.type(), contract), problem, context);
  }

  /// The value and argmax of the last bin.
  std::pair<double, double> pool(const Problem& problem, const RoiPoolContract& contract = {}) {
    const Outputs outputs = forward(problem, contract);
    return {values_of(outputs[0]).back(), values_of(outputs[1]).back()};
  }

  std::vector<double> backward(const Problem& problem, const std::vector<double>& gradients, const Tensor& argmax) {
    return values_of(
        run_backward(library_kernel(GetParam(), F16::type), problem, tensor_of(F16::type, gradients), argmax, context));
  }
};

INSTANTIATE_TEST_SUITE_P(Host, RoiPool, testing::Values(Target::cpu));
INSTANTIATE_TEST_SUITE_P(Device, RoiPool, testing::Values(Target::cuda));

TEST_P(RoiPool, TheMaximumStartsFromMinusInfinity) {
  EXPECT_THAT(pool(row_of({-3, -1})), Pair(-1, 1));
  EXPECT_THAT(pool(row_of({-65504})), Pair(-65504, 0));
  EXPECT_THAT(pool(row_of({-infinity, nan})), Pair(-infinity, -1));
  EXPECT_THAT(pool(row_of({-infinity}), {.no_winner = RoiNoWinner::lowest}), Pair(-65504, -1));
  EXPECT_THAT(pool(row_of({-65504}), {.no_winner = RoiNoWinner::lowest}), Pair(-65504, -1));
}

TEST_P(RoiPool, NanFollowsTheContract) {
  EXPECT_THAT(pool(row_of({1, nan})), Pair(1, 0));
  EXPECT_THAT(pool(row_of({1, nan, infinity, nan}), {.nan = RoiNan::propagate}), Pair(testing::IsNan(), 1));
}

TEST_P(RoiPool, TheFirstOfEqualCellsWinsAndKeepsItsSign) {
  EXPECT_THAT(pool(row_of({1, 2, 2})), Pair(2, 1));
  EXPECT_EQ(forward(row_of({-0.0, 0.0}))[0].bits(0), 0x8000U);
  EXPECT_EQ(forward(row_of({0.0, -0.0}))[0].bits(0), 0x0000U);
}

TEST_P(RoiPool, AnArgmaxIsExactBeyondWhatAHalfHolds) {
  for (const int cell : {2049, 65537}) {
    std::vector<double> cells(70000);
    cells[cell] = 1;
    EXPECT_THAT(pool(row_of(cells)), Pair(1, cell));
  }
}

TEST_P(RoiPool, OnlyInexactGeometryReadsPastTheRoi) {
  for (const auto& [width, geometry, last] : {std::tuple{29, RoiGeometry::exact, 28},
                                              {29, RoiGeometry::float32, 28},
                                              {29, RoiGeometry::half, 29},
                                              {57, RoiGeometry::exact, 56},
                                              {57, RoiGeometry::float32, 57}}) {
    Problem problem = row_of(rising(64), 7);
    problem.boxes = tensor_of(F16::type, {0, 0, 0, width - 1.0, 0});
    EXPECT_THAT(pool(problem, {.geometry = geometry}), Pair(last, last));
  }
}

// The double nearest to 0.3 is below it, so 5 times it is below 1.5, although the product rounds to 1.5 in double.
TEST_P(RoiPool, AnExactCornerIsRoundedOnce) {
  Problem problem = row_of(rising(8));
  problem.boxes = tensor_of(F32::type, {0, 0, 0, 5, 0});
  problem.scales = {0.3};
  EXPECT_THAT(pool(problem), Pair(1, 1));
}

TEST_P(RoiPool, AnInvalidBoxIsEmptyAndGetsNoGradient) {
  for (int field = 0; field < 5; ++field) {
    for (const double wild : {nan, infinity, -infinity, 1e300, -1e300, 0x1p41}) {
      Problem problem = row_of({1, 2, 3}, 2);
      problem.boxes.set_bits(field, nearest_bits(binary64, wild));
      for (const RoiGeometry geometry : geometries) {
        const Outputs outputs = forward(problem, {.geometry = geometry});
        EXPECT_THAT(values_of(outputs[0]), Each(0));
        EXPECT_THAT(values_of(outputs[1]), Each(-1));
        EXPECT_THAT(backward(problem, {1, 1}, outputs[1]), Each(0));
      }
    }
  }
}

TEST_P(RoiPool, BackwardIgnoresAnImageOrAnArgmaxOutOfRange) {
  Problem problem = row_of({1, 2, 3}, 5);
  const Tensor argmax = tensor_of(I32::type, {3, -2, INT32_MAX, INT32_MIN, 2});
  EXPECT_THAT(backward(problem, {1, 1, 1, 1, 7}, argmax), ElementsAre(0, 0, 7));
  problem.boxes.set_bits(0, binary64.one());
  EXPECT_THAT(backward(problem, {1, 1, 1, 1, 7}, argmax), Each(0));
}

TEST_P(RoiPool, CollidingGradientsDoNotStall) {
  EXPECT_THAT(backward(row_of({1}, 4096), std::vector(4096, 1.0), Tensor(I32::type, 4096)), ElementsAre(4096));
}

TEST_P(RoiPool, WithoutRoisEveryGradientIsZero) {
  Problem problem = row_of({1, 2, 3});
  problem.shape.rois = 0;
  problem.boxes = Tensor(F16::type, 0);
  EXPECT_EQ(run_forward(library_kernel(GetParam(), F16::type), problem, context)[0].size(), 0U);
  EXPECT_THAT(backward(problem, {}, Tensor(I32::type, 0)), ElementsAre(0, 0, 0));
}

TEST_P(RoiPool, TakesAnUnalignedInputAndNoArgmax) {
  Kernel kernel = library_kernel(GetParam(), F16::type);
  kernel.forward = [whole = kernel.forward](ForwardCall call) {
    call.input = static_cast<const HalfBits*>(call.input) + 1;
    call.shape.width = 16;
    call.argmax = nullptr;
    whole(call);
  };
  EXPECT_THAT(values_of(run_forward(kernel, row_of(rising(18), 2), context)[0]), ElementsAre(9, 16));
}

TEST_P(RoiPool, RefusesABadShapeOrAMissingTensor) {
  const Kernel kernel = library_kernel(GetParam(), F16::type);
  const auto refusal = [&](const char* cause) {
    return testing::ThrowsMessage<std::exception>(
        testing::HasSubstr(GetParam() == Target::cpu ? cause : "invalid argument"));
  };
  for (const auto& bad : {std::pair{RoiPoolShape{1, 1, -1, 1, 1}, "negative"},
                          {{1, 1, 1, 1, 1, 0, 1}, "at least one bin"},
                          {{1, 1, 65536, 32768, 1}, "32-bit argmax"},
                          {{1, 1, 1, 1, 1, 8192, 8192}, "2^24 in all"},
                          {{INT32_MAX, INT32_MAX, 1, 1, 1}, "2^38 elements"},
                          {{1, 1, 1, 1, 1}, "input is null"}}) {
    EXPECT_THAT([&] { kernel.forward({.shape = bad.first}); }, refusal(bad.second));
    EXPECT_THAT([&] { kernel.backward({.shape = bad.first}); }, refusal(bad.second));
  }
}

TEST(RoiPoolReference, EqualsTheOracleOnLayoutsAndSweptBoxes) {
  Draws draws(1);
  const auto compare = [&](const Problem& problem, const Model& model, int samples) {
    const Expected expected = expect(problem, model, 1);
    for (int n = 0; n < samples; ++n) {
      const std::size_t element = draws.below(problem.outputs());
      const Bin bin = problem.bin_of(element);
      const Window window = exact_window(problem, model, bin);
      const Pooled want = exact_maximum(problem, model.contract, window, bin.channel);
      ASSERT_EQ(expected.windows.box(bin.roi).judged, window.judged) << problem.name << element;
      ASSERT_EQ(expected.at(element).bits, want.bits) << problem.name << element;
      ASSERT_EQ(expected.at(element).argmax, want.argmax) << problem.name << element;
    }
  };
  for (const Type type : {F16::type, F32::type, F64::type}) {
    for (const Cases& cases : {layout_cases(type, 2), box_cases(type), scale_cases(type)}) {
      for (const auto& make : cases.makers) {
        const RoiPoolContract contract{geometries.at(draws.below(3)), static_cast<RoiNan>(draws.below(2)),
                                       static_cast<RoiNoWinner>(draws.below(2)), draws.below(2) == 0};
        compare(make(), {contract, draws.below(2) == 0}, cases.sweeps_geometry ? 50 : 500);
      }
    }
  }
}

TEST(RoiPoolReference, EachFloatingGeometryMovesTheKnownNumberOfWidths) {
  std::vector<BoxValues> boxes;
  for (int width = 1; width <= 1024; ++width) boxes.push_back({0, 0, 0, width - 1.0, 0});
  const Problem problem = blank_problem("", F16::type, {1, 1, 1, 2048, 0, 1, 7}, boxes);
  const Windows exact(problem, {}, 1);
  const auto moved = [&](const Model& model) {
    const Windows other(problem, model, 1);
    const auto same = [](Span a, Span b) { return a.begin == b.begin && a.end == b.end; };
    int count = 0;
    for (int roi = 0; roi < 1024; ++roi)
      count += std::ranges::equal(exact.columns(roi), other.columns(roi), same) ? 0 : 1;
    return count;
  };
  EXPECT_EQ(moved({.contract = {.geometry = RoiGeometry::half}}), 443);
  EXPECT_EQ(moved({.contract = {.geometry = RoiGeometry::float32}}), 34);
  EXPECT_EQ(moved({.contract = {.geometry = RoiGeometry::float64}}), 36);
}

TEST(RoiPoolReference, ThePatternCasesHoldEveryPatternInEveryPosition) {
  for (int position = 0; const auto& make : pattern_cases(F16::type).makers) {
    const Problem problem = make();
    const Windows windows(problem, {}, 1);
    std::vector<bool> seen(1 << 16);
    for (std::size_t element = 0; element < problem.outputs(); ++element) {
      const Bin bin = problem.bin_of(element);
      const Window window = windows.at(bin);
      ASSERT_THAT(std::pair(window.rows.size(), window.columns.size()), Pair(2, 2));
      const int cell = (window.rows.begin + position / 2) * problem.shape.width + window.columns.begin + position % 2;
      seen[problem.input.bits(problem.first_input(0, bin.channel) + cell)] = true;
    }
    EXPECT_EQ(std::ranges::count(seen, true), 1 << 16) << position;
    ++position;
  }
}

class DeviceRoiPool : public tests::OnDevice {};

// Equal digests are equal bits. Those of the backward pass would differ if the order of its sums did.
TEST_F(DeviceRoiPool, EveryCheckPassesWithTheBitsOfTheHost) {
  std::vector<Check> checks;
  add_checks(checks);
  context.options.level = Level::quick;
  for (const Check& check : checks) {
    if (check.target != Target::cuda) continue;
    const auto twin =
        std::ranges::find(checks, std::string(check.id).replace(check.id.find("cuda"), 4, "cpu"), &Check::id);
    ASSERT_NE(twin, checks.end());
    const Result host = run_check(*twin, context);
    const Result device = run_check(check, context);
    EXPECT_EQ(device.status, Status::pass) << device.id << device.reason;
    EXPECT_EQ(device.digest, host.digest) << device.id;
  }
}

// Blocks then take several groups of channels, the last one short; or several tiles, lists of ROIs and rounds.
TEST_F(DeviceRoiPool, ALargeProblemHasTheBitsOfTheHost) {
  for (const Type type : {F16::type, BF16::type, F64::type}) {
    for (const RoiPoolShape shape : {RoiPoolShape{2, 301, 36, 44, 700, 7, 7}, {2, 3, 250, 248, 1500, 7, 6}}) {
      const Problem problem = ordinary_problem(type, shape, 1);
      const Kernel host = library_kernel(Target::cpu, type);
      const Kernel device = library_kernel(Target::cuda, type);
      const Outputs want = run_forward(host, problem, context);
      EXPECT_TRUE(run_forward(device, problem, context) == want) << shape.channels;
      Tensor gradients = want[0];
      for (std::size_t i = 0; i < gradients.size(); ++i)
        gradients.set_bits(i, seeded_gradient(type.format, draw(1, i)));
      EXPECT_TRUE(run_backward(device, problem, gradients, want[1], context) ==
                  run_backward(host, problem, gradients, want[1], context))
          << shape.channels;
    }
  }
}

TEST_F(DeviceRoiPool, ThePresetIsTorchvisionBitForBit) {
  const tests::DumpFolder folder;
  const std::string command = "python3 tests/operations/roi_pool/torchvision_dumps.py '" + folder.path() + "'";
  // NOLINTNEXTLINE(concurrency-mt-unsafe,bugprone-command-processor): one thread, and a path of our own
  const int status = std::system(command.c_str());
  if (WEXITSTATUS(status) == 77 || WEXITSTATUS(status) == 127) GTEST_SKIP() << "no Python with torchvision for CUDA";
  ASSERT_EQ(status, 0);

  std::size_t compared = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    const auto read = [&](const char* name) { return read_tensor((entry.path() / name).string() + ".npy"); };
    const Tensor input = read("input");
    const Tensor output = read("output");
    const Tensor argmax = read("argmax");
    const auto in = [&](int axis) { return static_cast<int>(input.shape().at(axis)); };
    const auto out = [&](int axis) { return static_cast<int>(output.shape().at(axis)); };
    const Problem problem{
        "", {in(0), in(1), in(2), in(3), out(0), out(2), out(3)}, values_of(read("scales")), input, read("rois")};
    const Type type = input.type();
    const Kernel kernel = library_kernel(
        Target::cuda, type, type == F16::type ? torchvision_roi_pool<HalfBits> : torchvision_roi_pool<float>);
    const Outputs ours = run_forward(kernel, problem, context);
    // On other boxes torchvision converts NaN or infinity to int, which C++ leaves undefined.
    const Windows windows(problem, kernel.model, context.options.threads);
    for (std::size_t element = 0; element < problem.outputs(); ++element) {
      if (!windows.box(problem.bin_of(element).roi).ordinary) continue;
      ASSERT_EQ(ours[0].bits(element), output.bits(element)) << entry.path() << element;
      ASSERT_EQ(ours[1].bits(element), argmax.bits(element)) << entry.path() << element;
      ++compared;
    }
  }
  RecordProperty("elements", std::to_string(compared));
  EXPECT_GT(compared, 25'000'000U);
}

}  // namespace
}  // namespace halfcheck::verify::roi_pool
