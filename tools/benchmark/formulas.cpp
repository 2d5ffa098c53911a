// Formulas through the Python package, on 2^24 elements. numpy_formulas.py does the work.
#include <string>

#include "tools/benchmark/measure.hpp"

namespace halfcheck::bench {
namespace {

void add_figures() {
  for (long which = 0; const std::string name : {"cpu/formula/softmax/", "cpu/formula/rms/"}) {
    for (const std::string work : {"usual", "judge", "sweep"})
      add_figure(name + work, work == "sweep" ? 3 : 5, [=] { return python_seconds("numpy_formulas", work, {which}); });
    add_ratio(name + "judge", name + "usual");
    ++which;
  }
}

const bool added = at_start(add_figures);

}  // namespace
}  // namespace halfcheck::bench
