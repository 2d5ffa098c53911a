#pragma once

#include <algorithm>
#include <cstddef>

#include "verify/operations/instance_norm/problem.hpp"
#include "verify/system/parallel.hpp"

namespace halfcheck::verify::instance_norm {

/// The offsets of some consecutive elements of one plane.
struct Stretch {
  std::size_t plane;
  std::size_t chunk;
  std::size_t begin;
  std::size_t end;
  std::size_t stride;
};

/// A tensor cut into pieces of work, whether it has one huge plane or a million small ones. The cuts do not depend on
/// the number of threads, so neither do the sums.
class Tiles {
 public:
  /// The gradient of a weight is taken as planes of one element, one for each channel.
  explicit Tiles(const Problem& problem, Role role = Role::output)
      : shape_{.norm = is_per_channel(role) ? InstanceNorm{.channels = problem.norm.channels} : problem.norm},
        // Interleaved planes share cache lines, so one thread takes many, and few enough rows to keep them cached.
        chunk_size_(std::min<std::size_t>(shape_.stride() == 1 ? 4096 : 128, shape_.norm.plane_size())),
        chunks_((shape_.norm.plane_size() + chunk_size_ - 1) / chunk_size_),
        planes_per_tile_(tile_size / chunk_size_) {}

  std::size_t chunks() const { return chunks_; }
  std::size_t size() const { return (shape_.norm.planes() + planes_per_tile_ - 1) / planes_per_tile_ * chunks_; }

  /// Calls `visit(tile, stretch)`. The stretches of one tile go to one thread.
  template <class Visit>
  void for_each(int threads, Visit visit) const {
    parallel_for(threads, size(), [&](std::uint64_t tile) {
      const std::size_t chunk = tile % chunks_;
      const std::size_t first = tile / chunks_ * planes_per_tile_;
      const std::size_t length = std::min(chunk_size_, shape_.norm.plane_size() - chunk * chunk_size_);
      for (std::size_t plane = first; plane < std::min(first + planes_per_tile_, shape_.norm.planes()); ++plane) {
        const std::size_t begin = shape_.offset(plane, chunk * chunk_size_);
        visit(tile, Stretch{plane, chunk, begin, begin + length * shape_.stride(), shape_.stride()});
      }
    });
  }

 private:
  static constexpr std::size_t tile_size = 16384;

  Problem shape_;  ///< Without its tensors.
  std::size_t chunk_size_;
  std::size_t chunks_;
  std::size_t planes_per_tile_;
};

}  // namespace halfcheck::verify::instance_norm
