// The public API on a GPU, and with it the staged sweep.
#include <gmock/gmock.h>
#include <halfcheck/gtest.hpp>
#include <halfcheck/laws.hpp>

#include "tests/support/gpu.hpp"
#include "verify/scalar/sweep/staged_sweep.hpp"

namespace halfcheck {

#if HALFCHECK_WITH_CUDA
using testing::HasSubstr;

TEST(StagedSweep, EveryOperationWithALargeDomainHasAJudge) {
  for (const verify::Operation& operation : verify::operations()) {
    const int bits = operation.signature.input_bits();
    const std::string word = operation.name.substr(operation.name.find('_') + 1);
    const bool has_host_reference =
        word == "remainder" || word == "fmod" || word == "floor_mod" || word == "pow" ||
        (!operation.signature.operands[0].is_floating() && operation.signature.result.is_small_float());
    EXPECT_EQ(is_judged_on_device(operation), (bits == 32 || bits == 48) && !has_host_reference) << operation.name;
  }
}

struct TiesAway {
  __device__ __half operator()(float x) const {
    return __float2half(isfinite(x) ? __uint_as_float(__float_as_uint(x) | 1) : x);
  }
};

struct Sum {
  __device__ __half operator()(__half a, __half b) const { return __hadd(a, b); }
};

struct Greater {
  __device__ bool operator()(__half a, __half b) const { return __hgt(a, b); }
};

struct GreaterAsFloats {
  __device__ bool operator()(__half a, __half b) const { return __half2float(a) > __half2float(b); }
};

TEST(DeviceApi, IsSkippedOrPassedButNeverBoth) {
  const Report report = sweep("f16_add", on_device(Sum{}), {}, {.level = Level::quick});
  EXPECT_EQ(report.passed(), tests::gpu().is_ready());
  EXPECT_EQ(report.skipped(), !tests::gpu().is_ready());
  EXPECT_EQ(check(laws_of("f16_add", on_device(Sum{}))).passed(), tests::gpu().is_ready());
}

class DeviceApiOnGpu : public tests::OnDevice {};

TEST_F(DeviceApiOnGpu, AFunctorIsSweptOnEveryInputAndItsFaultIsNamed) {
  const Report wrong = sweep("f32_to_f16", on_device(TiesAway{}));
  EXPECT_TRUE(wrong.exhaustive());
  EXPECT_EQ(wrong.mismatches(), 31744U);
  EXPECT_THAT(wrong.summary(), HasSubstr("1,024 subnormal result, 30,720 tie"));
  EXPECT_THAT(wrong.summary(), HasSubstr("would pass with --rounding nearest-away"));
  HALFCHECK_EXPECT(sweep("f16_add", on_device(Sum{})));
}

Subject device_lambda() {
  return on_device<__half(__half, __half)>([] __device__(__half a, __half b) { return __hmul(a, b); });
}

TEST_F(DeviceApiOnGpu, TakesALambdaAndProvesEquivalence) {
  HALFCHECK_EXPECT(sweep("f16_mul", device_lambda()));
  HALFCHECK_EXPECT(equiv("f16_gt", on_device(Greater{}), on_device(GreaterAsFloats{}), {.level = Level::quick}));
}

/// A sum that, in a batch of at least `least`, leaves out its last case or writes one more.
verify::Subject with_wrong_end(std::size_t least, bool overruns) {
  return {.target = Target::cuda, .run = [=, sum = on_device(Sum{}).erased()](const verify::Batch& batch) {
            const bool is_faulty = batch.count >= least;
            const halfcheck_batch call{batch.count - (is_faulty && !overruns ? 1 : 0),
                                       batch.a,
                                       batch.b,
                                       nullptr,
                                       batch.results,
                                       cudaStreamPerThread};
            sum.subject.batch(sum.subject.context, &call);
            const std::uint16_t zero = 0;
            if (is_faulty && overruns)
              verify::copy_to_device(static_cast<std::uint16_t*>(batch.results) + batch.count, &zero, 2);
          }};
}

TEST_F(DeviceApiOnGpu, TheStagedTallyIsThatOfBatchesAndSeesFaultsOfLargeBatches) {
  const verify::Operation& operation = verify::operation_named("f16_add");
  const verify::Domain domain = verify::Domain::all(operation.signature);
  const verify::Range range{std::uint64_t{239} << 22, std::uint64_t{242} << 22};
  const verify::Subject right = with_wrong_end(SIZE_MAX, false);
  for (const verify::Rules& rules : {verify::Rules{}, {.rounding = Rounding::up}, {.flush_subnormals = true}}) {
    const verify::Sweep what{operation, rules, domain, right};
    EXPECT_TRUE(sweep_staged(what, range, context) == sweep_in_batches(what, range, context));
  }
  EXPECT_NE(sweep_staged({operation, {}, domain, with_wrong_end(1, false)}, range, context).unwritten, 0U);
  for (const bool overruns : {false, true}) {
    EXPECT_FALSE(sweep_staged({operation, {}, domain, with_wrong_end(1 << 20, overruns)}, range, context).is_clean());
  }
}

TEST_F(DeviceApiOnGpu, TheTallyOfAnAllocatingSubjectIsThatOfBatches) {
  constexpr std::uint64_t granule = 1 << 22;
  const verify::DeviceBuffer results(6 * granule + 2);
  verify::Subject sum = with_wrong_end(SIZE_MAX, false);
  // A sum is a wrong difference and product, so the uses_intervals of those have much to reject.
  for (const auto& [name, first, offset] : {std::tuple{"f16_add", 0, 0},
                                            {"f16_add", 495, 2},
                                            {"f16_sub", 0, 0},
                                            {"f16_mul", 240, 0},
                                            {"bf16_add", 509, 0}}) {
    sum.run_allocating = [&, skew = offset](verify::Batch batch, const std::shared_ptr<void>& /*owner*/) {
      batch.results = results.data() + skew;
      sum.run(batch);
      return static_cast<const void*>(batch.results);
    };
    const verify::Operation& operation = verify::operation_named(name);
    const verify::Domain domain = verify::Domain::all(operation.signature);
    const verify::Sweep what{operation, {}, domain, sum};
    const verify::Range range{first * granule, (first + 3) * granule};
    EXPECT_TRUE(sweep_staged(what, range, context) == sweep_in_batches(what, range, context)) << name << " " << first;
  }
}

TEST_F(DeviceApiOnGpu, KernelsGetTheirCasesAndLaws) {
  const RoiPoolKernel<HalfBits, float> pool{
      .target = Target::cuda,
      .forward = [](const auto& call, Stream stream) { ASSERT_EQ(cuda::roi_pool_forward(call, stream), cudaSuccess); },
      .backward = [](const auto& call,
                     Stream stream) { ASSERT_EQ(cuda::roi_pool_backward(call, stream), cudaSuccess); }};
  HALFCHECK_EXPECT(check(laws_of(pool), 20));
  HALFCHECK_EXPECT(sweep(pool, {.level = Level::quick}));
  const InstanceNormKernel<HalfBits> norm{
      .target = Target::cuda, .contract = {Accuracy::tight}, .forward = [](const auto& call, Stream stream) {
        const verify::DeviceBuffer workspace(instance_norm_workspace_bytes(call.norm));
        ASSERT_EQ(instance_norm_on_device(call, workspace.data(), stream), cudaSuccess);
        verify::finish_device_work();
      }};
  HALFCHECK_EXPECT(sweep(norm));
}
#endif

}  // namespace halfcheck
