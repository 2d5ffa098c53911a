#pragma once

#include <span>

#include "verify/operations/quantize/scheme.hpp"
#include "verify/report/report.hpp"

namespace halfcheck::verify::quantize {

/// Each block has the next of `maxima`, in turn, as its largest magnitude. Its other elements lie at and around the
/// ties that its scale makes, or anywhere below. Blocks are numbered from `first`, and the number places the maximum.
Tensor blocks_under(const Scheme& scheme, const TensorSpec& spec, std::span<const std::uint64_t> maxima,
                    std::uint64_t seed, std::size_t first);

/// Normal values, of another size in each run of a few.
Tensor ordinary_input(const TensorSpec& spec, std::uint64_t seed);

/// The inputs of the check of values: finite maxima, then blocks of zeros, and then infinities and NaN.
struct ValueCases {
  struct Case {
    Extents shape;
    std::vector<std::uint64_t> maxima;
    std::size_t first;
  };

  std::vector<Case> cases;
  bool has_every_pattern = true;  ///< At every shape.
  std::size_t positions = 0;      ///< In the largest block.
  std::size_t positions_tried = 0;

  /// The `given` shapes are the only ones that the kernel takes, if there are any. Each gets all the values.
  ValueCases(const Scheme& scheme, Type type, Level level, const std::vector<Extents>& given);

 private:
  void add(const Scheme& scheme, Type type, Level level, const Extents& shape);
};

}  // namespace halfcheck::verify::quantize
