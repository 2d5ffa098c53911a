#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/operations/operation.hpp"

namespace halfcheck::verify {

using Shapes = std::vector<Extents>;

inline constexpr std::size_t most_shape_elements = std::size_t{1} << 28;
inline constexpr std::size_t most_view_elements = std::size_t{1} << 22;

/// The shapes of docs/shapes.md, the smallest first. Each level has all those of the one below.
Shapes shapes_at(const TensorOperation& operation, Level level);

/// The user's own, if any; with `takes_rank`, only those whose first tensor has such a rank. Throws UsageError.
Shapes given_shapes(const TensorOperation& operation, const Settings& settings,
                    const std::function<bool(std::size_t)>& takes_rank = {});

/// The number of elements in a tensor that has these axes. It saturates far above most_shape_elements.
std::size_t elements_of(const TensorOperation& operation, const std::vector<std::string_view>& axes,
                        const Extents& shape);
Extents extents_of(const TensorOperation& operation, const std::vector<std::string_view>& axes, const Extents& shape);
/// Where the input or output `name` of either pass has one of the operation's axes.
std::optional<std::size_t> axis_in(const TensorOperation& operation, std::string_view name, std::size_t axis);
std::size_t largest_tensor(const TensorOperation& operation, const Extents& shape);

/// "images 2, channels 64"
std::string named_extents(const TensorOperation& operation, const Extents& shape);

}  // namespace halfcheck::verify
