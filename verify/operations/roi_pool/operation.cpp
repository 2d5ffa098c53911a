// `halfcheck judge roi_pool`: from options and files to a check.
#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "tools/cli/commands.hpp"
#include "verify/scalar/check/options.hpp"
#include "verify/numbers/text.hpp"
#include "verify/operations/roi_pool/dumps.hpp"

namespace halfcheck::cli {
namespace {

using verify::F16;
using verify::F32;
using verify::F64;
using verify::roi_pool::Dumps;

constexpr std::string_view pooled_axes = "(rois, channels, pooled height, pooled width)";

int extent(const TensorFile& file, std::size_t axis, std::size_t most = INT32_MAX) {
  if (file.shape[axis] > most) file.refuse(fmt::format("its axis {} is longer than {}", axis, most));
  return static_cast<int>(file.shape[axis]);
}

void require_cells(const TensorFile& argmax, std::size_t cells) {
  const verify::Type type = argmax.tensor.type();
  for (std::size_t i = 0; i < argmax.tensor.size(); ++i) {
    const std::uint64_t bits = argmax.tensor.bits(i);
    if (bits < cells || bits == type.mask()) continue;
    argmax.refuse(fmt::format("its element {} is {}, which is neither -1 nor a cell of a plane of {}", i,
                              verify::value_text(type, bits), cells));
  }
}

/// The output, its argmax and its gradient. The first that is given sets the number of bins.
void read_pooled(const OperationOptions& given, verify::Type type, Dumps& dumps) {
  RoiPoolShape& shape = dumps.problem.shape;
  std::vector<std::size_t> pooled;
  for (const auto& [option, tensor] :
       {std::pair{"--output", &dumps.output}, {"--grad-output", &dumps.grad_output}, {"--argmax", &dumps.argmax}}) {
    if (!given.has(option)) continue;
    TensorFile file = given.tensor(option);
    if (tensor == &dumps.argmax) {
      file.require_type({verify::I32::type, verify::I64::type});
    } else {
      file.require_type({type});
    }
    file.require_rank(4, 4, pooled_axes);
    if (pooled.empty()) {
      shape.pooled_height = extent(file, 2, 1 << 20);
      shape.pooled_width = extent(file, 3, 1 << 20);
      pooled = {static_cast<std::size_t>(shape.rois), static_cast<std::size_t>(shape.channels), file.shape[2],
                file.shape[3]};
    }
    file.require_shape(pooled, pooled_axes);
    if (file.tensor.size() == 0) file.refuse("it has no elements, so there is nothing to judge");
    if (file.tensor.size() > INT32_MAX) file.refuse("it has 2^31 elements or more; judge it in parts");
    if (tensor == &dumps.argmax && !dumps.output) require_cells(file, dumps.problem.cells());
    *tensor = std::move(file.tensor);
  }
}

}  // namespace

verify::Check judge_roi_pool(const OperationOptions& given) {
  const bool backward = given.has("--grad-output") || given.has("--grad-input");
  // A missing option is named before any file is read.
  for (const char* option : {"--input", "--rois", backward ? "--grad-output" : "--output"}) given.text(option);
  if (backward) given.text("--grad-input");
  Dumps dumps{.problem = {.scales = {given.number("--spatial-scale")}}};

  TensorFile input = given.tensor("--input");
  input.require_type({F16::type, F32::type, F64::type});
  input.require_rank(4, 4, "(images, channels, height, width)");
  if (input.tensor.size() == 0) input.refuse("it has no elements, so there is nothing to judge");
  if (input.tensor.size() > INT32_MAX) input.refuse("it has 2^31 elements or more; judge it in parts");
  dumps.model = {roi_pool_contract(input.tensor.type(), given),
                 given.choice("--invalid-boxes", {"unjudged", "empty"}) == 1};

  TensorFile rois = given.tensor("--rois");
  rois.require_type({F16::type, F32::type, F64::type});
  rois.require_rank(2, 2, "(rois, 5)");
  rois.require_shape({rois.shape[0], 5}, "one (image, x1, y1, x2, y2) to a row");
  dumps.problem.shape = {extent(input, 0), extent(input, 1), extent(input, 2), extent(input, 3), extent(rois, 0)};

  read_pooled(given, input.tensor.type(), dumps);
  if (backward) {
    TensorFile gradient = given.tensor("--grad-input");
    gradient.require_type({input.tensor.type()});
    gradient.require_shape(input.shape, "that of --input");
    dumps.grad_input = std::move(gradient.tensor);
  }
  dumps.problem.input = std::move(input.tensor);
  dumps.problem.boxes = std::move(rois.tensor);
  const RoiPoolShape& shape = dumps.problem.shape;
  const std::string parameters =
      fmt::format("{:a} {} {}", given.number("--spatial-scale"), shape.pooled_height, shape.pooled_width);
  // Without the output, the argmax is not judged but taken on trust.
  const std::string inputs =
      given.hash_of({"--input", "--rois", "--grad-output", dumps.output ? "" : "--argmax"}, parameters);
  verify::Check check = check_of(std::move(dumps));
  check.inputs = inputs;
  return check;
}

}  // namespace halfcheck::cli
