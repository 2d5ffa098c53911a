#include "verify/operations/settings.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/files/npy/npy.hpp"
#include "verify/numbers/text.hpp"
#include "verify/report/hash.hpp"
#include "verify/system/names.hpp"
#include "verify/tensor/device_tensor.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify {

namespace {

/// NaN if it is none.
double number_in(const std::string& word) {
  char* end = nullptr;
  const double value = std::strtod(word.c_str(), &end);
  // Elsewhere 0x2c00 stands for bits, so here it must not quietly mean 11264.
  const bool is_bits = word.find_first_of("xX") != std::string::npos && word.find_first_of("pP") == std::string::npos;
  return word.empty() || end != word.data() + word.size() || is_bits ? NAN : value;
}

}  // namespace

std::string hash_of(const Tensor& tensor) {
  const std::uint64_t head = hashed(0, numpy_name(tensor.type()) + shape_text(tensor.shape()));
  if (tensor.on_device() != nullptr) return hash_text(head + digest_on_device(tensor, 0));
  return hash_text(hashed(head, {reinterpret_cast<const char*>(tensor.data()), tensor.size_in_bytes()}));
}

void GivenTensor::refuse(std::string_view cause) const { throw UsageError(fmt::format("{}: {}", label, cause)); }

void GivenTensor::require_type(const std::vector<Type>& types) const {
  if (std::ranges::count(types, tensor.type()) != 0) return;
  std::vector<std::string> names;
  names.reserve(types.size());
  for (const Type type : types) names.push_back(numpy_name(type));
  refuse(fmt::format("its type is {}, and must be {}", numpy_name(tensor.type()), fmt::join(names, " or ")));
}

void GivenTensor::require_elements() const {
  if (tensor.size() == 0) refuse("it has no elements, so there is nothing to judge");
}

void GivenTensor::require_rank(std::size_t least, std::size_t most, const std::vector<std::string_view>& axes) const {
  if (tensor.shape().size() >= least && tensor.shape().size() <= most) return;
  refuse(fmt::format("its shape is {}, and must be ({})", shape_text(tensor.shape()), fmt::join(axes, ", ")));
}

void GivenTensor::require_shape(const Extents& wanted, std::string_view meaning) const {
  if (tensor.shape() == wanted) return;
  refuse(fmt::format("its shape is {}, and must be {}: {}", shape_text(tensor.shape()), shape_text(wanted), meaning));
}

const std::string& Settings::text(std::string_view name) const {
  const auto found = given_.find(name);
  if (found != given_.end()) return found->second;
  throw UsageError(spell(name) + (syntax_ == Syntax::flags ? " is needed; see halfcheck judge --help" : " is needed"));
}

double Settings::number(std::string_view name) const {
  const double value = number_in(text(name));
  if (std::isfinite(value)) return value;
  throw UsageError(fmt::format("{} takes a finite number, such as 0.0625 or 1e-5, not '{}'", spell(name), text(name)));
}

std::array<double, 2> Settings::pair(std::string_view name) const {
  const std::string& words = text(name);
  const std::size_t space = std::min(words.find(' '), words.size());
  const std::array values{number_in(words.substr(0, space)), number_in(words.substr(space))};
  if (!std::isnan(values[0]) && !std::isnan(values[1])) return values;
  throw UsageError(fmt::format("{} takes two numbers, such as -8 and 8, not '{}'", spell(name), words));
}

std::size_t Settings::choice(std::string_view name, const std::vector<std::string>& words) const {
  if (!has(name)) return 0;
  const auto found = std::ranges::find(words, text(name));
  if (found == words.end()) throw unknown(fmt::format("value of {}", spell(name)), text(name), words);
  return static_cast<std::size_t>(found - words.begin());
}

void Settings::take_stated_type(GivenTensor& given, std::string_view stated_by) const {
  Tensor& tensor = given.tensor;
  const bool is_raw = tensor.type() == U16::type || tensor.type() == I16::type;
  const bool is_stated = has(stated_by);
  const std::string_view option = is_stated ? stated_by : "dtype";
  if (!has(option)) {
    if (is_raw)
      given.refuse(fmt::format("it holds raw 16-bit patterns; say what they are, as with {}",
                               verify::spell(syntax_, "dtype", "bfloat16")));
    return;
  }
  const Type type = std::array{F16::type, BF16::type, F32::type, F64::type}.at(
      choice(option, {"float16", "bfloat16", "float32", "float64"}));
  if (tensor.type() != type && (is_raw || is_stated || stated_by == "output_dtype"))
    tensor = on_host(std::move(tensor));
  if (is_raw && type.bits == 16) {
    Tensor typed(TensorSpec(type, tensor.shape()));
    std::copy_n(tensor.data(), tensor.size_in_bytes(), typed.data());
    tensor = std::move(typed);
  }
  // Unless it is stated, an output is taken to have the input's type if it can, and a weight that of its file.
  if (tensor.type() == type || (!is_stated && stated_by != "output_dtype")) return;
  if (tensor.type().is_floating() && tensor.type().bits > type.bits && fits(tensor, type)) {
    tensor = converted(std::move(tensor), type);
  } else if (is_stated) {
    given.refuse(fmt::format("it holds {}, and not the {} that {} states", numpy_name(tensor.type()), numpy_name(type),
                             spell(option)));
  }
}

GivenTensor Settings::tensor(std::string_view name, const std::vector<Type>& types, std::string_view stated_by) const {
  const std::string& path = text(name);
  const auto found = tensors_.find(name);
  try {
    GivenTensor given = found != tensors_.end()
                            ? GivenTensor{found->second, spell(name)}
                            : GivenTensor{read_tensor(path), fmt::format("{} {}", spell(name), path)};
    if (types.front().is_floating()) take_stated_type(given, stated_by);
    given.require_type(types);
    hashes_[verify::spell(Syntax::flags, name)] = verify::hash_of(given.tensor);
    return given;
  } catch (const NpyError& error) {
    throw UsageError(fmt::format("{} {}", spell(name), error.what()));
  }
}

std::string Settings::hash_of(const std::vector<std::string>& names, const std::string& parameters) const {
  std::uint64_t hash = hashed(0, parameters);
  for (const std::string& name : names) {
    const auto found = hashes_.find(verify::spell(Syntax::flags, name));
    if (found != hashes_.end()) hash = hashed(hash, found->first + found->second);
  }
  return hash_text(hash);
}

}  // namespace halfcheck::verify
