// halfcheck._engine: all that knows of Python's C API. halfcheck/_engine.pyi says what each function is for.
#include <cstring>
#include <map>
#include <stdexcept>

#include <fmt/format.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "verify/report/json/stored_files.hpp"
#include "tools/python/binding/keywords.hpp"
#include "tools/python/binding/run.hpp"
#include "verify/report/json/json.hpp"
#include "verify/report/render/markup.hpp"
#include "verify/system/output_file.hpp"
#include "verify/report/render/summary.hpp"

namespace halfcheck::python {
namespace {

namespace nb = nanobind;
using verify::Type;
using Path = std::filesystem::path;
using Options = std::map<std::string, std::string>;
/// The bits of an array, and the name of its type.
using HostArray = std::pair<nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>, std::string>;

nb::dlpack::dtype dlpack_type(Type type) {
  using enum nb::dlpack::dtype_code;
  nb::dlpack::dtype_code code = type.is_signed_integer() ? Int : UInt;
  if (type.is_floating()) code = type == verify::BF16::type ? Bfloat : Float;
  if (type.kind == Type::Kind::boolean) code = Bool;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(type.bits), 1};
}

int dlpack_device(const Run& run) {
  return run.target() == verify::Target::cuda ? nb::device::cuda::value : nb::device::cpu::value;
}

nb::object loan_of(const Array& array, const Run& run, bool bfloat_as_bits) {
  using Owner = std::shared_ptr<void>;
  const nb::capsule owner(std::make_unique<Owner>(array.owner).release(), [](void* held) noexcept {
    const std::unique_ptr<Owner> released(static_cast<Owner*>(held));
  });
  const Type type = bfloat_as_bits && array.type == verify::BF16::type ? verify::U16::type : array.type;
  return nb::cast(nb::ndarray<nb::array_api>(const_cast<void*>(array.data), array.shape.size(), array.shape.data(),
                                             owner, nullptr, dlpack_type(type), dlpack_device(run), run.ordinal()));
}

nb::tuple describe(const Array& array) {
  return nb::make_tuple(cli::numpy_name(array.type), nb::tuple(nb::cast(array.shape)));
}

using Returned = std::vector<nb::ndarray<nb::ro, nb::c_contig>>;

/// The package has already said what is wrong with a result, in the user's terms. This guards the engine's memory.
void take_results(const Returned& returned, const Run& run, Request& request) {
  for (std::size_t k = 0; k < request.results.size(); ++k) {
    const auto& array = returned.at(k);
    const bool is_there = array.device_type() == dlpack_device(run) && array.device_id() == run.ordinal();
    // Pinned and managed memory have device types of their own.
    const int shared =
        run.target() == verify::Target::cpu ? nb::device::cuda_host::value : nb::device::cuda_managed::value;
    if (!(is_there || array.device_type() == shared) || array.nbytes() != request.results[k].bytes()) {
      throw nb::value_error("through DLPack, a result has another size or device than its framework says");
    }
    request.results[k].data = array.data();
  }
}

std::string perform(Run& run, const nb::object& serve, bool bfloat_as_bits, const std::string& subject) {
  Returned returned;
  const auto callee = [&](Request& request) {
    const nb::gil_scoped_acquire gil;
    returned.clear();
    nb::list operands;
    nb::list wanted;
    for (const Array& operand : request.operands) {
      operands.append(nb::make_tuple(loan_of(operand, run, bfloat_as_bits), cli::numpy_name(operand.type)));
    }
    for (const Array& result : request.results) wanted.append(describe(result));
    returned = nb::cast<Returned>(serve(request.is_backward, operands, request.numbers, wanted), false);
    take_results(returned, run, request);
  };
  const auto poll = [] {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  };
  const nb::gil_scoped_release released;
  verify::Report report = run.perform(callee, poll);
  if (!subject.empty()) report.environment.compiler += "; subject: " + subject;
  return to_json(report);
}

verify::NpyArray copy_of(const HostArray& given) {
  const auto& [array, type_name] = given;
  verify::NpyArray copy{{type_named(type_name), array.size()}, {array.shape_ptr(), array.shape_ptr() + array.ndim()}};
  if (array.nbytes() != copy.tensor.size_in_bytes()) throw nb::value_error("an array's bits do not fit its type");
  if (array.size() != 0) std::memcpy(copy.tensor.data(), array.data(), array.nbytes());
  return copy;
}

cli::OperationOptions options_of(const Options& contract) {
  cli::OperationOptions given;
  for (const auto& [keyword, text] : contract) given.set(option_for(keyword), text);
  return given;
}

void add_sweep(Run& run, const std::string& operation, const Options& contract, const std::string& name,
               const std::pair<std::string, std::string>& types, const std::map<std::string, bool>& has,
               const std::string& unavailable) {
  const Callable callable{name,
                          type_named(types.first),
                          type_named(types.second),
                          has.at("backward"),
                          has.at("argmax"),
                          has.at("single_elements")};
  run.checks() = checks_of_callable(operation, callable, options_of(contract), run.lender());
  for (verify::Check& check : run.checks()) check.unavailable = unavailable;
}

void add_judge(Run& run, const std::string& operation, const Options& contract, const std::vector<HostArray>& scalars,
               const std::map<std::string, HostArray>& tensors) {
  cli::OperationOptions given = options_of(contract);
  for (const auto& [keyword, array] : tensors) given.set(option_for(keyword), copy_of(array));
  std::vector<verify::Tensor> arrays;
  arrays.reserve(scalars.size());
  for (const HostArray& array : scalars) arrays.push_back(copy_of(array).tensor);
  run.checks() = {check_of_arrays(operation, given, std::move(arrays))};
}

void bind_run(nb::module_& module) {
  nb::class_<Run>(module, "Run")
      .def(
          "__init__",
          [](Run* run, const std::string& device, const std::string& level, const std::string& seed,
             const std::optional<std::string>& threads, const std::optional<Path>& waivers) {
            new (run) Run({.device = device, .level = level, .threads = threads, .seed = seed, .waivers = waivers});
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none())
      .def_prop_ro("is_ready", &Run::is_ready)
      .def_prop_ro("stream", [](const Run& run) { return reinterpret_cast<std::uintptr_t>(run.stream()); })
      .def_prop_ro("ids",
                   [](Run& run) {
                     nb::list ids;
                     for (const verify::Check& check : run.checks()) ids.append(check.id);
                     return ids;
                   })
      .def("add_sweep", add_sweep)
      .def("add_judge", add_judge)
      .def("drop",
           [](Run& run, const std::string& id) {
             std::erase_if(run.checks(), [&](const verify::Check& check) { return check.id == id; });
           })
      .def("perform", perform, nb::arg().none(), nb::arg(), nb::arg());
}

std::optional<std::vector<std::string>> signature_of(const std::string& name) {
  const verify::Operation* operation = scalar_named(name);
  if (operation == nullptr) return std::nullopt;
  const verify::Signature& signature = operation->signature;
  std::vector<std::string> types;
  for (std::size_t k = 0; k <= signature.arity; ++k) {
    types.push_back(cli::numpy_name(k == signature.arity ? signature.result : signature.operands.at(k)));
  }
  return types;
}

std::string render(const std::string& json, const std::string& format) {
  const verify::Report report = verify::from_json(json);
  if (format == "junit") return to_junit(report, exit_status(report), "");
  if (format == "html") return to_html(report, exit_status(report), "");
  return format == "text" ? summary(report, exit_status(report)) : json;
}

std::string load(const Path& path) { return to_json(cli::read_report(path)); }

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](PyObject* kind, const std::string& message) {
    PyErr_SetString(kind, verify::as_utf8(message).c_str());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const cli::UsageError& error) {
    raise(PyExc_ValueError, with_keywords(error.what()));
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
  module.def("operations", python::operation_names);
  module.def("signature_of", python::signature_of);
  module.def("render", python::render);
  module.def("load", python::load);
  module.def("succeeded",
             [](const std::string& json) { return exit_status(verify::from_json(json)) == verify::ExitStatus::ok; });
  module.def("write", [](const python::Path& path, const std::string& text) { verify::OutputFile(path).write(text); });
}
