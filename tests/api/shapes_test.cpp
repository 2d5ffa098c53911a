#include <gmock/gmock.h>
#include <set>

#include "verify/operations/shapes.hpp"

namespace halfcheck::verify {
namespace {

TEST(Shapes, EachLevelHasThoseOfTheOneBelow) {
  for (const TensorOperation* operation : tensor_operations()) {
    std::set<Extents> lower;
    for (const Level level : {Level::quick, Level::full, Level::deep}) {
      const Shapes shapes = shapes_at(*operation, level);
      const std::set<Extents> distinct(shapes.begin(), shapes.end());
      EXPECT_EQ(distinct.size(), shapes.size());
      EXPECT_GT(distinct.size(), lower.size());
      EXPECT_TRUE(std::ranges::includes(distinct, lower));
      lower = distinct;
    }
  }
}

TEST(Shapes, QuickHasRaggedRealAndLargeOnes) {
  for (const TensorOperation* operation : tensor_operations()) {
    const Shapes shapes = shapes_at(*operation, Level::quick);
    const auto extents = [&](std::string_view axis) {
      std::set<std::size_t> seen;
      for (const Extents& shape : shapes) seen.insert(elements_of(*operation, {axis}, shape));
      return seen;
    };
    SCOPED_TRACE(operation->name);
    if (operation->family == "quantizers" && operation->name != "quantize") {
      EXPECT_THAT(extents("rows"), testing::IsSupersetOf({1, 2, 3, 31, 32, 33, 97, 197, 65537}));
      EXPECT_THAT(extents("columns"), testing::IsSupersetOf({32, 96, 768, 4096}));
    } else if (operation->axes.front().name == "rows") {
      EXPECT_THAT(extents("rows"), testing::IsSupersetOf({1, 2, 3, 31, 32, 33, 97, 197, 65537}));
      EXPECT_THAT(extents("columns"), testing::IsSupersetOf({1, 2, 3, 31, 32, 33, 97, 768, 4097, 50257, 65537}));
    } else if (operation->name == "attention") {
      EXPECT_THAT(extents("queries"), testing::IsSupersetOf({1, 2, 3, 31, 32, 33, 97, 197, 513, 65537}));
      EXPECT_THAT(extents("keys"), testing::IsSupersetOf({1, 2, 3, 31, 32, 33, 97, 197, 1025, 4096}));
    } else {
      EXPECT_THAT(extents("channels"), testing::IsSupersetOf({1, 2, 3, 31, 32, 33, 97, 320, 2048, 65537}));
    }
    for (const auto* roles : {&operation->arguments, &operation->results}) {
      if (roles->front().axes.size() == 1) continue;  // A loss has one result for each row.
      EXPECT_TRUE(std::ranges::any_of(shapes, [&](const Extents& shape) {
        return elements_of(*operation, roles->front().axes, shape) >= 1U << 22;
      }));
    }
  }
}

}  // namespace

}  // namespace halfcheck::verify
