// halfcheck._engine: the functions that the package calls. halfcheck/_engine.pyi says what each function is for.
#include <map>
#include <stdexcept>

#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "properties/checks/law_checks.hpp"
#include "tools/python/binding/arrays.hpp"
#include "tools/python/binding/formulas.hpp"
#include "tools/python/binding/reports.hpp"
#include "verify/api/judge.hpp"
#include "verify/numbers/text.hpp"
#include "verify/operations/formula/reference.hpp"
#include "verify/report/json/json.hpp"
#include "verify/system/output_file.hpp"
#include "verify/tensor/comparison.hpp"

namespace halfcheck::python {
namespace {

using verify::Syntax;
using verify::Type;
using Path = std::filesystem::path;

std::string perform(Run& run, const std::vector<nb::object>& servers, bool takes_carriers, const std::string& subject,
                    const nb::object& on_progress) {
  Returned returned;
  const auto callee = [&](verify::TensorCall& call) -> std::optional<std::string> {
    const nb::gil_scoped_acquire gil;
    returned.clear();
    nb::list arguments;
    nb::list wanted;
    for (const verify::TensorRef& argument : call.arguments) {
      const Type type = argument.spec.type;
      arguments.append(nb::make_tuple(to_dlpack(argument, takes_carriers ? carrier_of(type) : type, run),
                                      numpy_name(type), argument.spec.is_contiguous()));
    }
    for (const verify::TensorRef& result : call.results) {
      wanted.append(nb::make_tuple(numpy_name(result.spec.type), nb::tuple(nb::cast(result.spec.shape))));
    }
    const nb::object answer = servers.at(call.is_for_other ? 1 : 0)(
        call.is_backward, call.may_refuse, arguments, call.parameters, wanted,
        call.fill ? std::optional(std::to_integer<int>(*call.fill)) : std::nullopt,
        reinterpret_cast<std::uintptr_t>(call.side_stream), call.series);
    if (nb::isinstance<nb::str>(answer)) return nb::cast<std::string>(answer);
    returned = nb::cast<Returned>(answer[0], false);
    take_results(returned, run, call);
    const auto addresses = nb::cast<std::vector<std::uintptr_t>>(answer[1]);
    for (verify::TensorRef& argument : call.arguments)
      argument.is_returned = std::ranges::count(addresses, reinterpret_cast<std::uintptr_t>(argument.data)) != 0;
    return std::nullopt;
  };
  const auto poll = [&] {
    const std::string progress = run.progress();
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!progress.empty()) on_progress(progress);
  };
  const nb::gil_scoped_release released;
  verify::Report report = run.perform(callee, poll);
  if (!subject.empty()) report.environment.compiler += "; subject: " + subject;
  return to_json(report);
}

void add_sweep(Run& run, const std::string& operation, const Options& contract, const std::string& name,
               const std::array<std::string, 3>& types, bool has_backward, std::optional<std::size_t> results,
               const std::string& unavailable) {
  const verify::TensorSubject subject{.name = name,
                                      .type = type_named(types[0]),
                                      .weights = type_named(types[1]),
                                      .output = type_named(types[2]),
                                      .has_backward = has_backward,
                                      .results = results.value_or(1),
                                      .takes_smallest = results.has_value()};
  run.checks() =
      checks_of_function(verify::AnyOperation::named(operation), subject, settings_of(contract), run.exchange());
  for (verify::Check& check : run.checks()) check.unavailable = unavailable;
}

/// Turns the checks of a sweep into those of an equivalence.
void compare(Run& run, const std::optional<std::string>& scalar, const std::string& name) {
  std::erase_if(run.checks(), [](const verify::Check& check) { return !check.can_compare; });
  for (verify::Check& check : run.checks()) {
    const std::string unavailable = check.unavailable;
    check = scalar ? equivalence_of_functions(*verify::AnyOperation::named(*scalar).scalar, name, run.exchange())
                   : verify::as_comparison(check);
    check.unavailable = unavailable;
  }
}

void add_judge(Run& run, const std::string& operation, const Options& contract, const std::vector<GivenArray>& scalars,
               const std::map<std::string, GivenArray>& tensors) {
  verify::JudgeRequest request{operation, settings_of(contract)};
  for (const auto& [keyword, array] : tensors) request.settings.set(keyword, tensor_of(array));
  for (const GivenArray& array : scalars) request.arrays.push_back(tensor_of(array));
  run.with_device([&] { run.checks() = {check_of(request)}; });
}

void construct(Run* run, const std::string& device, const std::string& level, const std::string& seed,
               const std::optional<std::string>& threads, const std::optional<Path>& waivers) {
  verify::RunRequest request{.options = {.level = verify::parse_level(level), .syntax = Syntax::keywords}};
  if (threads) request.options.threads = parse_threads(Syntax::keywords, *threads);
  request.options.seed = parse_seed(Syntax::keywords, seed);
  request.device = verify::parse_device(device);
  new (run) Run(request, {.waivers = waivers});
}

void bind_run(nb::module_& module) {
  nb::class_<Run> run_class(module, "Run");
  bind_formulas(module, run_class);
  run_class.def("__init__", construct, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none())
      .def_prop_ro("is_ready", &Run::is_ready)
      .def_prop_ro("stream", [](const Run& run) { return reinterpret_cast<std::uintptr_t>(run.stream()); })
      .def_prop_ro("ids",
                   [](Run& run) {
                     nb::list ids;
                     for (const verify::Check& check : run.checks()) ids.append(check.id);
                     return ids;
                   })
      .def("add_sweep", add_sweep, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("add_laws", [](Run& run) { properties::add_law_checks(run.checks()); })
      .def("add_judge", add_judge)
      .def("compare", compare, nb::arg().none(), nb::arg())
      .def("rename",
           [](Run& run, const std::string& name) {
             for (verify::Check& check : run.checks()) check.rename(name);
           })
      .def("drop",
           [](Run& run, const std::string& id) {
             std::erase_if(run.checks(), [&](const verify::Check& check) { return check.id == id; });
           })
      .def("perform", perform);
}

/// The fields of halfcheck._operation.Operation.
nb::dict declaration_of(const std::optional<std::string>& name) {
  static const verify::TensorOperation of_formulas = verify::formula::blank_operation("");
  const verify::AnyOperation operation =
      name ? verify::AnyOperation::named(*name) : verify::AnyOperation{.tensor = &of_formulas};
  nb::dict fields;
  nb::list options;
  for (const verify::Option& option : operation.options()) {
    options.append(nb::make_tuple(option.name, static_cast<int>(option.takes),
                                  (option.uses & verify::Option::python_sweep) != 0,
                                  (option.uses & verify::Option::python_judge) != 0));
  }
  fields["options"] = options;
  nb::list types;
  fields["types"] = types;
  if (operation.scalar != nullptr) {
    const verify::Signature& signature = operation.scalar->signature;
    for (std::size_t k = 0; k <= signature.arity; ++k)
      types.append(numpy_name(k == signature.arity ? signature.result : signature.operands.at(k)));
    return fields;
  }
  const verify::TensorOperation& tensor = *operation.tensor;
  for (const Type type : tensor.types) types.append(numpy_name(type));
  for (const auto& [key, roles] : {std::pair{"arguments", &tensor.arguments}, {"results", &tensor.results}}) {
    nb::list listed;
    for (const verify::TensorRole& role : *roles)
      listed.append(nb::make_tuple(role.name, role.axes, role.has_gradient, role.is_weight, role.neutral));
    fields[key] = listed;
  }
  fields["parameters"] = tensor.parameters;
  fields["parameter_names"] = tensor.parameter_names;
  fields["signature"] = tensor.signature;
  fields["judges_on_device"] = tensor.judges_on_device;
  fields["needs_every_result"] = tensor.needs_every_result;
  fields["may_refuse_smallest"] = tensor.may_refuse_smallest;
  return fields;
}

std::map<std::string, std::string> carriers() {
  std::map<std::string, std::string> names;
  for (const Type type : verify::all_types()) names[numpy_name(type)] = numpy_name(carrier_of(type));
  return names;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](PyObject* kind, const std::string& message) {
    PyErr_SetString(kind, verify::as_utf8(message).c_str());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const verify::UsageError& error) {
    raise(PyExc_ValueError, error.what());
  } catch (const verify::ReportError& error) {
    raise(PyExc_ValueError, error.what());
  } catch (const verify::OutputError& error) {
    raise(PyExc_OSError, error.what());
  }
}

}  // namespace
}  // namespace halfcheck::python

NB_MODULE(_engine, module) {
  using namespace halfcheck;  // NOLINT(google-build-using-namespace): a list of its names
  // The traceback of an exception that ends the process still holds a run.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(python::translate);
  python::bind_run(module);
  module.attr("version") = HALFCHECK_VERSION;
  module.def("operations", verify::operation_names);
  module.def("declaration_of", python::declaration_of, nanobind::arg().none());
  module.def("carriers", python::carriers);
  module.def("parse_name", verify::parse_name);
  python::bind_reports(module);
}
