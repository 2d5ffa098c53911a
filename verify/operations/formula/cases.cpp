#include "verify/operations/formula/cases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "verify/numbers/seeded.hpp"
#include "verify/operations/formula/rows.hpp"
#include "verify/tensor/launch.hpp"

namespace halfcheck::verify::formula {

namespace {
constexpr double most_products = 0x1p30;
const std::vector<std::string> accuracies{"float32", "stepwise", "hopper-fp8"};
}  // namespace

FormulaContract::FormulaContract(const Settings& settings)
    : accuracy(settings.choice("accuracy", accuracies)),
      depth(sum_depth_of(settings).value_or(any_order)),
      is_finite(settings.has("finite")),
      saturates(settings.choice("overflow", {"format", "saturate"}) == 1) {}

std::string FormulaContract::text(const std::map<std::string, std::string>& options,
                                  const std::vector<std::string>& gradients) const {
  std::string chosen = is_finite ? "finite inputs, " : "";
  if (saturates) chosen += "saturating, ";
  for (const auto& option : options) chosen += option.first + ", ";
  return fmt::format("{}{}, sums {}{}{}", chosen, accuracies[accuracy],
                     depth == any_order ? "in any order" : fmt::format("at most {} deep", depth),
                     gradients.empty() ? "" : "; ", fmt::join(gradients, ", "));
}

Precision FormulaContract::precision_for(const Problem& problem) const {
  return {.stepwise = accuracies[accuracy] == "stepwise" ? std::optional(problem.narrowest_type()) : std::nullopt,
          .depth = depth,
          .has_short_accumulator = accuracies[accuracy] == "hopper-fp8"};
}

std::shared_ptr<Judge> FormulaContract::judge_of(const std::shared_ptr<const Problem>& problem, int threads) const {
  return std::make_shared<Judge>(problem, precision_for(*problem), threads);
}

Cases::Cases(FormulaSubject subject, bool is_backward, const Settings& settings)
    : subject_(std::move(subject)),
      contract_(settings),
      has_given_shapes_(settings.has("shape") || settings.has("shapes")),
      inputs_(operation().inputs(is_backward)) {
  for (std::size_t k = 0; is_backward && k < operation().arguments.size(); ++k) {
    if (inputs_[k].has_gradient) wanted_.push_back({k, "grad_" + inputs_[k].name});
  }
}

std::string Cases::contract_text() const {
  std::vector<std::string> names(wanted_.size());
  std::ranges::transform(wanted_, names.begin(), &WantedGradient::name);
  return contract_.text(subject_.options, names);
}

Call Cases::call_at(const CaseRequest& request, const Fill& fill) const {
  const std::size_t arguments = operation().arguments.size();
  Call call{.parameters = operation().parameters};
  for (std::size_t k = 0; k < arguments; ++k) {
    const TensorSpec spec(subject_.argument_types.at(k), extents_of(operation(), inputs_[k].axes, request.shape));
    if (!fill || inputs_[k].is_index) {
      call.tensors.push_back(fill ? Tensor(spec) : subject_.example_values.at(k));
      continue;
    }
    const std::size_t row = k == 0 && subject_.row_length != nullptr ? subject_.row_length(request.shape) : 0;
    const bool has_own_rows = row != 0 && spec.size() % row == 0;
    call.tensors.push_back(
        fill(k, has_own_rows ? TensorSpec(spec.type, {spec.size() / row, row}) : spec, draw(request.seed, k))
            .reshaped(spec.shape));
  }
  if (subject_.arrange != nullptr) subject_.arrange(request, call);
  for (std::size_t k = 0; k < arguments; ++k) {
    if (call.tensors[k].type().is_floating()) request.edit(inputs_[k].name, call.tensors[k]);
  }
  return call;
}

Instance Cases::instance_at(const CaseRequest& request, const Fill& values) const {
  const Fill finite = [&](std::size_t input, const TensorSpec& spec, std::uint64_t seed) {
    return made_finite(values(input, spec, seed));
  };
  const Fill& fill = contract_.is_finite && values ? finite : values;
  const std::size_t arguments = operation().arguments.size();
  Call call = call_at(request, fill);
  Problem problem{recorded(call, request.shape), std::move(call.tensors), subject_.result_types};
  for (std::size_t k = 0; k < inputs_.size(); ++k) {
    const std::uint64_t seed = draw(request.seed, k);
    if (k >= arguments) {
      const TensorSpec spec(subject_.result_types[k - arguments],
                            problem.formula.nodes[problem.formula.results[k - arguments]].shape);
      problem.arguments.push_back(fill ? fill(k, spec, seed) : tensor_of(spec, row_kinds().front().value, seed));
    } else if (fill && !problem.arguments[k].type().is_floating()) {
      problem.arguments[k] = integers(problem.formula, k, problem.arguments[k].spec(), seed);
    } else {
      continue;
    }
    request.edit(inputs_[k].name, problem.arguments[k]);
  }
  if (!wanted_.empty()) {
    make_backward(problem.formula, arguments, subject_.result_types, wanted_, subject_.result_types);
    problem.result_types.clear();
    for (const WantedGradient& each : wanted_) problem.result_types.push_back(subject_.argument_types[each.argument]);
  }
  add_small_casts(problem.formula, problem.result_types, contract_.saturates);
  return {contract_.judge_of(std::make_shared<const Problem>(std::move(problem)), request.threads), call.parameters};
}

TensorCase Cases::case_with(const Instance& instance) const {
  TensorCase made = case_of(instance.judge);
  made.is_backward = !wanted_.empty();
  made.inputs = instance.judge->problem().arguments;
  made.parameters = instance.parameters;
  made.options.insert(subject_.options.begin(), subject_.options.end());
  for (const TensorRole& role : inputs_) made.names.push_back(role.name);
  for (const TensorRole& role : operation().outputs(made.is_backward)) made.names.push_back(role.name);
  for (std::size_t k = 0; k < made.parameters.size(); ++k) {
    // A pair is the size of the output, which shows it.
    if (std::holds_alternative<std::pair<int, int>>(made.parameters[k])) continue;
    made.options[std::string(operation().parameter_names[k])] =
        std::visit([](auto value) { return fmt::format("{}", value); }, made.parameters[k]);
  }
  if (contract_.accuracy != 0) made.options["accuracy"] = accuracies[contract_.accuracy];
  if (contract_.saturates) made.options["overflow"] = "saturate";
  if (contract_.depth != any_order) made.options["sum_depth"] = std::to_string(contract_.depth);
  made.launch = subject_.subject.kernel;
  made.may_refuse = true;
  return made;
}

TensorCase Cases::case_at(const CaseRequest& request) const {
  return case_with(instance_at(request, [&](std::size_t input, const TensorSpec& spec, std::uint64_t seed) {
    if (subject_.has_contractions && request.hard == 0) return tensor_of(spec, whole_numbers().value, seed);
    // Equal rows, as of a query and its own key, have by far the largest product.
    if (subject_.has_contractions && request.hard == 2) return tensor_of(spec, whole_numbers().value, request.seed);
    const bool has_few_rows = request.hard == CaseRequest::few_rows;
    const auto telling = request.hard != 0 && !has_few_rows ? hard_value : ordinary_value;
    const std::size_t first_row = telling == hard_value ? (request.hard - 1) * rows_at(request.shape) : 0;
    Tensor tensor = tensor_of(spec, input == 0 ? telling : row_kinds().front().value, seed, first_row, request.threads);
    return has_few_rows && input >= operation().arguments.size() ? with_few_rows(std::move(tensor)) : tensor;
  }));
}

std::size_t Cases::rows_at(const Extents& shape) const {
  const std::vector<std::string_view>& axes = inputs_.front().axes;
  if (axes.empty()) return 1;
  const std::size_t own = subject_.row_length != nullptr ? subject_.row_length(shape) : 0;
  const std::size_t length = own != 0 ? own : elements_of(operation(), {axes.back()}, shape);
  return std::max<std::size_t>(elements_of(operation(), axes, shape) / length, 1);
}

std::size_t Cases::hard_rounds(const Extents& shape) const {
  if (!subject_.has_contractions) return (hard_rows() - 1) / rows_at(shape) + 1;
  const auto row_axes = [&](std::size_t k) {
    const Extents own = extents_of(operation(), inputs_[k].axes, shape);
    return Extents(own.end() - std::min<std::ptrdiff_t>(std::ssize(own), 2), own.end());
  };
  return operation().arguments.size() > 1 && row_axes(0) == row_axes(1) ? 2 : 1;
}

bool Cases::has_many_rows(const Extents& shape) const {
  const std::vector<std::string_view>& axes = operation().results.front().axes;
  if (subject_.has_contractions || axes.empty()) return false;
  const auto is_shared = [&](const WantedGradient& each) { return inputs_[each.argument].axes.size() < axes.size(); };
  return std::ranges::any_of(wanted_, is_shared) &&
         elements_of(operation(), {axes.begin(), axes.end() - 1}, shape) > 512;
}

bool Cases::repeats_along(const Extents& shape, std::size_t axis) const try {
  const auto is_square = [&](const TensorRole& role) {
    return std::ranges::count(role.axes, operation().axes[axis].name) > 1;
  };
  if (std::ranges::any_of(inputs_, is_square)) return false;
  const auto period_in = [&](std::string_view name, const TensorSpec& spec) {
    const std::optional<std::size_t> own = axis_in(operation(), name, axis);
    return own ? period_of(spec, *own) : spec.size();
  };
  const auto source_of = [](std::size_t i, std::size_t period) { return i / (2 * period) * period + i % period; };
  const Fill fill = [](std::size_t /*input*/, const TensorSpec& spec, std::uint64_t seed) {
    return tensor_of(spec, whole_numbers().value, seed);
  };
  const std::shared_ptr<Judge> once = instance_at({shape}, fill).judge;
  CaseRequest doubled{shape};
  doubled.shape[axis] *= 2;
  doubled.edit = [&](std::string_view name, Tensor& tensor) {
    const Tensor& small =
        once->problem().arguments[std::ranges::find(inputs_, name, &TensorRole::name) - inputs_.begin()];
    const std::size_t period = period_in(name, small.spec());
    for (std::size_t i = 0; i < tensor.size(); ++i) tensor.set_bits(i, small.bits(source_of(i, period)));
  };
  const std::shared_ptr<Judge> twice = instance_at(doubled, fill).judge;

  const std::vector<TensorRole> outputs = operation().outputs(!wanted_.empty());
  const std::vector<OutputSpec> specs = case_of(once).outputs;
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    const std::optional<std::size_t> own = axis_in(operation(), outputs[k].name, axis);
    Extents wanted = specs[k].spec.shape;
    if (own) wanted[*own] *= 2;
    if (case_of(twice).outputs[k].spec.shape != wanted) return false;
    if (!own) continue;
    const std::vector<Ball>& small = once->balls(k);
    const std::vector<Ball>& large = twice->balls(k);
    const std::size_t period = period_in(outputs[k].name, specs[k].spec);
    for (std::size_t i = 0; i < large.size(); ++i) {
      using Bits = std::array<std::uint64_t, 2>;
      if (std::bit_cast<Bits>(large[i]) != std::bit_cast<Bits>(small[source_of(i, period)])) return false;
    }
  }
  return true;
} catch (const Refusal&) {
  return false;
}

Formula Cases::recorded(const Call& call, const Extents& shape) const try {
  Formula formula = subject_.record(call);
  if (formula.results.size() != subject_.result_types.size()) throw UsageError("it has another number of results");
  for (std::size_t k = 0; k < formula.results.size(); ++k) {
    const std::vector<std::string_view>& axes = operation().results[k].axes;
    const Extents& actual = formula.nodes[formula.results[k]].shape;
    for (std::size_t i = 0; i < axes.size() && axes.size() == actual.size(); ++i) {
      if (axes[i] != "1" && elements_of(operation(), {axes[i]}, shape) == 1 &&
          actual[i] == elements_of(operation(), {axes[i]}, subject_.example) && actual[i] != 1)
        throw UsageError(fmt::format("it only broadcasts {} against a weight that it holds", axes[i]));
    }
  }
  for (const Node& node : formula.nodes) {
    if (node.size() > most_shape_elements) throw UsageError("a step has more than 2^28 elements");
  }
  if (products_in(formula) > most_products && shape != subject_.example && !has_given_shapes_)
    throw Refusal("halfcheck leaves out a shape of its own with more than 2^30 products");
  return formula;
} catch (const UsageError& error) {
  throw Refusal(fmt::format("the reference does not take it: {}", error.what()));
}

Tensor Cases::integers(const Formula& formula, std::size_t argument, const TensorSpec& spec, std::uint64_t seed) const {
  const std::size_t extent = std::min<std::uint64_t>(extent_indexed_by(formula, argument), spec.type.top_bit());
  // An index that the formula compares with something may be a mark, as ignore_index is.
  const bool may_be_a_mark = !subject_.choices.empty() && spec.type.is_signed_integer() &&
                             (subject_.choices[argument].front() & spec.type.top_bit()) != 0 &&
                             std::ranges::any_of(formula.nodes, [&](const Node& node) {
                               return node.step == Step::equal &&
                                      formula.nodes[node.operands[0]].step == Step::argument &&
                                      formula.nodes[node.operands[0]].number == argument;
                             });
  Tensor tensor(spec);
  Draws draws(seed);
  const std::size_t length = spec.shape.empty() ? 1 : spec.shape.back();
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    if (extent != 0 && may_be_a_mark && i % 4 == 2) {
      tensor.set_bits(i, subject_.choices[argument].front());
    } else if (extent != 0) {
      tensor.set_bits(i, i % 4 == 1 ? extent - 1 : draws.below(extent));
    } else {
      const std::vector<std::uint64_t>& choices = subject_.choices.at(argument);
      // Padding masks a long run at either end of a row.
      const std::uint64_t of_row = draw(~seed, i / length);
      const bool is_in_a_run =
          of_row % 2 == 0 && (of_row / 2 % 2 == 0 ? i % length < length * 3 / 4 : i % length > length / 4);
      tensor.set_bits(i, choices[(is_in_a_run ? of_row / 4 : draws.next()) % choices.size()]);
    }
  }
  return tensor;
}

}  // namespace halfcheck::verify::formula
