// Checked 2^32 sweeps and the whole audit, each beside its baseline.
#include <algorithm>
#include <bit>

#include <Eigen/Core>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "tools/benchmark/measure.hpp"
#include "tools/benchmark/unchecked.hpp"
#include "verify/api/run.hpp"
#include "verify/catalogue/catalogue.hpp"

namespace halfcheck::bench {
namespace {

using verify::Isa;
using verify::RunContext;
using verify::Status;

const verify::Check& check_named(const std::string& id) {
  const auto found = std::ranges::find(verify::catalogue(), id, &verify::Check::id);
  if (found == verify::catalogue().end()) throw std::logic_error("no check is named " + id);
  if (!found->unavailable.empty()) throw Unavailable(found->unavailable);
  return *found;
}

/// The wall time of a whole check as the audit runs it, with the oracle's second look. It must pass on every input.
double checked_seconds(const std::string& id, RunContext& context) {
  const verify::Result result = verify::run_check(check_named(id), context);
  if (result.status == Status::skipped) throw Unavailable(result.reason);
  if (result.status != Status::pass || result.cases != std::uint64_t{1} << 32)
    throw std::logic_error(id + " did not pass: " + result.reason);
  return result.seconds;
}

/// The time for 2^32 triples, from the 2^38 whose first operand lies between 1.25 and 1.3125.
double triples_seconds() {
  RunContext context{.options = {.level = Level::deep, .shard = {0x3d00 / 64, 1024}}, .device = gpu_context().device};
  const verify::Result result = verify::run_check(check_named("f16_fma/cuda/__hfma"), context);
  if (result.status != Status::pass || result.cases != std::uint64_t{1} << 38)
    throw std::logic_error("the triples did not pass: " + result.reason);
  return result.seconds / 64;
}

double audit_seconds(RunContext context) {
  const verify::Report report = verify::audit(verify::catalogue(), context);
  if (report.count(Status::fail) + report.count(Status::error) != 0) throw std::logic_error("the audit did not pass");
  return report.seconds;
}

#ifdef __x86_64__
/// The loop that one would write without halfcheck. Eigen uses its software conversion, as this file has no -mf16c.
[[gnu::target("f16c"), gnu::flatten]] std::uint64_t scalar_loop() {
  std::uint64_t wrong = 0;
  for (std::uint64_t bits = 0; bits < std::uint64_t{1} << 32; ++bits) {
    const auto value = std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    const auto software = Eigen::numext::bit_cast<std::uint16_t>(Eigen::half(value));
    const auto hardware = static_cast<std::uint16_t>(_mm_extract_epi16(_mm_cvtps_ph(_mm_set_ss(value), 0), 0));
    if (software != hardware && ((software & 0x7fff) <= 0x7c00 || (hardware & 0x7fff) <= 0x7c00)) ++wrong;
  }
  return wrong;
}
#else
std::uint64_t scalar_loop() { throw Unavailable("this processor has no F16C"); }
#endif

void add_device_figures() {
  for (const std::string id : {"f16_add/cuda/__hadd_rn", "f32_to_f16/cuda/__float2half_rn", "f16_gt/cuda/__hgt"}) {
    const std::string operation = id.substr(0, id.find('/'));
    const std::string name = "gpu/" + operation;
    add_figure(name + "/halfcheck", 21, [id] { return checked_seconds(id, gpu_context()); });
    add_figure(name + "/unchecked", 21, [operation] { return unchecked_seconds(operation); });
    add_figure(name + "/pytorch", 7, [operation] {
      gpu_context();
      return python_seconds("torch_sweeps", operation);
    });
    add_ratio(name + "/pytorch", name + "/halfcheck");
    add_ratio(name + "/halfcheck", name + "/unchecked");
  }
  add_figure("gpu/f32_to_e4m3/halfcheck", 21, [] { return checked_seconds("f32_to_e4m3/cuda/cast", gpu_context()); });
  add_figure("gpu/f32_to_e4m3/pytorch", 7, [] {
    gpu_context();
    return python_seconds("torch_sweeps", "f32_to_e4m3");
  });
  add_ratio("gpu/f32_to_e4m3/pytorch", "gpu/f32_to_e4m3/halfcheck");
  // The first such sweep of a run also proves the conversion on which the interval test rests.
  add_figure("gpu/f16_add/halfcheck_with_proof", 21, [] {
    RunContext fresh{.device = gpu_context().device};
    return checked_seconds("f16_add/cuda/__hadd_rn", fresh);
  });
  add_ratio("gpu/f16_add/pytorch", "gpu/f16_add/halfcheck_with_proof");
  const auto through_python = [] {
    gpu_context();
    return python_seconds("torch_package", "f16_add");
  };
  // The first sweep of a process also starts the engine's CUDA runtime, plants the canary and proves the interval test.
  add_figure("gpu/f16_add/package_first", 1, through_python);
  add_figure("gpu/f16_add/package", 21, through_python);
  add_ratio("gpu/f16_add/pytorch", "gpu/f16_add/package");
  add_figure("gpu/f16_fma/halfcheck", 5, triples_seconds);
  add_figure("gpu/f16_fma/unchecked", 21, [] { return unchecked_seconds("f16_fma"); });
  add_ratio("gpu/f16_fma/halfcheck", "gpu/f16_fma/unchecked");
  for (const std::string id : {"f16_mma/cuda/mma.sync/sums", "bf16_mma/cuda/wgmma/sums"})
    add_figure("gpu/" + id, 21, [id] { return checked_seconds(id, gpu_context()); });
  add_figure("gpu/audit", 1, [] { return audit_seconds({.device = gpu_context().device}); });
}

void add_host_figures() {
  const std::string id = "f32_to_f16/cpu/f16c";
  const std::string baseline = "cpu/f32_to_f16/scalar_loop";
  add_figure(baseline, 3, [id] {
    check_named(id);
    return wall_seconds([] {
      if (scalar_loop() != 0) throw std::logic_error("Eigen and F16C disagree");
    });
  });
  for (const Isa isa : {Isa::avx512, Isa::avx2, Isa::portable}) {
    const std::string name = "cpu/f32_to_f16/one_core/" + std::string(name_of(isa));
    add_figure(name, isa == Isa::portable ? 1 : 3, [id, isa] {
      if (isa > verify::best_isa()) throw Unavailable("this processor lacks the instructions");
      RunContext context{.options = {.level = Level::full, .threads = 1, .isa = isa}};
      return checked_seconds(id, context);
    });
    add_ratio(baseline, name);
  }
  add_figure("cpu/f32_to_f16/all_cores", 3, [id] {
    RunContext context{.options = {.level = Level::full}};
    return checked_seconds(id, context);
  });
  add_ratio(baseline, "cpu/f32_to_f16/all_cores");
  add_figure("cpu/audit", 1, [] { return audit_seconds({}); });
}

[[maybe_unused]] const bool registered = at_start(add_device_figures) && at_start(add_host_figures);

}  // namespace
}  // namespace halfcheck::bench
