// The four quantisers, which differ only in their schemes and options.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/numbers/seeded.hpp"
#include "verify/numbers/text.hpp"
#include "verify/operations/formula/built_in.hpp"
#include "verify/operations/quantize/cases.hpp"
#include "verify/operations/quantize/judge.hpp"
#include "verify/report/hash.hpp"
#include "verify/system/wording.hpp"
#include "verify/tensor/comparison.hpp"
#include "verify/tensor/suite.hpp"

namespace halfcheck::verify::quantize {
namespace {

TensorCase case_of(const Scheme& scheme, const Tensor& input, Syntax syntax) {
  const auto judge = std::make_shared<Judge>(scheme, input);
  TensorCase made = judged_by(judge);
  made.just_outside = std::bind_front(&Judge::just_outside, judge);
  made.diagnose = [judge, syntax](const Outputs& outputs) { return diagnose(*judge, outputs, syntax); };
  made.outputs = {{scheme.output_for(input.shape())}, {scheme.scales_for(input.shape())}};
  return made;
}

TensorCase launched_case(const Scheme& scheme, const TensorSubject& subject, Tensor input, Syntax syntax) {
  TensorCase made = case_of(scheme, input, syntax);
  made.inputs = {std::move(input)};
  made.names = {"input", "output", "scale"};
  made.options = scheme.options;
  made.launch = subject.kernel;
  return made;
}

/// Leaves out the shapes that it refuses, unless that is all. To refuse some values at a shape that it takes is an
/// error.
Shapes taken_of(const Scheme& scheme, const TensorSubject& subject, const Shapes& given, const RunContext& context) {
  if (given.size() < 2) return given;
  Shapes taken = given;
  std::erase_if(taken, [&](const Extents& shape) {
    TensorCase made = launched_case(scheme, subject, ordinary_input({subject.type, shape}, 0), context.options.syntax);
    made.may_refuse = true;
    return !is_taken(made, subject.target, context);
  });
  return taken.empty() ? given : taken;
}

void check_values(const Scheme& scheme, const TensorSubject& subject, const Shapes& given, const RunContext& context,
                  Result& result) {
  const ValueCases values(scheme, subject.type, result.level, taken_of(scheme, subject, given, context));
  const auto make = [&](std::size_t number) {
    const auto& [own, maxima, first] = values.cases[number];
    TensorCase made = launched_case(
        scheme, subject, blocks_under(scheme, {subject.type, own}, maxima, draw(context.options.seed, number), first),
        context.options.syntax);
    made.name = fmt::format("maxima from {} at shape {}", hex_text(subject.type, maxima.front()), shape_text(own));
    if (!subject.type.format.is_finite(maxima.front())) {
      made.diagnose = [&, cause = made.diagnose](const Outputs& outputs) {
        return fmt::format("fails only in blocks with an infinity or NaN, which {} leaves out: {}",
                           context.options.syntax == Syntax::flags ? "--finite" : "finite=True", cause(outputs));
      };
    }
    return made;
  };
  run_suite({.domain = {.name = "patterns as maxima", .seed = context.options.seed},
             .coverage = values.has_every_pattern ? Coverage::every_pattern : Coverage::boundary,
             .size = values.cases.size(),
             .make = make},
            subject.target, context, result);
  if (values.positions_tried < values.positions) {
    result.notes.push_back(fmt::format("a block's maximum stood at {} of its {} positions",
                                       grouped(values.positions_tried), grouped(values.positions)));
  } else if (given.empty() && scheme.block_columns == Scheme::whole) {
    result.notes.push_back(fmt::format("a block's maximum stood at each of {} positions; for longer rows, give a shape",
                                       values.positions));
  }
}

std::vector<Check> sweep_kernel(const TensorOperation& operation, const Scheme& scheme, const TensorSubject& subject,
                                const Settings& settings) {
  if (subject.output.value_or(subject.type) != subject.type)
    throw UsageError(fmt::format("{} has its own output type, {}", operation.name, numpy_name(scheme.element)));
  const Shapes given = given_shapes(operation, settings);
  for (const Extents& shape : given) scheme.output_for(shape);
  Check values = operation.blank_check(subject.target, subject.name + (given.empty() ? "" : "/given"), scheme.text());
  values.inputs = hash_text(hashed(0, fmt::format("{} {}", given, name_of(subject.type))));
  values.run = [=](RunContext& context, Result& result) { check_values(scheme, subject, given, context, result); };
  const auto case_at = [=, syntax = settings.syntax()](const CaseRequest& request) {
    const TensorSpec spec(subject.type, request.shape);
    if (given.empty() && scheme.block_columns != Scheme::whole && scheme.scale != F32::type &&
        spec.shape.back() % scheme.block_columns != 0)
      throw Refusal("a row is whole blocks");
    std::vector<std::uint64_t> maxima(251);
    Draws draws(request.seed);
    for (std::uint64_t& bits : maxima)
      bits = spec.type.format.with_sign(draws.below(2) == 0, draws.below(spec.type.format.infinity()));
    Tensor input = request.hard == 0 ? ordinary_input(spec, request.seed)
                                     : blocks_under(scheme, spec, maxima, request.seed, request.seed);
    request.edit("input", input);
    return launched_case(scheme, subject, std::move(input), syntax);
  };
  ShapeSubject at_shapes{&operation,    subject.target, subject.name,
                         scheme.text(), false,          settings.takes_views() ? subject.views : Views::none,
                         case_at};
  at_shapes.repeats_along = [rows = scheme.block_rows](const Extents& /*shape*/, std::size_t axis) {
    return axis == 0 && rows == 1;
  };
  return {values, shape_check(at_shapes, given)};
}

/// Bytes will do for a small format. Only the number of elements counts, since libraries drop axes of one.
Tensor given_result(const Settings& settings, std::string_view name, const TensorSpec& spec) {
  const bool is_byte = spec.type.bytes() == 1;
  const GivenTensor given =
      settings.tensor(name, is_byte ? std::vector{U8::type, spec.type} : std::vector{spec.type}, "");
  if (given.tensor.size() != spec.size()) given.require_shape(spec.shape, "by that of " + settings.spell("input"));
  const auto longer_than_one = [](Extents shape) { return std::erase(shape, 1), shape; };
  const Extents own = longer_than_one(given.tensor.shape());
  if (own.size() > 1 && spec.shape.back() != 1 && own.back() != spec.shape.back())
    given.require_shape(spec.shape, "by that of " + settings.spell("input"));
  Tensor typed(spec);
  std::copy_n(given.tensor.data(), typed.size_in_bytes(), typed.data());
  return typed;
}

Check judge_given(const TensorOperation& operation, const Scheme& scheme, const Settings& settings) {
  const GivenTensor input = settings.tensor("input", operation.types);
  input.require_elements();
  input.require_rank(1, SIZE_MAX, {"any axes", "columns"});
  TensorCase made = case_of(scheme, input.tensor, settings.syntax());
  made.given = std::make_shared<Outputs>(Outputs{given_result(settings, "output", made.outputs[0].spec),
                                                 given_result(settings, "scale", made.outputs[1].spec)});
  Check check = operation.blank_check(Target::cpu, "given", scheme.text());
  check.run = [made](RunContext& context, Result& result) { run_given({made}, context, result); };
  return check;
}

TensorOperation declared(std::string_view name, const TensorOperation& (*self)(), const Scheme& scheme,
                         std::vector<Option> options) {
  options.insert(options.end(), {data_option("scale", ""),
                                 {"least_scale", "X", "The kernel raises a smaller scale to this"},
                                 {"finite", "", "", Option::sweep, Option::Takes::nothing}});
  return {
      .name = name,
      .family = "quantizers",
      .contract_source = "docs/quantizers.md",
      .types = {F16::type, BF16::type, F32::type},
      .arguments = {{"input", formula::rows_and_columns}},
      .results = {{"output", formula::rows_and_columns}, {"scale", {"rows", "1"}}},
      .axes = {formula::leading_axis("rows"), formula::row_axis("columns")},
      .real_shapes = {{1025, 4096}, {2048, 128}, {384, 640}},
      .view_shapes = {{16, 1024}, {5, 96}},
      .fit =
          [block = scheme.block_columns](Extents& shape) {
            if (block != Scheme::whole) shape[1] = (shape[1] + block - 1) / block * block;
          },
      .needs_every_result = true,
      .options = std::move(options),
      .usage = "--input X --output Y --scale S",
      .sweep = [=](const TensorSubject& subject,
                   const Settings& settings) { return sweep_kernel(self(), scheme.with(settings), subject, settings); },
      .judge = [=](const Settings& settings) { return judge_given(self(), scheme.with(settings), settings); }};
}

}  // namespace

const TensorOperation& operation() {
  static const TensorOperation own =
      declared("quantize", operation, {E4M3::type, F32::type, Scheme::whole},
               {{"element", "FORMAT", ""}, {"block", "tensor|row|N|RxC", "What shares a scale. Default: tensor"}});
  return own;
}

}  // namespace halfcheck::verify::quantize

namespace halfcheck::verify::mxfp8 {
const TensorOperation& operation() {
  static const TensorOperation own =
      quantize::declared("mxfp8", operation, {E4M3::type, E8M0::type, 1, 32},
                         {{"element", "FORMAT", "e4m3 (default) or e5m2; for quantize, their fnuz forms too"},
                          {"scale_rule", "RULE", "floor (default), ceil, even or rceil"}});
  return own;
}
}  // namespace halfcheck::verify::mxfp8

namespace halfcheck::verify::mxfp4 {
const TensorOperation& operation() {
  static const TensorOperation own = quantize::declared(
      "mxfp4", operation, {E2M1::type, E8M0::type, 1, 32},
      {{"scale_rule", "RULE", ""},
       {"packed", "true|false", "true: two elements to a byte, the first in the low bits. Default: false", Option::both,
        Option::Takes::truth}});
  return own;
}
}  // namespace halfcheck::verify::mxfp4

namespace halfcheck::verify::nvfp4 {
const TensorOperation& operation() {
  static const TensorOperation own =
      quantize::declared("nvfp4", operation, {E2M1::type, E4M3::type, 1, 16},
                         {{"packed", "true|false", "", Option::both, Option::Takes::truth},
                          {"global_scale", "X", "It multiplies every block's scale. Default: 1"}});
  return own;
}
}  // namespace halfcheck::verify::nvfp4
