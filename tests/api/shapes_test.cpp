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
    std::set<std::size_t> channels;
    for (const Extents& shape : shapes) channels.insert(elements_of(*operation, {"channels"}, shape));
    EXPECT_THAT(channels, testing::IsSupersetOf({1, 2, 3, 31, 32, 33, 97, 320, 2048, 65537})) << operation->name;
    for (const auto* roles : {&operation->arguments, &operation->results}) {
      EXPECT_TRUE(std::ranges::any_of(shapes, [&](const Extents& shape) {
        return elements_of(*operation, roles->front().axes, shape) >= 1U << 22;
      }));
    }
  }
}

}  // namespace

}  // namespace halfcheck::verify
