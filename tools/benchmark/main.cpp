#include <algorithm>
#include <chrono>
#include <map>
#include <utility>

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include "tools/benchmark/measure.hpp"

namespace halfcheck::bench {
namespace {

struct Registry {
  std::vector<void (*)()> files;
  std::vector<std::pair<std::string, std::string>> ratios;
  std::map<std::string, std::vector<double>> times;
  bool failed = false;
};

Registry& registry() {
  static Registry instance;
  return instance;
}

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2;
}

void print_ratios() {
  const auto& times = registry().times;
  fmt::print("\nMedians, and their ratios\n");
  for (const auto& [slow, fast] : registry().ratios) {
    if (!times.contains(slow) || !times.contains(fast)) continue;
    const double slow_time = median(times.at(slow));
    const double fast_time = median(times.at(fast));
    fmt::print("{:8.2f} x  {} {:.4g} ms  over  {} {:.4g} ms\n", slow_time / fast_time, slow, slow_time * 1e3, fast,
               fast_time * 1e3);
  }
}

}  // namespace

void add_figure(const std::string& name, int repetitions, std::function<double()> once) {
  const auto measure = [name, repetitions, once = std::move(once)](benchmark::State& state) {
    try {
      if (repetitions >= 5 && !registry().times.contains(name)) once();
      while (state.KeepRunning()) {
        const double seconds = once();
        registry().times[name].push_back(seconds);
        state.SetIterationTime(seconds);
      }
    } catch (const Unavailable& reason) {
      state.SkipWithError(fmt::format("skipped: {}", reason.what()).c_str());
    } catch (const std::exception& error) {
      registry().failed = true;
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), measure)
      ->UseManualTime()
      ->Iterations(repetitions)
      ->Unit(benchmark::kMillisecond);
}

void add_ratio(const std::string& slow, const std::string& fast) { registry().ratios.emplace_back(slow, fast); }

bool at_start(void (*add_figures)()) {
  registry().files.push_back(add_figures);
  return true;
}

double wall_seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace halfcheck::bench

int main(int argc, char** argv) {
  using namespace halfcheck::bench;  // NOLINT(google-build-using-namespace): main() cannot be in it
  for (const auto add_figures : registry().files) add_figures();
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  print_ratios();
  return registry().failed ? 1 : 0;
}
