#pragma once

#include <nanobind/nanobind.h>

namespace halfcheck::python {

/// Rendering, gates and files. A report passes as its JSON.
void bind_reports(nanobind::module_& module);

}  // namespace halfcheck::python
