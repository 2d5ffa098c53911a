#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "verify/run/run_context.hpp"

// A figure is a name and a function that does the work once and returns its time in seconds. Figures run under Google
// Benchmark in the order of their registration; the median of their repetitions counts. A table of ratios ends the run.
namespace halfcheck::bench {

/// The figure cannot be measured on this machine. It is shown as skipped; any other exception fails the run.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// `once` is first called untimed, as a warm-up, unless `repetitions` is below 5.
void add_figure(const std::string& name, int repetitions, std::function<double()> once);

/// Asks for the median of `slow` over that of `fast` in the closing table.
void add_ratio(const std::string& slow, const std::string& fast);

/// Has main() call `add_figures`. Use it to initialise one constant in each file of figures.
bool at_start(void (*add_figures)());

double wall_seconds(const std::function<void()>& work);

/// The time between two CUDA events around `enqueue`, which puts its work on `cudaStreamPerThread`.
double device_seconds(const std::function<void()>& enqueue);

/// A context with the first GPU, selected for this thread. Throws Unavailable.
verify::RunContext& gpu_context();

/// Calls `function` of tools/benchmark/`module`.py with whole-number arguments, and returns the seconds that it
/// returns. One Python process serves the whole run, so PyTorch is imported once. Throws Unavailable if the module
/// cannot be imported. Run the benchmark from the repository's root.
double python_seconds(const std::string& module, const std::string& function, const std::vector<long>& arguments = {});

}  // namespace halfcheck::bench
