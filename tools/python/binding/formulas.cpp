#include "tools/python/binding/formulas.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "tools/python/binding/arrays.hpp"
#include "verify/api/function.hpp"
#include "verify/operations/formula/reference.hpp"
#include "verify/report/hash.hpp"
#include "verify/tensor/formula/layers/layers.hpp"

namespace halfcheck::python {
namespace {

namespace formula = verify::formula;
using formula::Formula;
using formula::Term;
using verify::Extents;
using Ids = std::vector<std::size_t>;

Term term_of(Formula& graph, std::size_t id) {
  if (id >= graph.nodes.size()) throw nb::index_error("a value of another recording is used");
  return {&graph, id};
}

std::vector<Term> terms_of(Formula& graph, const Ids& ids) {
  std::vector<Term> terms;
  for (const std::size_t id : ids) terms.push_back(term_of(graph, id));
  return terms;
}

std::size_t apply(Formula& graph, const std::string& name, const Ids& ids, double number,
                  const std::vector<std::string>& traits) {
  return apply_named(name, terms_of(graph, ids), number, traits).id;
}

using Examples = std::vector<std::tuple<std::string, std::string, std::vector<Extents>, std::vector<std::uint64_t>>>;

void add_formula_sweep(Run& run, const std::string& operation, const Options& contract, const std::string& name,
                       const Examples& examples, const std::vector<GivenArray>& values,
                       const std::vector<std::string>& results, const Ids& gradients, const nb::object& record,
                       const std::string& unavailable) {
  std::vector<formula::Example> arguments;
  for (const auto& [role, type, shapes, choices] : examples)
    arguments.push_back({role, type_named(type), shapes, choices});
  for (std::size_t k = 0; k < values.size(); ++k) arguments.at(k).values = tensor_of(values[k]);
  for (const std::size_t k : gradients) arguments.at(k).has_gradient = true;
  std::vector<verify::Type> types(results.size());
  std::ranges::transform(results, types.begin(), type_named);
  // Other threads copy this, and hold no lock on the interpreter.
  const auto recorded = [&run,
                         held = std::make_shared<nb::object>(record)](const std::vector<verify::TensorSpec>& specs) {
    Formula graph;
    std::string refusal;
    run.on_calling_thread([&] {
      const nb::gil_scoped_acquire gil;
      nb::list shapes;
      for (const verify::TensorSpec& spec : specs) shapes.append(spec.shape);
      const nb::object answer = (*held)(shapes);
      if (nb::isinstance<nb::str>(answer)) {
        refusal = nb::cast<std::string>(answer);
      } else {
        graph = nb::cast<Formula>(answer);
      }
    });
    if (!refusal.empty()) throw verify::UsageError(refusal);
    return graph;
  };
  run.checks() = checks_of_reference(operation, arguments, types, recorded,
                                     served_by(run.exchange(), {.name = name, .has_backward = !gradients.empty()}),
                                     settings_of(contract));
  for (verify::Check& check : run.checks()) check.unavailable = unavailable;
}

/// The position of each one's argument, its name, and itself.
using Gradients = std::vector<std::tuple<std::size_t, std::string, GivenArray>>;

void add_formula_judge(Run& run, const std::string& operation, const Options& contract, const Formula& graph,
                       const std::vector<GivenArray>& arguments, const std::vector<GivenArray>& outputs,
                       const std::vector<GivenArray>& grad_outputs, const Gradients& gradients) {
  const auto tensors_of = [](const std::vector<GivenArray>& arrays) {
    std::vector<verify::Tensor> tensors(arrays.size());
    std::ranges::transform(arrays, tensors.begin(), tensor_of);
    return tensors;
  };
  std::vector<verify::Tensor> given = tensors_of(arguments);
  formula::GivenResults results{tensors_of(outputs), tensors_of(grad_outputs)};
  for (const auto& [position, name, array] : gradients) {
    results.wanted.push_back({position, name});
    results.gradients.push_back(tensor_of(array));
  }
  std::uint64_t hash = 0;
  run.with_device([&] {
    for (const auto* tensors : {&given, &results.grad_outputs}) {
      for (const verify::Tensor& tensor : *tensors) hash = verify::hashed(hash, verify::hash_of(tensor));
    }
  });
  run.checks() = {check_of_given(formula::blank_operation(operation), graph, std::move(given), std::move(results),
                                 settings_of(contract))};
  run.checks().front().inputs = verify::hash_text(hash);
}

}  // namespace

void bind_formulas(nb::module_& module, nb::class_<Run>& run) {
  using Table = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;
  nb::class_<Formula>(module, "Formula")
      .def(nb::init<>())
      .def_rw("label", &Formula::label)
      .def_prop_ro("results", [](const Formula& graph) { return graph.results.size(); })
      .def("add_result", [](Formula& graph, std::size_t id) { graph.results.push_back(term_of(graph, id).id); })
      .def("shape", [](Formula& graph, std::size_t id) { return term_of(graph, id).shape(); })
      .def("is_whole", [](Formula& graph, std::size_t id) { return term_of(graph, id).node().is_whole; })
      .def("argument", [](Formula& graph, std::size_t position, const std::string& type,
                          const Extents& shape) { return argument(graph, position, {type_named(type), shape}).id; })
      .def("table",
           [](Formula& graph, const Extents& shape, const Table& values) {
             return table(graph, shape, {values.data(), values.data() + values.size()}).id;
           })
      .def("view", [](Formula& graph, std::size_t id, const Extents& shape, const std::vector<std::int64_t>& strides,
                      std::size_t offset) { return view(term_of(graph, id), shape, strides, offset).id; })
      .def("cast", [](Formula& graph, std::size_t id,
                      const std::string& type) { return cast(term_of(graph, id), type_named(type)).id; })
      .def("apply", apply);
  run.def("add_reference_sweep", add_formula_sweep).def("add_reference_judge", add_formula_judge);
}

}  // namespace halfcheck::python
