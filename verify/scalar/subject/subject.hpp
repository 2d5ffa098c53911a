#pragma once

#include <functional>
#include <memory>
#include <string>

#include "verify/numbers/contract.hpp"
#include "verify/numbers/signature.hpp"
#include "verify/run/device/device.hpp"

namespace halfcheck::detail {
struct DenseBatch;
}

namespace halfcheck::verify {

struct FusedLaunch;

/// A scalar implementation under test, with its type erased.
struct Subject {
  static constexpr std::size_t most_short_batches = 65536;
  /// For a subject whose every call costs a trip to a GPU or to an interpreter.
  static constexpr std::size_t fewer_short_batches = 2048;

  Target target = Target::cpu;

  /// Computes a batch whose arrays are on the target. It is called from several threads at once. A device subject
  /// only enqueues its work, on `cudaStreamPerThread`.
  std::function<void(const Batch&)> run{};

  /// Optional, for device subjects: enqueues a kernel that computes and judges a stretch of a dense domain in
  /// registers. It is compiled for `fused_rules`, and is not used under any others.
  std::function<void(const FusedLaunch&)> run_fused{};
  Rules fused_rules{};
  bool fused_uses_intervals = false;  ///< The kernel would use the interval test, which needs a proof first.

  /// Optional, for a device function in a kernel of ours: as `run`, on consecutive inputs that the kernel makes itself.
  std::function<void(const halfcheck::detail::DenseBatch&)> run_dense{};

  /// Optional, for one lane of a function on pairs: as `run`, with every bit of the other lane flipped.
  std::function<void(const Batch&)> run_beside_others{};

  /// Optional, for a subject that allocates its own results, as an array framework does. The operands are complete on
  /// entry, and `owner` keeps them allocated. It returns complete results, which last until the subject next runs.
  std::function<const void*(const Batch&, const std::shared_ptr<void>& owner)> run_allocating{};

  /// How many calls it can afford to spend on its code for tails; `deep` spends the most. Zero if it has no such code,
  /// as a kernel of ours with one thread for each case has not.
  std::size_t short_batches = most_short_batches;

  /// It is also given very long batches, and misaligned ones. So is any batch function of a user's, unless it opts out.
  bool takes_long_batches = false;
  bool takes_misaligned = false;

  /// Why the subject cannot run in this build or on this machine. Empty if it can.
  std::string unavailable{};
};

}  // namespace halfcheck::verify
