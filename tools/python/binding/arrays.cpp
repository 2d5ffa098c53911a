#include "tools/python/binding/arrays.hpp"

#include <cstring>
#include <memory>

#include "verify/numbers/text.hpp"
#include "verify/tensor/device_tensor.hpp"

namespace halfcheck::python {
namespace {

using verify::Type;

nb::dlpack::dtype dlpack_type(Type type) {
  using enum nb::dlpack::dtype_code;
  auto code = static_cast<std::uint8_t>(type.is_signed_integer() ? Int : UInt);
  if (type.kind == Type::Kind::boolean) code = static_cast<std::uint8_t>(Bool);
  return {type.is_floating() ? verify::row_of(type.format).dlpack_code : code,
          static_cast<std::uint8_t>(8 * type.bytes()), 1};
}

int dlpack_device(const Run& run) {
  return run.target() == Target::cuda ? nb::device::cuda::value : nb::device::cpu::value;
}

}  // namespace

Type type_named(const std::string& name) {
  for (const Type type : verify::all_types()) {
    if (numpy_name(type) == name) return type;
  }
  throw verify::UsageError("halfcheck has no type " + name);
}

Type carrier_of(Type type) {
  const bool is_native = !type.is_floating() || verify::row_of(type.format).is_native_to_numpy;
  return is_native ? type : Type{Type::Kind::unsigned_integer, static_cast<int>(8 * type.bytes())};
}

verify::Tensor tensor_of(const GivenArray& given) {
  const auto& [array, type_name] = given;
  const verify::TensorSpec spec(type_named(type_name),
                                verify::Extents(array.shape_ptr(), array.shape_ptr() + array.ndim()));
  if (array.nbytes() != spec.size_in_bytes()) throw nb::value_error("an array's bits do not fit its type");
  if (array.device_type() == nb::device::cuda::value || array.device_type() == nb::device::cuda_managed::value)
    return device_tensor(spec, array.data(), array.device_id(), std::make_shared<GivenArray>(given));
  verify::Tensor copy(spec);
  if (array.size() != 0) std::memcpy(copy.data(), array.data(), array.nbytes());
  return copy;
}

nb::object to_dlpack(const verify::TensorRef& tensor, Type as, const Run& run) {
  using Owner = std::shared_ptr<void>;
  const nb::capsule owner(std::make_unique<Owner>(tensor.owner).release(), [](void* held) noexcept {
    const std::unique_ptr<Owner> released(static_cast<Owner*>(held));
  });
  const verify::TensorSpec& spec = tensor.spec;
  const std::vector<std::int64_t> strides(spec.strides.begin(), spec.strides.end());
  return nb::cast(nb::ndarray<nb::array_api>(tensor.as(), spec.shape.size(), spec.shape.data(), owner, strides.data(),
                                             dlpack_type(as), dlpack_device(run), run.ordinal()));
}

void take_results(const Returned& returned, const Run& run, verify::TensorCall& call) {
  for (std::size_t k = 0; k < call.results.size(); ++k) {
    const auto& array = returned.at(k);
    const bool is_there = array.device_type() == dlpack_device(run) && array.device_id() == run.ordinal();
    // Pinned and managed memory have device types of their own.
    const int shared = run.target() == Target::cpu ? nb::device::cuda_host::value : nb::device::cuda_managed::value;
    if (!(is_there || array.device_type() == shared) || array.nbytes() != call.results[k].spec.size_in_bytes()) {
      throw nb::value_error("through DLPack, a result has another size or device than its framework says");
    }
    call.results[k].data = array.data();
  }
}

}  // namespace halfcheck::python
