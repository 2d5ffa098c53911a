// The host's side of the fused sweep: it launches the subject's kernel and reads its tally.
#include <algorithm>
#include <bit>
#include <memory>
#include <numeric>
#include <vector>

#include "verify/engine/fused_launch.hpp"
#include "verify/engine/sweep.hpp"

namespace halfcheck::verify {
namespace {

constexpr std::uint64_t granule = std::uint64_t{1} << granule_bits;

/// Everything that the kernel needs in device memory, so that one copy sets it up.
struct DeviceState {
  DeviceTally tally{};
  std::array<std::uint16_t, 65536> patterns{};
};

Tally to_tally(const DeviceTally& counted, const FusedLaunch& launch) {
  const auto index_of = [&](std::uint32_t complement) {
    return (launch.first >> launch_bits << launch_bits) | ~complement;
  };
  const auto high = [](std::uint64_t word) { return static_cast<std::uint32_t>(word >> 32); };

  Tally tally;
  tally.cases = counted.cases;
  tally.mismatches = counted.mismatches;
  tally.rounding_error = static_cast<std::uint32_t>(counted.rounding_error);
  std::ranges::copy(counted.histogram, tally.histogram.begin());
  std::ranges::copy(counted.region_digests, tally.region_digests.begin());
  if (counted.worst != 0) {
    tally.worst = {std::bit_cast<float>(high(counted.worst) - 1), index_of(static_cast<std::uint32_t>(counted.worst))};
  }
  for (const std::uint64_t witness : counted.witnesses) {
    if (witness != 0) tally.witnesses.push_back({index_of(high(witness)), witness & 0xffff});
  }
  for (std::uint32_t i = 0; i < launch.granules; ++i) {
    const std::uint64_t kept = counted.resampled[i];
    if (kept != 0) tally.resampled.push_back({launch.resample.near(launch.first + i * granule), kept & 0xffff});
  }
  return tally;
}

}  // namespace

bool can_fuse(const Sweep& what, Range range) {
  return what.subject.run_fused && what.subject.fused_rules == what.rules && what.domain.is_dense() &&
         range.first % granule == 0 && range.end % granule == 0;
}

Tally sweep_fused(const Sweep& what, Range range, const RunContext& context) {
  use_device(context.device);
  const auto state = std::make_unique<DeviceState>();
  std::iota(state->patterns.begin(), state->patterns.end(), std::uint16_t{0});
  const DeviceBuffer memory(sizeof(DeviceState));
  copy_to_device(memory.data(), state.get(), sizeof(DeviceState));

  FusedLaunch launch{
      .region_bits = region_bits(what.domain.size()),
      .resample = Resample::of(what.domain.size(), context.options.seed),
      .patterns = reinterpret_cast<const std::uint16_t*>(memory.data() + offsetof(DeviceState, patterns)),
      .tally = reinterpret_cast<DeviceTally*>(memory.data())};
  Tally total;
  for (launch.first = range.first; launch.first < range.end && !context.is_interrupted();) {
    const std::uint64_t end = std::min(range.end, ((launch.first >> launch_bits) + 1) << launch_bits);
    launch.granules = static_cast<std::uint32_t>((end - launch.first) / granule);
    if (launch.first != range.first) {
      state->tally = {};
      copy_to_device(launch.tally, &state->tally, sizeof(DeviceTally));
    }
    what.subject.run_fused(launch);
    finish_device_work();
    copy_to_host(&state->tally, launch.tally, sizeof(DeviceTally));
    total.merge(to_tally(state->tally, launch));
    launch.first = end;
    context.report_progress(static_cast<double>(end - range.first) / static_cast<double>(range.size()));
  }
  return total;
}

}  // namespace halfcheck::verify
