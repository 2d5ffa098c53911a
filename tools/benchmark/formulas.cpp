// Formulas through the Python package. The modules that are named here do the work.
#include <string>

#include "tools/benchmark/measure.hpp"

namespace halfcheck::bench {
namespace {

void add_python_figure(const std::string& name, int repetitions, const std::string& module, const std::string& work,
                       long which) {
  add_figure(name, repetitions, [=] {
    if (name.starts_with("gpu/")) gpu_context();  // it says if there is none
    return python_seconds(module, work, {which});
  });
}

void add_figures_of(const std::string& target, const std::string& module) {
  for (long which = 0; const std::string& name : {target + "/formula/softmax/", target + "/formula/rms/"}) {
    for (const std::string work : {"usual", "judge", "sweep"})
      add_python_figure(name + work, work == "sweep" ? 3 : 5, module, work, which);
    add_ratio(name + "judge", name + "usual");
    ++which;
  }
}

void add_figures() {
  add_figures_of("gpu", "torch_formulas");
  for (long which = 0; const std::string name : {"gpu/formula/matmul/", "gpu/formula/attention/"}) {
    for (const std::string work : {"usual", "judge"}) add_python_figure(name + work, 11, "torch_products", work, which);
    add_ratio(name + "judge", name + "usual");
    ++which;
  }
  add_figures_of("cpu", "numpy_formulas");
}

const bool added = at_start(add_figures);

}  // namespace
}  // namespace halfcheck::bench
