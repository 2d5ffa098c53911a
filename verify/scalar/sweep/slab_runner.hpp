#pragma once

#include <functional>

#include "verify/scalar/sweep/sweep.hpp"

namespace halfcheck::verify {

/// Has a device subject compute `slab`, a stretch of a dense domain. `next` is the one that will follow.
/// It returns the results, which are in device memory, aligned to 16 bytes, and last until the next call. It returns
/// null if the subject left one unwritten, overran, or did not repeat itself.
using SlabRunner = std::function<const void*(Range slab, Range next)>;

/// The most cases that a slab of this subject should have: a power of two, and a granule or more.
std::uint64_t slab_size_for(const Subject& subject);

/// For slabs of up to `capacity` cases. With `shares_results`, another subject's call may end this one's results.
SlabRunner slab_runner(const Sweep& what, std::size_t capacity, bool shares_results, const RunContext& context);

}  // namespace halfcheck::verify
