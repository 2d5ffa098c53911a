#pragma once

#include <nanobind/nanobind.h>

#include "tools/python/binding/run.hpp"

namespace halfcheck::python {

/// Adds the class Formula, and the methods of a run that take one.
void bind_formulas(nanobind::module_& module, nanobind::class_<Run>& run);

}  // namespace halfcheck::python
