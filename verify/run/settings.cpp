#include "verify/run/settings.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/system/names.hpp"
#include "verify/system/files.hpp"

namespace halfcheck::cli {
namespace {

constexpr auto options = std::to_array<OperationOption>({
    {"--vectors", "FILE", "scalars", "Hex lines: operands, result, optional flags. - is standard input"},
    {"--rounding", "MODE", "scalars", "nearest-even (default), nearest-away, toward-zero, up or down", ""},
    {"--max-ulp", "X", "scalars", "The error allowed, from the unrounded value. Default: correct rounding", ""},
    {"--subnormals", "keep|flush", "scalars", "flush makes subnormal operands and results zero. Default: keep", ""},
    {"--min-max", "ieee|first", "scalars", "first treats ties and NaN as std::min and std::max do. Default: ieee", ""},
    {"--out-of-range", "open|saturate", "scalars", "saturate judges an integer from NaN or a large number too",
     "sweep"},
    {"--host-mode", "note|fixed", "scalars", "fixed fails a subject that follows the host's floating-point mode",
     "sweep"},

    {"--input", "FILE", "tensors", "What the forward pass was given"},
    {"--output", "FILE", "tensors", "What it returned"},
    {"--grad-output", "FILE", "tensors", "What the backward pass was given"},
    {"--grad-input", "FILE", "tensors", "What it returned for the input"},

    {"--rois", "FILE", "roi_pool", "The boxes, one (image, x1, y1, x2, y2) to a row"},
    {"--spatial-scale", "S", "roi_pool", "What box coordinates are multiplied by"},
    {"--argmax", "FILE", "roi_pool", "The winning cells, as row * width + column, or -1"},
    {"--geometry", "exact|float32|half", "roi_pool", "The arithmetic of the bin edges. Default: exact", ""},
    {"--nan", "ignore|propagate", "roi_pool", "Whether NaN wins a window. Default: ignore", ""},
    {"--no-winner", "minus-inf|lowest", "roi_pool", "What the maximum starts from. Default: minus-inf", ""},
    {"--invalid-boxes", "unjudged|empty", "roi_pool", "empty: such a box must give 0 and argmax -1. Default: unjudged"},
    {"--preset", "torchvision", "roi_pool", "That library's contract for the input's type; other options amend it", ""},

    {"--scale", "FILE", "instance_norm", "One factor for each channel"},
    {"--bias", "FILE", "instance_norm", "One offset for each channel"},
    {"--epsilon", "E", "instance_norm", "What is added to the variance"},
    {"--accuracy", "float32|tight", "instance_norm", "tight makes no allowance for a large mean. Default: float32", ""},
    {"--sum-depth", "N", "instance_norm", "The most additions that one term passes through. Default: a tree's", ""},
    {"--leaky-relu", "ALPHA", "instance_norm", "The slope of a leaky ReLU on the output. Default: none"},
    {"--layout", "channels-first|channels-last", "instance_norm", "Default: channels-first", ""},
    {"--grad-scale", "FILE", "instance_norm", "What the backward pass returned for the scale"},
    {"--grad-bias", "FILE", "instance_norm", "What it returned for the bias"},
});

}  // namespace

std::span<const OperationOption> operation_option_list() { return options; }

std::string numpy_name(verify::Type type) {
  if (type.kind == verify::Type::Kind::boolean) return "bool";
  if (type.is_floating()) return fmt::format("{}float{}", type == verify::BF16::type ? "b" : "", type.bits);
  return fmt::format("{}int{}", type.is_signed_integer() ? "" : "u", type.bits);
}

void TensorFile::refuse(std::string_view cause) const { throw UsageError(fmt::format("{}: {}", label, cause)); }

void TensorFile::require_type(std::initializer_list<verify::Type> types) const {
  if (std::ranges::count(types, tensor.type()) != 0) return;
  std::vector<std::string> names;
  for (const verify::Type type : types) names.push_back(numpy_name(type));
  refuse(fmt::format("its type is {}, and must be {}", numpy_name(tensor.type()), fmt::join(names, " or ")));
}

void TensorFile::require_rank(std::size_t least, std::size_t most, std::string_view meaning) const {
  if (shape.size() >= least && shape.size() <= most) return;
  refuse(fmt::format("its shape is {}, and must be {}", verify::shape_text(shape), meaning));
}

void TensorFile::require_shape(const std::vector<std::size_t>& wanted, std::string_view meaning) const {
  if (shape == wanted) return;
  refuse(fmt::format("its shape is {}, and must be {}: {}", verify::shape_text(shape), verify::shape_text(wanted),
                     meaning));
}

const std::string& OperationOptions::text(std::string_view name) const {
  const auto found = given_.find(name);
  if (found == given_.end()) throw UsageError(fmt::format("{} is needed; see halfcheck judge --help", name));
  return found->second;
}

double OperationOptions::number(std::string_view name) const {
  const std::string& word = text(name);
  char* end = nullptr;
  const double value = std::strtod(word.c_str(), &end);
  // Elsewhere 0x2c00 stands for bits, so here it must not quietly mean 11264.
  const bool is_bits = word.find_first_of("xX") != std::string::npos && word.find_first_of("pP") == std::string::npos;
  if (word.empty() || end != word.data() + word.size() || is_bits || !std::isfinite(value)) {
    throw UsageError(fmt::format("{} takes a finite number, such as 0.0625 or 1e-5, not '{}'", name, word));
  }
  return value;
}

std::size_t OperationOptions::choice(std::string_view name, const std::vector<std::string>& words) const {
  if (!has(name)) return 0;
  const auto found = std::ranges::find(words, text(name));
  if (found == words.end()) throw unknown(fmt::format("value of {}", name), text(name), words);
  return static_cast<std::size_t>(found - words.begin());
}

TensorFile OperationOptions::tensor(std::string_view name) const {
  const std::string& path = text(name);
  const auto found = arrays_.find(name);
  try {
    TensorFile file = found != arrays_.end() ? TensorFile{found->second, std::string(name)}
                                             : TensorFile{verify::read_npy(path), fmt::format("{} {}", name, path)};
    const std::uint64_t head = hashed(0, numpy_name(file.tensor.type()) + verify::shape_text(file.shape));
    hashes_[std::string(name)] =
        hash_text(hashed(head, {reinterpret_cast<const char*>(file.tensor.data()), file.tensor.size_in_bytes()}));
    return file;
  } catch (const verify::NpyError& error) {
    throw UsageError(fmt::format("{} {}", name, error.what()));
  }
}

std::string OperationOptions::hash_of(const std::vector<std::string>& names, const std::string& parameters) const {
  std::uint64_t hash = hashed(0, parameters);
  for (const std::string& name : names) {
    if (hashes_.contains(name)) hash = hashed(hash, name + hashes_.at(name));
  }
  return hash_text(hash);
}

std::vector<std::string> OperationOptions::files() const {
  std::vector<std::string> paths;
  for (const OperationOption& option : options) {
    if (option.placeholder == "FILE" && has(option.name)) paths.push_back(text(option.name));
  }
  return paths;
}

void OperationOptions::require_only_those_of(std::string_view kind, std::string_view operation) const {
  for (const OperationOption& option : options) {
    if (has(option.name) && option.subject != kind && option.subject != operation) {
      throw UsageError(fmt::format("{} is an option of {}, not of {}", option.name, option.subject, operation));
    }
  }
}

}  // namespace halfcheck::cli
