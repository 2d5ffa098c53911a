#include <cstdint>

#include <halfcheck/generators.hpp>
#include <halfcheck/gtest.hpp>
#include <halfcheck/laws.hpp>

using halfcheck::HalfBits;

// The library's own kernels stand in for yours.
halfcheck::InstanceNormKernel<HalfBits, float> my_norm() {
  return {.target = halfcheck::Target::cpu,
          .takes_channels_last = true,
          .forward = [](const auto& call, halfcheck::Stream /*stream*/) { halfcheck::instance_norm_on_host(call); }};
}

TEST(MyKernels, InstanceNormMeetsTheFloat32Bound) {
  HALFCHECK_EXPECT(halfcheck::sweep(my_norm(), {.level = halfcheck::Level::quick}));
}

TEST(MyKernels, RoiPoolIsExact) {
  const halfcheck::RoiPoolKernel<HalfBits, float> my_pool{
      .forward = [](const auto& call, halfcheck::Stream /*stream*/) { halfcheck::roi_pool_forward(call); },
      .backward = [](const auto& call, halfcheck::Stream /*stream*/) { halfcheck::roi_pool_backward(call); }};
  HALFCHECK_EXPECT(halfcheck::sweep(my_pool));
}

TEST(MyKernels, ObeyTheLaws) {
  HALFCHECK_EXPECT(halfcheck::check(halfcheck::laws_of(my_norm())));
  HALFCHECK_EXPECT(halfcheck::check(halfcheck::laws_of("f32_to_f16", halfcheck::narrow)));
}

TEST(MyKernels, ObeyALawOfMyOwn) {
  const auto widening_keeps_the_value = [] {
    const halfcheck::gen::Number x = *halfcheck::gen::finite(halfcheck::binary16);
    RC_ASSERT(halfcheck::widen(HalfBits{static_cast<std::uint16_t>(x.bits)}) == x.value());
  };
  HALFCHECK_EXPECT(halfcheck::check({{"widening keeps the value", widening_keeps_the_value}}));
}
