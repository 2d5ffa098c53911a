#include "verify/operations/formula/checks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "verify/numbers/seeded.hpp"
#include "verify/numbers/text.hpp"
#include "verify/operations/formula/rows.hpp"
#include "verify/operations/shape_check.hpp"
#include "verify/report/hash.hpp"
#include "verify/run/device/guarded_buffer.hpp"
#include "verify/tensor/formula/diagnosis.hpp"
#include "verify/tensor/launch.hpp"
#include "verify/tensor/suite.hpp"

namespace halfcheck::verify::formula {
namespace {

constexpr std::size_t patterns = 1 << 16;

struct FormulaContract {
  bool is_stepwise;
  std::uint64_t depth;

  explicit FormulaContract(const Settings& settings)
      : is_stepwise(settings.choice("accuracy", {"float32", "stepwise"}) == 1),
        depth(sum_depth_of(settings).value_or(any_order)) {}

  std::string text() const {
    return fmt::format("{}, sums {}", is_stepwise ? "stepwise" : "float32",
                       depth == any_order ? "in any order" : fmt::format("at most {} deep", depth));
  }

  std::shared_ptr<Judge> judge_of(const std::shared_ptr<const Problem>& problem, int threads) const {
    Precision precision{.depth = depth};
    if (is_stepwise) precision.stepwise = narrowest_type(problem->arguments, problem->result_types);
    return std::make_shared<Judge>(problem, precision, threads);
  }
};

/// Gives one floating argument its values. Without one, all have those of the example.
using Fill = std::function<Tensor(std::size_t argument, const TensorSpec&, std::uint64_t seed)>;

class Cases {
 public:
  Cases(FormulaSubject subject, const Settings& settings) : subject_(std::move(subject)), contract_(settings) {}

  const FormulaSubject& subject() const { return subject_; }
  const TensorOperation& operation() const { return *subject_.operation; }
  const FormulaContract& contract() const { return contract_; }

  std::shared_ptr<Judge> judge_at(const CaseRequest& request, const Fill& fill) const {
    std::vector<TensorSpec> specs;
    for (const TensorRole& role : operation().arguments)
      specs.emplace_back(subject_.argument_types.at(specs.size()), extents_of(operation(), role.axes, request.shape));
    Problem problem{recorded(specs, request.shape), {}, subject_.result_types};
    for (std::size_t k = 0; k < specs.size(); ++k) {
      const std::uint64_t seed = draw(request.seed, k);
      if (!fill) {
        problem.arguments.push_back(subject_.example_values.at(k));
      } else {
        problem.arguments.push_back(specs[k].type.is_floating() ? fill(k, specs[k], seed)
                                                                : integers(problem.formula, k, specs[k], seed));
      }
      request.edit(operation().arguments[k].name, problem.arguments.back());
    }
    return contract_.judge_of(std::make_shared<const Problem>(std::move(problem)), request.threads);
  }

  TensorCase case_with(const std::shared_ptr<Judge>& judge) const {
    TensorCase made = case_of(judge);
    made.inputs = judge->problem().arguments;
    made.parameters = operation().parameters;
    for (const auto* roles : {&operation().arguments, &operation().results}) {
      for (const TensorRole& role : *roles) made.names.emplace_back(role.name);
    }
    for (std::size_t k = 0; k < made.parameters.size(); ++k)
      made.options[std::string(operation().parameter_names[k])] =
          fmt::format("{}", std::get<double>(made.parameters[k]));
    if (contract_.is_stepwise) made.options["accuracy"] = "stepwise";
    if (contract_.depth != any_order) made.options["sum_depth"] = std::to_string(contract_.depth);
    made.launch = subject_.subject.kernel;
    made.may_refuse = true;
    return made;
  }

  /// The first argument's values are the telling ones.
  TensorCase case_at(const CaseRequest& request) const {
    return case_with(judge_at(request, [&](std::size_t argument, const TensorSpec& spec, std::uint64_t seed) {
      return tensor_of(
          spec, argument != 0 ? row_kinds().front().value : (request.hard != 0 ? hard_value : ordinary_value), seed);
    }));
  }

 private:
  Formula recorded(const std::vector<TensorSpec>& specs, const Extents& shape) const try {
    Formula formula = subject_.record(specs);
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
    return formula;
  } catch (const UsageError& error) {
    throw Refusal(fmt::format("the reference does not take it: {}", error.what()));
  }

  Tensor integers(const Formula& formula, std::size_t argument, const TensorSpec& spec, std::uint64_t seed) const {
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
    for (std::size_t i = 0; i < tensor.size(); ++i) {
      if (extent != 0 && may_be_a_mark && i % 4 == 2) {
        tensor.set_bits(i, subject_.choices[argument].front());
      } else if (extent != 0) {
        tensor.set_bits(i, i % 4 == 1 ? extent - 1 : draws.below(extent));
      } else {
        const std::vector<std::uint64_t>& choices = subject_.choices.at(argument);
        tensor.set_bits(i, choices[draws.below(choices.size())]);
      }
    }
    return tensor;
  }

  FormulaSubject subject_;
  FormulaContract contract_;
};

/// Each kind of row, and then every pattern, in one argument at a time.
class ValueRun {
 public:
  ValueRun(const Cases& cases, const Shapes& given, const RunContext& context) : cases_(&cases), context_(&context) {
    const TensorOperation& operation = cases.operation();
    const auto size_of = [&](const Extents& shape) { return largest_tensor(operation, shape); };
    const Extents example = given.empty() ? cases.subject().example : std::ranges::min(given, {}, size_of);
    const auto taken = [&](const Extents& shape, const Extents& otherwise) {
      return given.empty() && is_taken(shape) ? shape : otherwise;
    };
    Extents modest = resized(example, 0, patterns / 2, false);
    while (row_axis() < modest.size() && modest[row_axis()] > 1 && size_of(modest) > 1 << 20) modest[row_axis()] /= 2;
    const Extents usual = taken(modest, example);
    const Extents short_rows = taken(resized(with_short_rows(usual), 0, patterns / 16, false), usual);
    for (std::size_t k = 0; k < operation.arguments.size(); ++k) {
      if (!cases.subject().argument_types[k].is_floating()) continue;
      for (const Extents& shape : short_rows == usual ? Shapes{usual} : Shapes{short_rows, usual}) {
        for (const RowKind& kind : row_kinds().subspan(k == 0 ? 0 : 1)) recipes_.push_back({shape, k, &kind});
      }
      const Extents shape = taken(resized(short_rows, k, patterns / 16, true), usual);
      const std::size_t size = elements_of(operation, operation.arguments[k].axes, shape);
      const std::size_t needed = (patterns + size - 1) / size;
      const std::size_t afforded = std::clamp<std::size_t>((std::size_t{1} << 24) / size_of(shape), 1, 256);
      has_every_pattern_ = has_every_pattern_ && needed <= afforded;
      for (std::size_t i = 0, count = std::min(needed, afforded); i < count; ++i)
        recipes_.push_back({shape, k, nullptr, i * needed / count * size});
    }
    for (const RowKind& kind : row_kinds().first(operation.arguments.size() > 1 ? row_kinds().size() : 0))
      recipes_.push_back({short_rows, all_at_once, &kind});
    if (!cases.subject().example_values.empty() && given.empty()) recipes_.push_back({example, as_in_example, nullptr});
  }

  void run(Result& result) {
    std::vector<CaseTally> tallies(recipes_.size());
    run_suite({.domain = {.name = "kinds of rows, and patterns", .seed = context_->options.seed},
               .coverage = has_every_pattern_ ? Coverage::every_pattern : Coverage::boundary,
               .size = recipes_.size(),
               .make = [&](std::size_t number) { return make(number, judge_of(number)); },
               .concurrency = std::ranges::any_of(recipes_,
                                                  [&](const Recipe& recipe) {
                                                    return largest_tensor(cases_->operation(), recipe.shape) > 1 << 22;
                                                  })
                                  ? 1
                                  : 8,
               .observe = [&](std::size_t number, const CaseTally& tally) { tallies[number] = tally; }},
              cases_->subject().subject.target, *context_, result);
    // Its shape was taken, so it is the values that it refuses.
    const auto refused = std::ranges::find_if(tallies, [](const CaseTally& tally) { return !tally.refusal.empty(); });
    if (refused != tallies.end() && result.status == Status::pass) {
      result.coverage = Coverage::boundary;
      result.notes.push_back(
          fmt::format("it refuses {} cases, first {}: {}",
                      std::ranges::count_if(tallies, [](const CaseTally& tally) { return !tally.refusal.empty(); }),
                      name_of(recipes_[refused - tallies.begin()]), refused->refusal));
    }
    if (result.status == Status::fail && result.diagnosis.empty()) result.diagnosis = diagnose(tallies);
  }

 private:
  /// In place of an argument's position.
  static constexpr std::size_t all_at_once = SIZE_MAX;
  static constexpr std::size_t as_in_example = SIZE_MAX - 1;

  struct Recipe {
    Extents shape;
    std::size_t argument;
    const RowKind* kind;  ///< Null for patterns.
    std::size_t first_pattern = 0;
  };

  bool is_taken(const Extents& shape) const try {
    launch_guarded(cases_->case_at({shape}), cases_->subject().subject.target, first_fill, *context_);
    return true;
  } catch (const Refusal&) {
    return false;
  }

  std::size_t position_of(std::string_view axis) const {
    const std::vector<Axis>& axes = cases_->operation().axes;
    return std::ranges::find(axes, axis, &Axis::name) - axes.begin();
  }

  /// The axis along which the first argument's rows lie, or none.
  std::size_t row_axis() const {
    const std::vector<std::string_view>& axes = cases_->operation().arguments.front().axes;
    return axes.empty() ? SIZE_MAX : position_of(axes.back());
  }

  Extents with_short_rows(Extents shape) const {
    if (row_axis() < shape.size()) shape[row_axis()] = std::min<std::size_t>(shape[row_axis()], 16);
    return shape;
  }

  /// Doubles or halves axes until an argument has about `wanted` elements, and the others are as small as that allows.
  Extents resized(Extents shape, std::size_t argument, std::size_t wanted, bool may_stretch_rows) const {
    const TensorOperation& operation = cases_->operation();
    const std::vector<std::string_view>& axes = operation.arguments[argument].axes;
    const std::size_t first = axes.empty() ? SIZE_MAX : position_of(axes.front());
    while (first < shape.size() && (may_stretch_rows || first != row_axis()) &&
           2 * elements_of(operation, axes, shape) <= wanted)
      shape[first] *= 2;
    for (std::size_t k = 0; k < shape.size(); ++k) {
      while (k != row_axis() && shape[k] > 3 && largest_tensor(operation, shape) > 2 * wanted &&
             (k != first || elements_of(operation, axes, shape) > wanted))
        shape[k] = (shape[k] + 1) / 2;
    }
    return shape;
  }

  std::string name_of(const Recipe& recipe) const {
    if (recipe.argument == as_in_example) return "the examples themselves";
    const bool is_all = recipe.argument == all_at_once;
    const TensorRole& role = cases_->operation().arguments[is_all ? 0 : recipe.argument];
    return fmt::format("{} {} at shape {}", is_all ? "every argument's magnitudes" : role.name,
                       recipe.kind != nullptr ? fmt::format("of the kind '{}'", recipe.kind->name)
                                              : fmt::format("of patterns from {:#06x}", recipe.first_pattern),
                       shape_text(extents_of(cases_->operation(), role.axes, recipe.shape)));
  }

  std::shared_ptr<Judge> judge_of(std::size_t number) const {
    const Recipe& recipe = recipes_[number];
    const Fill fill = [&](std::size_t argument, const TensorSpec& spec, std::uint64_t seed) {
      if (recipe.argument == all_at_once) return magnitudes_of(tensor_of(spec, recipe.kind->value, seed));
      if (argument != recipe.argument) return tensor_of(spec, row_kinds().front().value, seed);
      return recipe.kind != nullptr ? tensor_of(spec, recipe.kind->value, seed)
                                    : patterns_of(spec, recipe.first_pattern);
    };
    return cases_->judge_at(
        {.shape = recipe.shape, .seed = draw(context_->options.seed, number), .threads = context_->options.threads},
        recipe.argument == as_in_example ? Fill() : fill);
  }

  TensorCase make(std::size_t number, const std::shared_ptr<Judge>& judge) const {
    TensorCase made = cases_->case_with(judge);
    made.name = name_of(recipes_[number]);
    return made;
  }

  /// An explanation must fit every case, the right ones too. The failing ones come first, since they end most.
  std::string diagnose(const std::vector<CaseTally>& tallies) const {
    Diagnosis diagnosis;
    for (const bool failed : {true, false}) {
      for (std::size_t number = 0; number < tallies.size(); ++number) {
        if (context_->is_interrupted()) return "";
        if (tallies[number].failed() != failed || !tallies[number].refusal.empty() ||
            !diagnosis.has_more_to_learn(failed))
          continue;
        const std::shared_ptr<Judge> judge = judge_of(number);
        diagnosis.consider(
            *judge,
            launch_guarded(make(number, judge), cases_->subject().subject.target, first_fill, *context_).outputs);
      }
    }
    const std::string text = diagnosis.text(context_->options.syntax);
    return text.empty() ? "first fails with " +
                              name_of(recipes_[std::ranges::find_if(tallies, &CaseTally::failed) - tallies.begin()])
                        : text;
  }

  const Cases* cases_;
  const RunContext* context_;
  std::vector<Recipe> recipes_;
  bool has_every_pattern_ = true;
};

}  // namespace

void require_result_types(const Formula& formula, const std::vector<Type>& types) {
  for (std::size_t k = 0; k < formula.results.size(); ++k) {
    const Node& last = formula.nodes[formula.results[k]];
    if (last.step == Step::cast && last.type.bits == 16 && types.at(k).bits == 16 && last.type != types[k])
      throw UsageError(fmt::format("the reference ends in a cast to {}, and the result is {}", numpy_name(last.type),
                                   numpy_name(types[k])));
  }
}

std::vector<Check> checks_of(const FormulaSubject& subject, const Settings& settings) {
  const auto cases = std::make_shared<const Cases>(subject, settings);
  const TensorOperation& operation = cases->operation();
  const TensorSubject& kernel = subject.subject;
  const Shapes given = given_shapes(operation, settings);
  Check values =
      operation.blank_check(kernel.target, kernel.name + (given.empty() ? "" : "/given"), cases->contract().text());
  values.inputs = hash_text(hashed(0, fmt::format("{} {}", given, subject.example)));
  values.run = [cases, given](RunContext& context, Result& result) { ValueRun(*cases, given, context).run(result); };
  values.cost = [](const RunOptions& options) { return 0.5 / options.threads; };
  return {values,
          shape_check({&operation, kernel.target, kernel.name, cases->contract().text(), false,
                       settings.takes_views() ? kernel.views : Views::none, std::bind_front(&Cases::case_at, cases)},
                      given)};
}

Check check_of_given(const TensorOperation& operation, Formula formula, std::vector<Tensor> arguments, Outputs outputs,
                     const Settings& settings) {
  if (outputs.size() != formula.results.size())
    throw UsageError(fmt::format("the reference has {} results, and {} has {}", formula.results.size(),
                                 settings.spell("output"), outputs.size()));
  std::vector<Type> types;
  for (const Tensor& output : outputs) {
    const GivenTensor given{Tensor(output.type(), 0), settings.spell("output")};
    given.require_type({F16::type, BF16::type, F32::type});
    const Extents& shape = formula.nodes[formula.results[types.size()]].shape;
    if (output.shape() != shape)
      given.refuse(
          fmt::format("its shape is {}, and the formula gives {}", shape_text(output.shape()), shape_text(shape)));
    types.push_back(output.type());
  }
  require_result_types(formula, types);
  const FormulaContract contract(settings);
  Check check = operation.blank_check(Target::cpu, "given", contract.text());
  check.run = [contract,
               problem = std::make_shared<const Problem>(Problem{std::move(formula), std::move(arguments), types}),
               given = std::make_shared<Outputs>(std::move(outputs))](RunContext& context, Result& result) {
    const std::shared_ptr<Judge> judge = contract.judge_of(problem, context.options.threads);
    TensorCase made = case_of(judge);
    made.given = given;
    made.diagnose = [&](const Outputs& seen) {
      Diagnosis diagnosis;
      diagnosis.consider(*judge, seen);
      return diagnosis.text(context.options.syntax);
    };
    run_given({made}, context, result);
  };
  return check;
}

}  // namespace halfcheck::verify::formula
