// Device functions whose kernel makes its own operands, and equivalences that are judged on the GPU.
#include <gmock/gmock.h>
#include <halfcheck/gtest.hpp>

#include "tests/support/gpu.hpp"
#include "verify/api/translation.hpp"
#include "verify/scalar/check/equivalence.hpp"
#include "verify/scalar/sweep/staged_sweep.hpp"

#if HALFCHECK_WITH_CUDA
namespace halfcheck::dense_test {

using verify::granule;

struct Sum {
  __device__ __half operator()(__half a, __half b) const { return __hadd(a, b); }
};

struct Product {
  __device__ __half operator()(__half a, __half b) const { return __hmul(a, b); }
};

struct Narrow {
  __device__ __half operator()(float a) const { return __float2half_rz(a); }
};

template <bool OrEqual>
struct Greater {
  __device__ bool operator()(__half a, __half b) const { return OrEqual ? __hge(a, b) : __hgt(a, b); }
};

/// The compiler may fuse the two steps, and must choose alike in both kernels.
struct MultiplyThenAdd {
  __device__ __half operator()(__half a, __half b, __half c) const { return a * b + c; }
};

struct Fma {
  __device__ __half operator()(__half a, __half b, __half c) const { return __hfma(a, b, c); }
};

/// Wrong only where the float is a tie and the exact value is not, which is where an interval's ends narrow apart.
struct FmaByWayOfFloat {
  __device__ __half operator()(__half a, __half b, __half c) const {
    return __float2half(fmaf(__half2float(a), __half2float(b), __half2float(c)));
  }
};

/// A sum that ends its thread at one pair of NaNs.
struct Leaves {
  __device__ __half operator()(__half a, __half b) const {
    if (__half_as_ushort(a) == 0x7fff && __half_as_ushort(b) == 0x7fff) asm volatile("exit;");
    return __hadd(a, b);
  }
};

/// A sum that is right in a grid of 2^22 / 64 threads alone.
struct RightInOneGrid {
  __device__ __half operator()(__half a, __half b) const { return gridDim.x == 256 ? __hadd(a, b) : a; }
};

class DeviceDense : public tests::OnDevice {
 protected:
  static verify::Subject subject(const char* operation, const Subject& function) {
    return verify::api::subject_for(verify::operation_named(operation), function.erased());
  }

  verify::Tally swept(const char* name, const Subject& function, verify::Range range, bool on_host = false) const {
    const verify::Operation& operation = verify::operation_named(name);
    const verify::Domain domain = verify::Domain::all(operation.signature);
    const verify::Subject own = subject(name, function);
    EXPECT_TRUE(own.run_dense);
    return (on_host ? verify::sweep_in_batches : verify::sweep_staged)({operation, {}, domain, own}, range, context);
  }

  /// What a report says of one shard, but for its time.
  auto compared(const char* name, const verify::Subject& one, const verify::Subject& other, verify::Shard shard,
                bool on_host) {
    context.options = {.level = Level::deep, .host_reference = on_host, .shard = shard};
    const verify::Result result =
        run_check(equivalence_check(verify::operation_named(name), "two", one, other), context);
    EXPECT_NE(result.status, verify::Status::error) << result.reason;
    EXPECT_EQ(result.cases, 2 * granule);
    std::vector<std::string> witnesses;
    witnesses.reserve(result.witnesses.size());
    for (const verify::Witness& each : result.witnesses)
      witnesses.push_back(std::to_string(each.index) + each.got.bits + each.want.bits);
    return std::tuple{result.mismatches,  result.region_digests, result.max_ulp,
                      result.failure_map, result.errors,         witnesses};
  }
};

TEST_F(DeviceDense, ItsTallyIsThatOfBatches) {
  const std::vector<std::tuple<const char*, Subject, std::uint64_t>> rows{
      {"f16_add", on_device(Sum{}), 63},
      {"f16_sub", on_device(Sum{}), 495},
      {"f32_to_f16", on_device(Narrow{}), 254},
      {"f16_gt", on_device(Greater<true>{}), 1021},
      {"f16_fma", on_device(MultiplyThenAdd{}), (0x3c01 << 10) + 240}};
  for (const auto& [name, function, first] : rows) {
    const verify::Range range{first * granule, (first + 3) * granule};
    EXPECT_TRUE(swept(name, function, range) == swept(name, function, range, true)) << name;
  }
}

TEST_F(DeviceDense, TheIntervalTestTellsDoubleRoundingFromTheRightResult) {
  constexpr std::uint64_t first = (0x3d00 << 10) + 380;
  const verify::Range range{first * granule, (first + 3) * granule};
  const verify::Tally tally = swept("f16_fma", on_device(FmaByWayOfFloat{}), range);
  EXPECT_GT(tally.mismatches, 0U);
  EXPECT_TRUE(tally == swept("f16_fma", on_device(FmaByWayOfFloat{}), range, true));
  EXPECT_TRUE(swept("f16_fma", on_device(Fma{}), range).is_clean());
}

TEST_F(DeviceDense, AThreadThatEndsEarlyIsSeen) {
  EXPECT_EQ(swept("f16_add", on_device(Leaves{}), {510 * granule, 512 * granule}).unwritten, 1U);
}

TEST_F(DeviceDense, WhereItsKernelsDisagreeTheOneThatTakesArraysIsJudged) {
  EXPECT_FALSE(swept("f16_add", on_device(RightInOneGrid{}), {240 * granule, 241 * granule}).is_clean());
}

TEST_F(DeviceDense, AnEquivalenceIsReportedAsTheHostWould) {
  const std::vector<std::tuple<const char*, Subject, Subject, verify::Shard, bool>> rows{
      {"f16_add", on_device(Sum{}), on_device(Sum{}), {511, 512}, true},
      {"f16_add", on_device(Sum{}), on_device(Product{}), {247, 512}, false},
      {"f16_pow", on_device(Sum{}), on_device(Product{}), {0, 512}, false},
      {"f16_gt", on_device(Greater<true>{}), on_device(Greater<false>{}), {120, 512}, false},
      {"f16_fma", on_device(Fma{}), on_device(Fma{}), {0x3c01 << 9, 1 << 25}, true}};
  for (const auto& [name, first, second, shard, are_same] : rows) {
    const verify::Subject one = subject(name, first);
    verify::Subject other = subject(name, second);
    const auto on_host = compared(name, one, other, shard, true);
    EXPECT_EQ(std::get<0>(on_host) == 0, are_same) << name;
    EXPECT_EQ(compared(name, one, other, shard, false), on_host) << name;
    other.run_dense = nullptr;  // as a library's
    EXPECT_EQ(compared(name, one, other, shard, false), on_host) << name;
  }
}

TEST(Equivalence, AllTriplesAreACheckOfTheirOwn) {
  const auto ids = [](const char* name, Target other, std::optional<Level> level) {
    std::vector<std::string> found;
    for (const verify::Check& check :
         equivalence_checks(verify::operation_named(name), "two", {.target = Target::cuda}, {.target = other}, level))
      found.push_back(check.id);
    return found;
  };
  EXPECT_THAT(ids("f16_fma", Target::cuda, Level::deep),
              testing::ElementsAre("f16_fma/cuda/two", "f16_fma/cuda/two/all"));
  EXPECT_THAT(ids("f16_fma", Target::cuda, Level::full), testing::SizeIs(1));
  EXPECT_THAT(ids("f16_fma", Target::cpu, Level::deep), testing::SizeIs(1));
  EXPECT_THAT(ids("f16_add", Target::cuda, Level::deep), testing::SizeIs(1));
}

}  // namespace halfcheck::dense_test
#endif
