// The host's side of the fused sweep: it launches the subject's kernel and reads its tally.
#include <algorithm>
#include <bit>
#include <memory>
#include <numeric>
#include <optional>
#include <vector>

#include "verify/scalar/fused/fused_launch.hpp"
#include "verify/scalar/reference/conversion.hpp"
#include "verify/scalar/sweep/narrowing_proof.hpp"
#include "verify/scalar/sweep/sweep.hpp"

namespace halfcheck::verify {
namespace {

template <class T>
DeviceBuffer on_device(const std::vector<T>& table) {
  DeviceBuffer buffer(table.size() * sizeof(T));
  copy_to_device(buffer.data(), table.data(), table.size() * sizeof(T));
  return buffer;
}

DeviceBuffer pattern_table() {
  std::vector<std::uint16_t> patterns(65536);
  std::iota(patterns.begin(), patterns.end(), std::uint16_t{0});
  return on_device(patterns);
}

DeviceBuffer column_key_table() {
  std::vector<std::uint32_t> keys(digest_columns);
  for (std::uint32_t column = 0; column < digest_columns; ++column) keys[column] = column_key(column);
  return on_device(keys);
}

DeviceBuffer value_table(Type type) {
  std::vector<std::uint32_t> floats(65536);
  for_each_format<16>([&]<class F>(F) {
    for (std::uint32_t bits = 0; bits < floats.size() && type == F::type; ++bits)
      floats[bits] = reference::widen<F, F32>(bits).bits;
  });
  return on_device(floats);
}

Tally to_tally(const DeviceTally& counted, const FusedLaunch& launch, const Operation& operation) {
  const auto index_of = [&](std::uint32_t complement) {
    return (launch.first >> launch_bits << launch_bits) | ~complement;
  };
  const auto high = [](std::uint64_t word) { return static_cast<std::uint32_t>(word >> 32); };

  Tally tally;
  tally.cases = counted.cases;
  tally.mismatches = counted.mismatches;
  tally.not_finite = counted.not_finite;
  tally.rounding_error = static_cast<std::uint32_t>(counted.rounding_error);
  std::ranges::copy(counted.histogram, tally.histogram.begin());
  std::ranges::copy(counted.by_region, tally.by_region.begin());
  std::ranges::copy(counted.region_digests, tally.region_digests.begin());
  std::ranges::copy(counted.failure_map, tally.failure_map.begin());
  std::ranges::transform(counted.errors, tally.errors.begin(),
                         [](unsigned bits) { return std::bit_cast<float>(bits); });
  for (std::size_t box = 0; box < input_boxes && counted.mismatches != 0; ++box) {
    for (std::size_t k = 0; k < max_operands; ++k) {
      const auto& [not_least, most] = counted.boxes[box][k];
      if ((not_least | most) != 0) tally.boxes[box].widen(k, ~not_least, most);
    }
  }
  if (counted.worst != 0) {
    tally.worst = {std::bit_cast<float>(high(counted.worst) - 1), index_of(static_cast<std::uint32_t>(counted.worst))};
  }
  for (const std::uint64_t witness : counted.witnesses) {
    if (witness == 0) continue;
    tally.witnesses.push_back({index_of(high(witness)), witness & 0xffff});
    if (operation.is_another_subject()) tally.keep_other_result(index_of(high(witness)), (witness >> 16) & 0xffff);
  }
  for (std::uint32_t i = 0; i < launch.granules; ++i) {
    const std::uint64_t kept = counted.resampled[i];
    if (kept != 0) tally.resampled.push_back({launch.resample.near(launch.first + i * granule), kept & 0xffff});
  }
  return tally;
}

}  // namespace

/// What all the fused sweeps of a run share.
struct FusedWorkspace {
  struct IntervalTest {
    DeviceBuffer values;
    bool is_proved = false;
  };

  DeviceBuffer patterns = pattern_table();
  DeviceBuffer column_keys = column_key_table();
  DeviceBuffer tally{sizeof(DeviceTally)};
  std::array<std::optional<IntervalTest>, formats.size()> interval_tests;

  const IntervalTest& interval_test(Type type, const RunContext& context) {
    std::optional<IntervalTest>& test = interval_tests.at(position_of(type.format));
    // The proof is kept, so an interrupt must not cut it short.
    if (!test) test = {value_table(type), proves_narrowing(type, {.device = context.device, .fused = context.fused})};
    return *test;
  }
};

bool can_fuse(const Sweep& what, Range range) {
  return what.subject.run_fused && what.subject.fused_rules == what.rules && what.domain.is_dense() &&
         range.first % granule == 0 && range.end % granule == 0;
}

Tally sweep_fused(const Sweep& what, Range range, const RunContext& context) {
  Tally total;
  continue_fused(what, range, context, total);
  return total;
}

void continue_fused(const Sweep& what, Range range, const RunContext& context, Tally& total) {
  use_device(context.device);
  if (!context.fused) context.fused = std::make_shared<FusedWorkspace>();
  FusedWorkspace& workspace = *context.fused;
  FusedLaunch launch{.region_bits = region_bits(what.domain.size()),
                     .resample = context.options.shard.resample(what.domain.size(), context.options.seed),
                     .patterns = reinterpret_cast<const std::uint16_t*>(workspace.patterns.data()),
                     .column_keys = reinterpret_cast<const std::uint32_t*>(workspace.column_keys.data()),
                     .tally = reinterpret_cast<DeviceTally*>(workspace.tally.data())};
  if (what.subject.fused_uses_intervals) {
    const FusedWorkspace::IntervalTest& test = workspace.interval_test(what.operation.signature.result, context);
    launch.values = reinterpret_cast<const float*>(test.values.data());
    launch.may_use_intervals = test.is_proved;
  }

  for (launch.first = range.first; launch.first < range.end && !context.is_interrupted();) {
    const std::uint64_t end = std::min(range.end, ((launch.first >> launch_bits) + 1) << launch_bits);
    launch.granules = static_cast<std::uint32_t>((end - launch.first) / granule);
    DeviceTally counted{.rounding_error = total.rounding_error};
    enqueue_upload(launch.tally, &counted, sizeof counted);
    what.subject.run_fused(launch);
    finish_device_work();
    copy_to_host(&counted, launch.tally, sizeof counted);
    total.merge(to_tally(counted, launch, what.operation));
    launch.first = end;
    context.report_progress(static_cast<double>(end - range.first) / static_cast<double>(range.size()));
  }
}

}  // namespace halfcheck::verify
