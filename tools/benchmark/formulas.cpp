// Formulas through the Python package. numpy_formulas.py and torch_formulas.py do the work.
#include <string>

#include "tools/benchmark/measure.hpp"

namespace halfcheck::bench {
namespace {

void add_figures_of(const std::string& target, const std::string& module) {
  for (long which = 0; const std::string& name : {target + "/formula/softmax/", target + "/formula/rms/"}) {
    for (const std::string work : {"usual", "judge", "sweep"}) {
      add_figure(name + work, work == "sweep" ? 3 : 5, [=] {
        if (target == "gpu") gpu_context();  // it says if there is none
        return python_seconds(module, work, {which});
      });
    }
    add_ratio(name + "judge", name + "usual");
    ++which;
  }
}

void add_figures() {
  add_figures_of("gpu", "torch_formulas");
  add_figures_of("cpu", "numpy_formulas");
}

const bool added = at_start(add_figures);

}  // namespace
}  // namespace halfcheck::bench
