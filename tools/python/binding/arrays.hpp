#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <string>
#include <utility>
#include <vector>

#include "tools/python/binding/run.hpp"

// Between the engine's tensors and Python's arrays.
namespace halfcheck::python {

namespace nb = nanobind;

/// The bits of an array, and the name of its type.
using GivenArray = std::pair<nb::ndarray<nb::ro, nb::c_contig>, std::string>;
using Returned = std::vector<nb::ndarray<nb::ro, nb::c_contig>>;

/// From NumPy's name. Throws UsageError.
verify::Type type_named(const std::string& name);

/// The unsigned type that carries the bits of a type which NumPy lacks. Any other carries itself.
verify::Type carrier_of(verify::Type type);

/// A copy of an array on the host; or one on a GPU, where it lies.
verify::Tensor tensor_of(const GivenArray& given);

/// The tensor itself, as an object with `__dlpack__`.
nb::object to_dlpack(const verify::TensorRef& tensor, verify::Type as, const Run& run);

/// The package has already said what is wrong with a result, in the user's terms. This guards the engine's memory.
void take_results(const Returned& returned, const Run& run, verify::TensorCall& call);

}  // namespace halfcheck::python
