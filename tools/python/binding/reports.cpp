#include "tools/python/binding/reports.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "tools/python/binding/run.hpp"
#include "verify/files/saved_case.hpp"
#include "verify/report/gates/join.hpp"
#include "verify/report/render/markup.hpp"
#include "verify/report/render/outcome.hpp"
#include "verify/system/output_file.hpp"

namespace halfcheck::python {
namespace {

namespace nb = nanobind;
using verify::from_json;
using verify::Report;
using Path = std::filesystem::path;
using Baseline = std::optional<std::string>;

std::optional<verify::Difference> difference_of(const Report& report, const Baseline& baseline) {
  return baseline ? std::optional(diff(from_json(*baseline), report)) : std::nullopt;
}

std::string render(const std::string& json, const Baseline& baseline, const std::string& format) {
  if (format == "json") return json;
  const Report report = from_json(json);
  const verify::Outcome outcome = outcome_of(report, exit_status(report), difference_of(report, baseline));
  if (format == "junit") return to_junit(report, outcome.status, outcome.changes);
  return format == "html" ? to_html(report, outcome.status, outcome.changes) : outcome.text;
}

std::optional<std::string> changes(const std::string& json, const std::string& baseline) {
  const verify::Difference difference = diff(from_json(baseline), from_json(json));
  return difference.status() == verify::ExitStatus::ok ? std::nullopt : std::optional(difference.text);
}

std::optional<std::pair<std::size_t, Options>> failing_case(const std::string& json) {
  const Report report = from_json(json);
  const verify::Result* result = with_failing_case(report);
  if (result == nullptr) return std::nullopt;
  return std::pair(result - report.results.data(), judge_options(*result->failing_case));
}

std::string join(const std::vector<std::string>& reports) {
  std::vector<verify::NamedReport> runs;
  runs.reserve(reports.size());
  for (const std::string& json : reports) runs.push_back({"a report", from_json(json)});
  return to_json(verify::join(std::move(runs)));
}

}  // namespace

void bind_reports(nb::module_& module) {
  module.def("render", render, nb::arg(), nb::arg().none(), nb::arg());
  module.def("changes", changes);
  module.def("join", join);
  module.def("part_for", [](const std::string& json, const std::string& baseline) {
    return to_json(part_for(from_json(json), from_json(baseline)));
  });
  nb::class_<verify::Gate>(module, "Waivers")
      .def("__init__", [](verify::Gate* gate, const Path& path) { new (gate) verify::Gate({.waivers = path}); })
      .def("apply", [](const verify::Gate& gate, const std::string& json) {
        Report report = from_json(json);
        gate.apply(report);
        return to_json(report);
      });
  module.def("load", [](const Path& path) { return to_json(verify::read_report(path)); });
  module.def("failing_case", failing_case);
  module.def("save_failing_case",
             [](const std::string& json, const Path& folder) { return save_failing_case(from_json(json), folder); });
  module.def("succeeded",
             [](const std::string& json) { return exit_status(from_json(json)) == verify::ExitStatus::ok; });
  module.def("require_writable", [](const Path& path) { static_cast<void>(verify::OutputFile(path)); });
  module.def("write", [](const Path& path, const std::string& text) { verify::OutputFile(path).write(text); });
}

}  // namespace halfcheck::python
