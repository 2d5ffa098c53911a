#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "verify/run/device/device.hpp"
#include "verify/run/shard.hpp"
#include "verify/run/watch.hpp"
#include "verify/system/isa.hpp"
#include "verify/system/parallel.hpp"
#include "verify/system/syntax.hpp"

namespace halfcheck::verify {

struct RunOptions {
  std::optional<Level> level{};  ///< Without one, host checks run at `quick` and device checks at `full`.
  int threads = available_threads();
  std::uint64_t seed = 1;
  bool host_reference = false;  ///< Ship every device result to the host, and judge it there.
  Isa isa = best_isa();
  Shard shard{};
  Syntax syntax = Syntax::flags;  ///< How notes and diagnoses name options.
  bool compares_kernels = false;  ///< A tensor case is judged by the bits of a second kernel, and not by its own judge.

  Level level_for(Target target) const { return level.value_or(target == Target::cpu ? Level::quick : Level::full); }
};

class DomainCache;
struct FusedWorkspace;

/// What checks that run one after another share.
struct RunContext {
  RunOptions options{};
  Device device{};
  std::shared_ptr<DomainCache> domains{};           ///< Made by the first scalar check that lists its inputs.
  mutable std::shared_ptr<FusedWorkspace> fused{};  ///< Made by the first fused sweep.
  std::vector<Target> trusted{};                    ///< The targets on which the canary has been seen.
  /// When this turns true, sweeps stop at the end of their current chunk.
  const std::atomic<bool>* interrupt = nullptr;
  Watch* watch = nullptr;
  /// Told what fraction of the current check is done. It is called from one thread at a time.
  std::function<void(double)> progress{};

  bool is_interrupted() const { return interrupt != nullptr && interrupt->load(std::memory_order_relaxed); }
  void report_progress(double fraction) const {
    if (progress) progress(fraction);
  }
};

}  // namespace halfcheck::verify
