// The library's own kernels. Each test runs on the host, and again on a GPU.
#include <cfloat>
#include <cmath>
#include <cstring>

#include <gmock/gmock.h>

#include "properties/instance_norm_laws.hpp"
#include "tests/operations/instance_norm/algorithms.hpp"
#include "tests/operations/instance_norm/problems.hpp"
#include "tests/support/gpu.hpp"
#include "tests/support/laws.hpp"
#include "verify/catalogue/kernels/cudnn.hpp"
#include "verify/catalogue/kernels/kernels.hpp"

namespace halfcheck::tests {
namespace {

using verify::F16;
using verify::F32;
using verify::Status;

std::vector<norm::Variant> all_variants() {
  std::vector<norm::Variant> variants;
  for (const verify::Type type : {F16::type, F32::type}) {
    for (const Layout layout : {Layout::channels_first, Layout::channels_last}) {
      for (const bool backward : {false, true})
        variants.push_back({.type = type, .layout = layout, .backward = backward});
    }
  }
  return variants;
}

void copy_on(Target target, void* to, const void* from, std::size_t bytes) {
  if (target == Target::cpu) {
    std::memmove(to, from, bytes);
    return;
  }
  std::vector<std::byte> staged(bytes);
  verify::copy_to_host(staged.data(), from, bytes);
  verify::copy_to_device(to, staged.data(), bytes);
}

class Library : public OnDevice, public ::testing::WithParamInterface<Target> {
 protected:
  void SetUp() override {
    if (GetParam() == Target::cuda) OnDevice::SetUp();
  }
  static norm::NormKernel kernel() {
    return GetParam() == Target::cpu ? norm::library_on_host : norm::library_on_device;
  }
  verify::Outputs run(const norm::Problem& problem, const norm::NormKernel& chosen = kernel()) const {
    return outputs_of(chosen, problem, GetParam(), context);
  }
  void expect_tight(const norm::Problem& problem, const norm::NormKernel& chosen = kernel()) const {
    const verify::Result result = judged(problem, run(problem, chosen), tight);
    EXPECT_EQ(result.status, Status::pass) << result.reason << result.diagnosis;
  }
};

TEST_P(Library, MeetsTightOnEveryCaseInEveryForm) {
  for (const norm::Variant& variant : all_variants()) {
    const verify::Result result =
        run_check(norm::make_check({"halfcheck", GetParam(), kernel(), variant, tight}), context);
    EXPECT_EQ(result.status, Status::pass) << result.reason << result.diagnosis;
    EXPECT_EQ(result.coverage, verify::Coverage::every_pattern);
    EXPECT_LE(result.unjudged, variant.backward ? result.cases / 100 : 0);
  }
}

TEST_P(Library, ObeysTheLaws) {
  for (const norm::Variant& variant : all_variants()) {
    for (const auto& law :
         properties::instance_norm_laws({"halfcheck", GetParam(), kernel(), variant, tight}, context, true)) {
      EXPECT_TRUE(holds(law, 30));
    }
  }
}

TEST_P(Library, CutsLongPlanesInChunksInEveryForm) {
  for (const norm::Variant& variant : all_variants()) {
    expect_tight(noisy({.images = 2, .channels = 3, .width = 16'391, .negative_slope = 0.5F}, 5, variant));
    expect_tight(noisy({.images = 2, .channels = 72, .width = 515}, 5, variant));
  }
}

TEST_P(Library, TakesPlanesOnBothSidesOfTheLargestThatOneBlockHolds) {
  for (const std::size_t width : {65'536, 65'537}) expect_tight(noisy({.channels = 2, .width = width}, 5, in_float));
  for (const std::size_t width : {131'072, 131'073}) expect_tight(noisy({.channels = 2, .width = width}, 5));
}

TEST_P(Library, WorksInPlaceAtAnOddAddress) {
  const auto shifted = [](const norm::NormCall& call) {
    const std::size_t bytes = call.norm.elements() * call.type.bytes();
    verify::GuardedBuffer buffer(GetParam(), bytes + call.type.bytes());
    std::byte* tensor = buffer.on_target() + call.type.bytes();
    const bool backward = call.grad_output != nullptr;
    norm::NormCall moved = call;
    (backward ? moved.grad_output : moved.input) = tensor;
    (backward ? moved.grad_input : moved.output) = tensor;
    copy_on(GetParam(), tensor, backward ? call.grad_output : call.input, bytes);
    kernel()(moved);
    copy_on(GetParam(), backward ? call.grad_input : call.output, tensor, bytes);
  };
  for (const norm::Variant& variant : all_variants()) {
    expect_tight(noisy({.images = 2, .channels = 8, .width = 999}, 1, variant), shifted);
    expect_tight(noisy({.channels = 8, .width = 17'000}, 1, variant), shifted);
  }
}

TEST_P(Library, NormalisesTheLargestAndSmallestFloats) {
  for (const double magnitude : {double{FLT_MAX}, double{FLT_TRUE_MIN}}) {
    norm::Problem problem = plane_of({magnitude, -magnitude, magnitude, magnitude}, 64, in_float);
    problem.norm.epsilon = 0;
    EXPECT_FLOAT_EQ(static_cast<float>(element(run(problem), 1)), -std::sqrt(3.0F));
  }
}

TEST_P(Library, ReturnsTheBiasOnAConstantPlaneWhateverTheGain) {
  norm::Problem problem = plane_of({65504}, 31 * 33, {.weights = F32::type});
  problem.norm.epsilon = 1e-100;
  problem.bias.set_bits(0, std::bit_cast<std::uint32_t>(0.75F));
  EXPECT_EQ(element(run(problem), 1000), 0.75);
}

TEST_P(Library, StaysTightWhenItsPivotIsTheOnlyOutlier) {
  norm::Problem problem = plane_of({0.3333}, (1 << 21) + 1, in_float);
  problem.input.set_bits(0, std::bit_cast<std::uint32_t>(12345.678F));
  expect_tight(problem);
}

TEST_P(Library, LeavesOutTheGradientsThatAreNull) {
  const norm::Problem problem = noisy({.images = 2, .channels = 3, .width = 5}, 0, {.backward = true});
  const verify::Outputs only_bias = run(problem, [](norm::NormCall call) {
    call.grad_input = call.grad_scale = nullptr;
    kernel()(call);
  });
  EXPECT_EQ(only_bias[2], run(problem)[2]);
  EXPECT_EQ(only_bias[1].bits(0), 0xa5a5);
}

TEST_P(Library, GivesZeroWeightGradientsForAnEmptyBatch) {
  const verify::Outputs outputs =
      run(noisy({.channels = 3, .width = 5}, 0, {.backward = true}), [](norm::NormCall call) {
        call.norm.images = 0;
        kernel()(call);
      });
  EXPECT_EQ(outputs[1], verify::Tensor(F16::type, 3));
  EXPECT_EQ(outputs[2], verify::Tensor(F16::type, 3));
}

TEST_P(Library, RefusesBadParameters) {
  for (const InstanceNorm& bad : {InstanceNorm{.epsilon = -1},
                                  {.epsilon = NAN},
                                  {.negative_slope = INFINITY},
                                  {.height = std::size_t{1} << 32, .width = std::size_t{1} << 32}}) {
    const auto with_bad = [&](norm::NormCall call) {
      call.norm = bad;
      kernel()(call);
    };
    EXPECT_THROW(run(plane_of({1}, 1), with_bad), std::invalid_argument);
  }
  EXPECT_THROW(kernel()({.type = F16::type, .weights = F16::type}), std::invalid_argument);
}

INSTANTIATE_TEST_SUITE_P(Host, Library, ::testing::Values(Target::cpu));
INSTANTIATE_TEST_SUITE_P(Device, Library, ::testing::Values(Target::cuda));

using DeviceStream = OnDevice;

class DeviceInterleaved : public OnDevice {
 protected:
  Status verdict(const norm::NormKernel& kernel, const norm::Problem& problem, const InstanceNormContract& contract) {
    return judged(problem, outputs_of(kernel, problem, Target::cuda, context), contract).status;
  }
};

TEST_F(DeviceInterleaved, ALargeTensorIsSummedInLongerChunks) {
  constexpr Layout last = Layout::channels_last;
  for (const auto& [channels, backward] : {std::pair{64U, false}, {3U, false}, {3U, true}}) {
    const InstanceNorm shape{.images = 2, .channels = channels, .width = channels == 3 ? 280'001U : 140'001U};
    EXPECT_EQ(verdict(norm::library_on_device, noisy(shape, 5, {.layout = last, .backward = backward}), tight),
              Status::pass);
  }
}

TEST_F(DeviceInterleaved, CudnnAsTheBenchmarkCallsItComputesInstanceNorm) {
  if (!norm::cudnn_problem().empty()) GTEST_SKIP() << norm::cudnn_problem();
  const InstanceNorm shape{.images = 3, .channels = 32, .height = 20, .width = 24};
  EXPECT_EQ(verdict(norm::cudnn_on_device, noisy(shape, 1, {.layout = Layout::channels_last}), {}), Status::pass);
}

TEST_F(DeviceInterleaved, CudnnsMeanBesideAnOutlierIsWaivedAndItsErrorStillShows) {
  if (!norm::cudnn_problem().empty()) GTEST_SKIP() << norm::cudnn_problem();
  std::vector<verify::Check> checks;
  norm::add_checks(checks);
  context.options = {.level = Level::quick, .seed = 14};
  const verify::Result result =
      run_check(*std::ranges::find(checks, "instance_norm/cuda/cudnn/f32", &verify::Check::id), context);
  EXPECT_EQ(result.status, Status::waived);
  EXPECT_GT(result.max_bound_used, 1);
}

TEST_F(DeviceStream, WorkStaysOnTheCallersStreamSoAGraphCapturesIt) {
#if HALFCHECK_WITH_CUDA
  const auto by_graph = [](const norm::NormCall& call) {
    const verify::DeviceBuffer workspace(instance_norm_workspace_bytes(call.norm));
    const InstanceNormForward<float, float> forward{
        call.norm, static_cast<const float*>(call.input), static_cast<const float*>(call.scale),
        static_cast<const float*>(call.bias), static_cast<float*>(call.output)};
    cudaStream_t stream = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    std::size_t nodes = 0;
    for (const cudaError_t status :
         {cudaStreamCreate(&stream), cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal),
          instance_norm_on_device(forward, workspace.data(), stream), cudaStreamEndCapture(stream, &graph),
          cudaGraphGetNodes(graph, nullptr, &nodes), cudaGraphInstantiate(&executable, graph, 0),
          cudaGraphLaunch(executable, stream), cudaStreamSynchronize(stream), cudaGraphExecDestroy(executable),
          cudaGraphDestroy(graph), cudaStreamDestroy(stream)}) {
      EXPECT_EQ(status, cudaSuccess);
    }
    EXPECT_EQ(nodes, 3);
  };
  const norm::Problem problem = noisy({.channels = 2, .width = 70'000}, 1, in_float);
  EXPECT_EQ(judged(problem, outputs_of(by_graph, problem, Target::cuda, context), tight).status, Status::pass);
#endif
}

TEST(Laws, EachIsBrokenBySomeKernel) {
  const verify::RunContext context;
  const auto breaks = [&](std::size_t law, const norm::NormKernel& kernel) {
    return !holds(
        properties::instance_norm_laws({.name = "planted", .kernel = kernel, .contract = tight}, context, true).at(law),
        100);
  };
  const auto merging_planes = [](norm::NormCall call) {
    call.norm.depth = std::exchange(call.norm.images, 1);
    norm::library_on_host(call);
  };
  const auto always_relu = [](norm::NormCall call) {
    call.norm.negative_slope = 0;
    norm::library_on_host(call);
  };
  EXPECT_TRUE(breaks(0, Algorithm{.fault = norm::Fault::sample_variance}));
  EXPECT_TRUE(breaks(1, merging_planes));
  EXPECT_TRUE(breaks(2, always_relu));
  EXPECT_TRUE(breaks(3, Algorithm{.fault = norm::Fault::lost_nan}));
  EXPECT_TRUE(breaks(4, Algorithm{.folded = true}));
  EXPECT_TRUE(breaks(5, Algorithm{.fault = norm::Fault::sum_in_half}));
  EXPECT_TRUE(breaks(6, Algorithm{.fault = norm::Fault::one_pass_variance}));
  EXPECT_TRUE(breaks(7, Algorithm{.fault = norm::Fault::epsilon_outside_root}));
  EXPECT_TRUE(breaks(8, [](norm::NormCall call) {
    call.norm.layout = Layout::channels_first;
    norm::library_on_host(call);
  }));
}

TEST(Laws, HoldForCorrectFloat32Algorithms) {
  const verify::RunContext context;
  for (const Algorithm& algorithm : {Algorithm{}, Algorithm{.method = Algorithm::Method::welford},
                                     Algorithm{.folded = true, .separate_activation = true}}) {
    for (const bool backward : {false, true}) {
      const norm::NormSubject subject{.name = "correct", .kernel = algorithm, .variant = {.backward = backward}};
      for (const Law& law : properties::instance_norm_laws(subject, context, true)) EXPECT_TRUE(holds(law, 40));
    }
  }
}

TEST(Laws, AFailureShrinksToAFewElements) {
  const verify::RunContext context;
  const norm::NormSubject subject{.name = "planted", .kernel = Algorithm{.fault = norm::Fault::sample_variance}};
  const std::string summary = check({properties::instance_norm_laws(subject, context).front()}).summary();
  for (const char* drawn : {"images:\n1\n", "channels:\n1\n", "height:\n[12]\n", "width:\n[12]\n"}) {
    EXPECT_THAT(summary, testing::ContainsRegex(drawn));
  }
}

}  // namespace
}  // namespace halfcheck::tests
