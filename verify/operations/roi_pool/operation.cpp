// ROI pool as an entry of the registry: its declaration, and the way from its options to checks.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/numbers/text.hpp"
#include "verify/operations/roi_pool/checks.hpp"
#include "verify/operations/roi_pool/dumps.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

Model model_of(Type type, const Settings& settings) {
  return {contract_of(type, settings), settings.choice("invalid_boxes", {"unjudged", "empty"}) == 1};
}

GivenTensor read(const Settings& settings, std::string_view option, const TensorRole& role,
                 const std::vector<Type>& types, std::string_view stated_by = "dtype") {
  GivenTensor given = settings.tensor(option, types, stated_by);
  given.require_rank(role.axes.size(), role.axes.size(), role.axes);
  return given;
}

void require_judgeable(const GivenTensor& given) {
  given.require_elements();
  if (given.tensor.size() > INT32_MAX) given.refuse("it has 2^31 elements or more; judge it in parts");
}

int extent(const GivenTensor& given, std::size_t axis, std::size_t most = INT32_MAX) {
  if (given.tensor.shape()[axis] > most) given.refuse(fmt::format("its axis {} is longer than {}", axis, most));
  return static_cast<int>(given.tensor.shape()[axis]);
}

void require_cells(const GivenTensor& argmax, std::size_t cells) {
  const Type type = argmax.tensor.type();
  for (std::size_t i = 0; i < argmax.tensor.size(); ++i) {
    const std::uint64_t bits = argmax.tensor.bits(i);
    if (bits < cells || bits == type.mask()) continue;
    argmax.refuse(fmt::format("its element {} is {}, which is neither -1 nor a cell of a plane of {}", i,
                              value_text(type, bits), cells));
  }
}

/// The output, its argmax and its gradient. The first that is given sets the number of bins.
void read_pooled(const Settings& settings, Type type, Dumps& dumps) {
  const TensorRole& role = operation().results.front();
  RoiPoolShape& shape = dumps.problem.shape;
  bool is_first = true;
  for (const auto& [option, tensor] :
       {std::pair{"output", &dumps.output}, {"grad_output", &dumps.grad_output}, {"argmax", &dumps.argmax}}) {
    if (!settings.has(option)) continue;
    // An output of another type is more often a mistake in saving it than the kernel's, so it must be stated.
    const std::vector<Type> types = settings.has("output_dtype") ? operation().types : std::vector{type};
    GivenTensor given = read(settings, option, role,
                             tensor == &dumps.argmax ? std::vector{I32::type, I64::type} : types, "output_dtype");
    if (std::exchange(is_first, false)) {
      shape.pooled_height = extent(given, 2, 1 << 20);
      shape.pooled_width = extent(given, 3, 1 << 20);
    }
    given.require_shape(output_shape(shape), fmt::format("({})", fmt::join(role.axes, ", ")));
    require_judgeable(given);
    if (tensor == &dumps.argmax && !dumps.output) require_cells(given, dumps.problem.cells());
    if (tensor == &dumps.grad_output && !fits(given.tensor, type))
      given.refuse("it has values that the input's type cannot hold, and such gradients are not judged");
    *tensor = tensor == &dumps.grad_output ? converted(std::move(given.tensor), type) : std::move(given.tensor);
  }
}

Check judge_given(const Settings& settings) {
  const bool backward = settings.has("grad_output") || settings.has("grad_input");
  // A missing option is named before any file is read.
  for (const char* option : {"input", "rois", backward ? "grad_output" : "output"}) settings.text(option);
  if (backward) settings.text("grad_input");
  Dumps dumps{.problem = {.scales = {settings.number("spatial_scale")}}};

  GivenTensor input = read(settings, "input", operation().arguments[0], operation().types);
  require_judgeable(input);
  const Type type = input.tensor.type();
  dumps.model = model_of(type, settings);
  GivenTensor rois = read(settings, "rois", operation().arguments[1], operation().types, "weights_dtype");
  rois.require_shape({rois.tensor.shape()[0], 5}, "one (image, x1, y1, x2, y2) to a row");
  RoiPoolShape& shape = dumps.problem.shape;
  shape = {extent(input, 0), extent(input, 1), extent(input, 2), extent(input, 3), extent(rois, 0)};
  read_pooled(settings, type, dumps);
  if (backward) {
    GivenTensor gradient = settings.tensor("grad_input", {type});
    gradient.require_shape(input.tensor.shape(), "that of " + settings.spell("input"));
    dumps.grad_input = std::move(gradient.tensor);
  }
  dumps.problem.input = std::move(input.tensor);
  dumps.problem.boxes = std::move(rois.tensor);

  const std::string parameters =
      fmt::format("{:a} {} {}", dumps.problem.scales[0], shape.pooled_height, shape.pooled_width);
  // Without the output, the argmax is not judged but taken on trust.
  const std::string inputs =
      settings.hash_of({"input", "rois", "grad_output", dumps.output ? "" : "argmax"}, parameters);
  Check check = check_of(std::move(dumps));
  check.inputs = inputs;
  return check;
}

/// What both passes take. A launch may be cut into calls, each with some of the boxes.
template <class Call>
TensorCall declared_call(const Call& call) {
  TensorRef boxes = call.whole->arguments[1];
  boxes.spec.shape[0] = call.shape.rois;
  boxes.data = call.boxes;
  return {.arguments = {call.whole->arguments[0], boxes},
          .parameters = {std::pair{call.shape.pooled_height, call.shape.pooled_width}, call.scale},
          .may_refuse = call.whole->may_refuse,
          .fill = call.whole->fill,
          .is_for_other = call.whole->is_for_other};
}

std::vector<Check> sweep_kernel(const TensorSubject& subject, const Settings& settings) {
  const Type type = subject.type;
  const Type output = subject.output.value_or(type);
  Kernel kernel{.target = subject.target,
                .type = type,
                .box_type = box_type_for(subject.weights),
                .output_type = output,
                .views = subject.views,
                .model = model_of(type, settings),
                .has_argmax = subject.results > 1,
                .backward_repeats_forward = true,
                .scales_at_once = subject.takes_series ? 128U : 1U};
  if (kernel.box_type->bits < box_type_for(type).bits)
    throw UsageError("the boxes must be no narrower than the tensors, and floats beside bfloat16");
  if (subject.has_backward && output != type && output.bits <= type.bits)
    throw UsageError("a backward pass is checked only if the output's type holds every value of the input's");
  kernel.forward = [output, launch = subject.kernel](const ForwardCall& forward) {
    TensorCall call = declared_call(forward);
    for (const double scale : forward.next_scales) {
      TensorRef boxes = call.arguments.back();
      boxes.data = boxes.as<std::byte>() + boxes.spec.size_in_bytes();
      call.arguments.insert(call.arguments.end(), {call.arguments.front(), boxes});
      call.parameters.insert(call.parameters.end(), {call.parameters.front(), scale});
      ++call.series;
    }
    Extents pooled = output_shape(forward.shape);
    pooled.front() *= call.series;
    call.results = {{{output, pooled}, forward.output}};
    if (forward.argmax != nullptr) call.results.push_back({{I32::type, pooled}, forward.argmax});
    launch(call);
  };
  if (subject.has_backward) {
    kernel.backward = [launch = subject.kernel](const BackwardCall& backward) {
      TensorCall call = declared_call(backward);
      call.is_backward = true;
      call.arguments.push_back(backward.whole->arguments[2]);
      call.saved = {backward.whole->arguments[3]};
      call.results = backward.whole->results;
      launch(call);
    };
  }
  return checks_of(kernel, subject.name, settings);
}

}  // namespace

RoiPoolContract contract_of(Type type, const Settings& settings) {
  RoiPoolContract contract;
  if (settings.has("preset")) {
    settings.choice("preset", {"torchvision"});
    if (type != F16::type && type != F32::type)
      throw UsageError(settings.spell("preset") + " torchvision is for float16 and float32");
    contract = type == F16::type ? torchvision_roi_pool<HalfBits> : torchvision_roi_pool<float>;
  }
  // The words are in the order of the enumerators.
  const auto amend = [&]<class Rule>(Rule& rule, std::string_view option, const std::vector<std::string>& words) {
    if (settings.has(option)) rule = static_cast<Rule>(settings.choice(option, words));
  };
  const std::vector<std::string> geometries{"exact", "float32", "half", "float64"};
  amend(contract.geometry, "geometry", geometries);
  RoiGeometry edges = contract.geometry;
  amend(contract.geometry, "corners", geometries);
  amend(edges, "edges", geometries);
  if (edges != contract.geometry) contract.edges = edges;
  amend(contract.any_tied_zero, "tied_zeros", {"first", "any"});
  amend(contract.nan, "nan", {"ignore", "propagate"});
  amend(contract.no_winner, "no_winner", {"minus-inf", "lowest"});
  return contract;
}

const TensorOperation& operation() {
  static const std::vector<std::string_view> pooled{"rois", "channels", "pooled height", "pooled width"};
  static const TensorOperation declared{
      .name = "roi_pool",
      .family = "ROI pool",
      .contract_source = "docs/roi-pool.md",
      .types = {F16::type, BF16::type, F32::type, F64::type},
      .arguments = {{"input", {"images", "channels", "height", "width"}, true},
                    {.name = "rois", .axes = {"rois", "5"}, .is_index = true}},
      .parameters = {std::pair{1, 1}, 1.0},
      .parameter_names = {"pooled", "spatial_scale"},
      .results = {{"output", pooled}, {"argmax", pooled}},
      // Boxes in half name an image and a corner exactly up to 2,048.
      .axes = {{"images", 2, 64, {8, 12}, false},
               {"channels", 3, 2048, {32, 96, 192, 320, 768}},
               {"height", 9, 1024, {14, 38, 50, 200}, false},
               {"width", 11, 1024, {14, 38, 50, 336}, false},
               {"rois", 4, 2048, {100, 300, 1000}},
               {"pooled height", 2, 32, {7, 14, 28}, false},
               {"pooled width", 3, 32, {7, 14, 28}, false}},
      .real_shapes = {{2, 512, 64, 64, 8, 7, 7},
                      {2, 256, 14, 14, 336, 7, 7},
                      {8, 64, 38, 50, 32, 14, 14},
                      {1, 2048, 14, 14, 8, 7, 7},
                      {2, 8, 200, 336, 16, 7, 7},
                      {1, 96, 14, 14, 2000, 2, 2},
                      {300, 4, 7, 7, 300, 2, 2}},
      .view_shapes = {{2, 64, 16, 32, 4, 2, 7}, {3, 5, 9, 11, 4, 2, 3}},
      .repeated_shape = {2, 1, 28, 28, 32, 7, 7},  // its input and its output are equally large
      .options = {data_option("rois", "The boxes, one (image, x1, y1, x2, y2) to a row"),
                  {"spatial_scale", "S", "What box coordinates are multiplied by", Option::judge},
                  data_option("argmax", "The winning cells, as row * width + column, or -1"),
                  {"geometry", "exact|float32|half|float64", "The arithmetic of corners and bin edges. Default: exact"},
                  {"corners", "exact|float32|half|float64", "That of the corners alone"},
                  {"edges", "exact|float32|half|float64", "That of the bin edges alone"},
                  {"tied_zeros", "first|any", "Which of +0 and -0 wins a tie. Default: first"},
                  {"nan", "ignore|propagate", "Whether NaN wins a window. Default: ignore"},
                  {"no_winner", "minus-inf|lowest", "What the maximum starts from. Default: minus-inf"},
                  // A library says it in its flags.
                  {"invalid_boxes", "unjudged|empty", "empty: such a box must give 0 and argmax -1. Default: unjudged",
                   Option::judge | Option::python_sweep},
                  {"preset", "torchvision", "That library's contract for the input's type; other options amend it"}},
      .usage = "--input X --rois R --spatial-scale S --output Y [--argmax A]",
      .sweep = sweep_kernel,
      .judge = judge_given};
  return declared;
}

}  // namespace halfcheck::verify::roi_pool
