#include "verify/catalogue/tensor_cores.hpp"

#include <string>
#include <utility>

#include "verify/catalogue/tensor_core_kernel.cuh"
#include "verify/mma/sweep.hpp"

namespace halfcheck::verify::mma {
namespace {

template <std::size_t N, bool IsWarpgroup>
Tally on_device([[maybe_unused]] const Batch& batch, std::span<std::uint32_t> results) {
  const DeviceBuffer memory(sizeof(Tally) + results.size_bytes());
  std::byte* const stored = results.empty() ? nullptr : memory.data() + sizeof(Tally);
  Tally tally;
  enqueue_upload(memory.data(), &tally, sizeof tally);
#if HALFCHECK_WITH_CUDA
  sweep_tiles<N, IsWarpgroup>
      <<<std::min(batch.tiles, 8192U), warpgroup, 0, static_cast<cudaStream_t>(thread_stream())>>>(
          batch, reinterpret_cast<Tally*>(memory.data()), reinterpret_cast<std::uint32_t*>(stored));
#endif
  finish_device_work();
  copy_to_host(&tally, memory.data(), sizeof tally);
  if (stored != nullptr) copy_to_host(results.data(), stored, results.size_bytes());
  return tally;
}

Architecture architecture_of(const Device& device) {
  return std::ranges::max(architectures, {}, [&](const Architecture& row) {
    return row.capability <= device.capability ? row.capability : 0;
  });
}

Check check_of(const Instruction& instruction, bool is_warpgroup, Suite suite, const Subject& subject) {
  const std::string operation(instruction.name);
  const auto run = [=](RunContext& context, Result& result) {
    if (is_warpgroup ? context.device.capability != 90 : context.device.capability < 80) {
      result.status = Status::skipped;
      result.reason = is_warpgroup ? "only Hopper has wgmma" : "this shape of mma.sync needs Ampere or later";
      return;
    }
    use_device(context.device);
    run_sweep(instruction, adapted(architecture_of(context.device), instruction), suite, subject, context, result);
  };
  return {.id = operation + (is_warpgroup ? "/cuda/wgmma" : "/cuda/mma.sync") +
                (suite == Suite::pairs ? "/pairs" : "/sums"),
          .operation = operation,
          .family = "tensor cores",
          .target = Target::cuda,
          .describe =
              [](Result& result) {
                result.contract = "the model of the GPU's architecture";
                result.contract_source = "published models";
              },
          .run = run,
          .cost = [](const RunOptions& options) { return options.level == Level::deep ? 0.8 : 0.05; },
          .fills_device =
              [](const RunOptions& options) { return options.level != Level::quick && !options.host_reference; }};
}

template <std::size_t N = 0>
void add_from(std::vector<Check>& checks) {
  for (const Suite suite : {Suite::pairs, Suite::sums}) {
    // Hopper's mma.sync takes fp8 by way of half.
    if constexpr (!instructions[N].operand.is_small_float())
      checks.push_back(check_of(instructions[N], false, suite, on_device<N, false>));
    checks.push_back(check_of(instructions[N], true, suite, on_device<N, true>));
  }
  if constexpr (N + 1 < instructions.size()) add_from<N + 1>(checks);
}

}  // namespace

void add_checks(std::vector<Check>& checks) { add_from(checks); }

}  // namespace halfcheck::verify::mma
