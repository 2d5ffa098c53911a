#include "verify/operations/formula/value_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "verify/numbers/seeded.hpp"
#include "verify/operations/formula/rows.hpp"
#include "verify/run/device/guarded_buffer.hpp"
#include "verify/system/wording.hpp"
#include "verify/tensor/comparison.hpp"
#include "verify/tensor/formula/diagnosis.hpp"
#include "verify/tensor/launch.hpp"
#include "verify/tensor/suite.hpp"

namespace halfcheck::verify::formula {
namespace {

constexpr std::size_t patterns = 1 << 16;

class ValueRun {
 public:
  ValueRun(const Cases& cases, const Shapes& given, const RunContext& context) : cases_(&cases), context_(&context) {
    if (given.empty()) {
      add_near_example();
    } else {
      add_at(taken_of(given));
    }
  }

  void run(Result& result) {
    std::vector<CaseTally> tallies(recipes_.size());
    run_suite(
        {.domain = {.name = "kinds of rows, and patterns", .seed = context_->options.seed},
         .coverage = has_every_pattern_ ? Coverage::every_pattern : Coverage::boundary,
         .size = recipes_.size(),
         .make = [&](std::size_t number) { return make(number, instance_of(number)); },
         .concurrency = 8,
         .runs_alone =
             [&](std::size_t number) { return largest_tensor(cases_->operation(), recipes_[number].shape) > 1 << 22; },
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
    if (context_->options.compares_kernels) return;
    if (result.status == Status::fail && result.diagnosis.empty()) result.diagnosis = diagnose(tallies);
    if (result.status == Status::pass) note_deep_sums(tallies, result);
  }

 private:
  /// In place of an argument's position.
  static constexpr std::size_t all_at_once = SIZE_MAX;
  static constexpr std::size_t as_in_example = SIZE_MAX - 1;
  static constexpr std::size_t all_with_signs = SIZE_MAX - 2;

  struct Recipe {
    Extents shape;
    std::size_t argument;
    const RowKind* kind;  ///< Null for patterns.
    std::size_t first_pattern = 0;
  };

  bool is_gradient(std::size_t input) const { return input >= cases_->operation().arguments.size(); }

  std::size_t size_of(const Extents& shape) const { return largest_tensor(cases_->operation(), shape); }

  void add_near_example() {
    const Extents& example = cases_->subject().example;
    const auto taken = [&](const Extents& shape, const Extents& otherwise) {
      return is_taken(fitted(shape)) ? fitted(shape) : otherwise;
    };
    Extents modest = resized(example, 0, patterns / 2, false);
    while (row_axis() < modest.size() && modest[row_axis()] > 1 && size_of(modest) > modest_size())
      modest[row_axis()] /= 2;
    const Extents usual = taken(modest, example);
    const Extents short_rows = taken(resized(with_short_rows(usual), 0, patterns / 16, false), usual);
    for (std::size_t k = 0; k < cases_->inputs().size(); ++k) {
      if (cases_->inputs()[k].is_index) continue;
      if (short_rows != usual) add_kinds(k, short_rows);
      add_kinds(k, usual);
      add_patterns(k, taken(with_small_groups(resized(short_rows, k, patterns / 16, true)), usual));
    }
    if (cases_->inputs().size() > 1) add_kinds(all_at_once, short_rows);
    if (cases_->subject().has_contractions) add_for_contractions(usual);
    if (!cases_->subject().example_values.empty()) recipes_.push_back({example, as_in_example, nullptr});
  }

  /// A small shape among the user's must not hide a fault that a larger one shows. The smallest comes first.
  void add_at(const Shapes& given) {
    Shapes for_kinds{given.front()};
    const auto too_large = std::find_if(given.begin() + 1, given.end(),
                                        [&](const Extents& shape) { return size_of(shape) > 4 * modest_size(); });
    if (too_large[-1] != given.front()) for_kinds.push_back(too_large[-1]);
    for (std::size_t k = 0; k < cases_->inputs().size(); ++k) {
      if (cases_->inputs()[k].is_index) continue;
      for (const Extents& shape : for_kinds) add_kinds(k, shape);
      add_patterns(k,
                   std::ranges::max(given, {}, [&](const Extents& shape) { return pattern_calls(k, shape).share(); }));
    }
    for (const Extents& shape : for_kinds) {
      if (cases_->inputs().size() > 1) add_kinds(all_at_once, shape);
      if (cases_->subject().has_contractions) add_sharp_kinds(fitted(shape));
    }
  }

  std::size_t modest_size() const { return cases_->subject().has_contractions ? 1 << 17 : 1 << 20; }

  /// The other arguments are normal anyway, so only the first has that kind too.
  void add_kinds(std::size_t k, const Extents& shape) {
    for (const RowKind& kind : row_kinds().subspan(k == 0 || k == all_at_once ? 0 : 1))
      recipes_.push_back({shape, k, &kind});
    if (k == all_at_once) return;
    if (is_gradient(k)) recipes_.push_back({shape, k, &one_hot()});
    recipes_.push_back({shape, k, &lone_nan()});
  }

  void add_for_contractions(const Extents& usual) {
    for (const Extents& shape : shapes_for_sums(usual)) {
      if (shape == usual || is_taken(fitted(shape))) add_sharp_kinds(fitted(shape));
    }
    add_long_masks(usual);
  }

  /// Those that make the bound of a long dot product sharp.
  void add_sharp_kinds(const Extents& shape) {
    for (const std::size_t all : {all_with_signs, all_at_once}) recipes_.push_back({shape, all, &whole_numbers()});
    for (std::size_t k = 0; k < cases_->inputs().size(); ++k) {
      if (cases_->inputs()[k].is_index) continue;
      recipes_.push_back({shape, k, &sparse()});
      if (!is_gradient(k)) recipes_.push_back({shape, k, &one_hot()});
    }
  }

  /// Also ragged tiles along each axis, and rows so long that libraries split their sums.
  Shapes shapes_for_sums(const Extents& usual) const {
    std::set<Extents> shapes{usual};
    for (std::size_t k = 0; k < usual.size(); ++k) {
      // Axes that are equally long may have to stay so.
      Extents ragged = usual;
      if (usual[k] >= 16) std::ranges::replace(ragged, usual[k], usual[k] + 5);
      shapes.insert(ragged);
    }
    if (row_axis() < usual.size() && cases_->operation().axes[row_axis()].most >= 1 << 14) {
      Extents deep = usual;
      for (std::size_t& extent : deep) extent = std::min<std::size_t>(extent, 16);
      deep[row_axis()] = 1 << 14;
      if (largest_tensor(cases_->operation(), deep) <= 1 << 20) shapes.insert(deep);
    }
    return {shapes.begin(), shapes.end()};
  }

  struct PatternCalls {
    std::size_t size;  ///< The patterns in one call.
    std::size_t needed;
    std::size_t made;

    double share() const { return static_cast<double>(made) / static_cast<double>(needed); }
  };

  PatternCalls pattern_calls(std::size_t k, const Extents& shape) const {
    const TensorOperation& operation = cases_->operation();
    // Only the formula knows the shape of a result.
    const std::size_t size = is_gradient(k) ? cases_->case_at({shape}).inputs[k].size()
                                            : elements_of(operation, operation.arguments[k].axes, shape);
    const std::size_t needed =
        ((cases_->subject().argument_types.at(is_gradient(k) ? 0 : k).is_small_float() ? 256 : patterns) + size - 1) /
        size;
    const std::size_t afforded =
        std::clamp<std::size_t>((std::size_t{1} << 24) / largest_tensor(operation, shape), 1, 256);
    return {size, needed, std::min(needed, afforded)};
  }

  void add_patterns(std::size_t k, const Extents& shape) {
    const auto [size, needed, made] = pattern_calls(k, shape);
    has_every_pattern_ = has_every_pattern_ && made == needed;
    for (std::size_t i = 0; i < made; ++i) recipes_.push_back({shape, k, nullptr, i * needed / made * size});
  }

  Extents fitted(Extents shape) const {
    if (cases_->operation().fit != nullptr) cases_->operation().fit(shape);
    return shape;
  }

  bool is_taken(const Extents& shape) const try {
    return verify::is_taken(cases_->case_at({shape}), cases_->subject().subject.target, *context_);
  } catch (const Refusal&) {
    return false;
  }

  /// The smallest first. If it takes none, one is left, whose cases show the refusal.
  Shapes taken_of(Shapes shapes) const {
    std::ranges::stable_sort(shapes, {}, [&](const Extents& shape) { return size_of(shape); });
    const Extents largest = shapes.back();
    if (shapes.size() > 1) std::erase_if(shapes, [&](const Extents& shape) { return !is_taken(shape); });
    return shapes.empty() ? Shapes{largest} : shapes;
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

  /// A mask that is added must hide whole tiles.
  void add_long_masks(const Extents& usual) {
    const TensorOperation& operation = cases_->operation();
    for (std::size_t k = 1; k < operation.arguments.size(); ++k) {
      const TensorRole& role = operation.arguments[k];
      const std::size_t last = role.axes.empty() ? SIZE_MAX : position_of(role.axes.back());
      if (role.is_index || last >= usual.size() || last == row_axis()) continue;
      Extents shape = usual;
      for (std::size_t& extent : shape) extent = std::min<std::size_t>(extent, 16);
      shape[last] = 352;
      shape = fitted(shape);
      if (largest_tensor(operation, shape) <= 1 << 21 && is_taken(shape))
        recipes_.push_back({shape, k, &masked_rows()});
    }
  }

  /// Long rows have wide bounds, so an axis that divides them, as a number of groups does, grows.
  Extents with_small_groups(Extents shape) const {
    const auto length = cases_->subject().row_length;
    for (std::size_t k = 0; length != nullptr && k < shape.size(); ++k) {
      for (Extents more = shape; length(shape) > 64; shape = more) {
        more[k] *= 2;
        if (length(more) >= length(shape)) break;
      }
    }
    return shape;
  }

  /// Doubles or halves axes until an argument has about `wanted` elements, and the others are as small as that allows.
  Extents resized(Extents shape, std::size_t argument, std::size_t wanted, bool may_stretch_rows) const {
    const TensorOperation& operation = cases_->operation();
    const std::vector<std::string_view>& axes = cases_->inputs()[argument].axes;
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
    const bool is_all = recipe.argument >= all_with_signs;
    const char* all = recipe.argument == all_at_once ? "every argument's magnitudes" : "every argument";
    const TensorRole& role = cases_->inputs()[is_all ? 0 : recipe.argument];
    return fmt::format("{} {} at shape {}", is_all ? all : role.name,
                       recipe.kind != nullptr ? fmt::format("of the kind '{}'", recipe.kind->name)
                                              : fmt::format("of patterns from {:#06x}", recipe.first_pattern),
                       shape_text(extents_of(cases_->operation(), role.axes, recipe.shape)));
  }

  Instance instance_of(std::size_t number, bool is_finite = false) const {
    const Recipe& recipe = recipes_[number];
    const Fill fill = [&](std::size_t argument, const TensorSpec& spec, std::uint64_t seed) {
      if (recipe.argument == all_at_once) return magnitudes_of(tensor_of(spec, recipe.kind->value, seed));
      if (argument != recipe.argument && recipe.argument != all_with_signs)
        return tensor_of(spec, row_kinds().front().value, seed);
      return recipe.kind != nullptr ? tensor_of(spec, recipe.kind->value, seed)
                                    : patterns_of(spec, recipe.first_pattern);
    };
    CaseRequest request{recipe.shape, 0, draw(context_->options.seed, number), context_->options.threads};
    if (is_finite)
      request.edit = [](std::string_view /*name*/, Tensor& tensor) { tensor = made_finite(std::move(tensor)); };
    return cases_->instance_at(request, recipe.argument == as_in_example ? Fill() : fill);
  }

  TensorCase make(std::size_t number, const Instance& instance) const {
    TensorCase made = cases_->case_with(instance);
    made.name = name_of(recipes_[number]);
    return made;
  }

  Outputs outputs_of(std::size_t number, const Instance& instance) const {
    return launch_guarded(make(number, instance), cases_->subject().subject.target, first_fill, *context_).outputs;
  }

  static std::size_t wrong_in(const Judge& judge, const Outputs& outputs) {
    return std::ranges::count(judge.marks(outputs).elements, Mark::wrong);
  }

  /// The bound of a long sum in any order may hide a fault, and only the kernel's author knows its order.
  void note_deep_sums(const std::vector<CaseTally>& tallies, Result& result) const {
    constexpr std::uint64_t tree = 64;
    if (cases_->contract().depth != any_order || cases_->subject().has_contractions) return;
    for (std::size_t number = 0; number < recipes_.size() && !context_->is_interrupted(); ++number) {
      const Recipe& recipe = recipes_[number];
      if (recipe.argument != 0 || recipe.kind == nullptr || !tallies[number].refusal.empty()) continue;
      const Instance instance = instance_of(number);
      const Problem& problem = instance.judge->problem();
      if (problem.longest_sum() <= 4 * tree) continue;
      const Judge narrower({instance.judge, &problem}, {instance.judge->precision().stepwise, tree},
                           context_->options.threads);
      if (const std::size_t wrong = wrong_in(narrower, outputs_of(number, instance)); wrong != 0) {
        return result.notes.push_back(fmt::format(
            "it passes only since sums may be in any order. If it adds in a tree, state {}: {} results are then wrong "
            "with {}",
            spell(context_->options.syntax, "sum_depth", std::to_string(tree)), grouped(wrong), name_of(recipe)));
      }
    }
  }

  bool passes_if_finite(const std::vector<CaseTally>& tallies) const {
    for (std::size_t number = 0; number < tallies.size(); ++number) {
      if (!tallies[number].failed()) continue;
      const Instance instance = instance_of(number, true);
      const auto hashes = [](const Instance& of) {
        std::string text;
        for (const Tensor& tensor : of.judge->problem().arguments) text += hash_of(tensor);
        return text;
      };
      if (wrong_in(*instance.judge, outputs_of(number, instance)) != 0 ||
          hashes(instance) == hashes(instance_of(number)))
        return false;
    }
    return true;
  }

  /// An explanation must fit every case, the right ones too. The failing ones come first, since they end most.
  std::string diagnose(const std::vector<CaseTally>& tallies) const {
    if (passes_if_finite(tallies))
      return fmt::format("fails only where an input is infinite or NaN; {} leaves those out",
                         context_->options.syntax == Syntax::flags ? "--finite" : "finite=True");
    Diagnosis diagnosis;
    for (const bool failed : {true, false}) {
      for (std::size_t number = 0; number < tallies.size(); ++number) {
        if (context_->is_interrupted()) return "";
        if (tallies[number].failed() != failed || !tallies[number].refusal.empty() ||
            !diagnosis.has_more_to_learn(failed))
          continue;
        const Instance instance = instance_of(number);
        diagnosis.consider(*instance.judge, outputs_of(number, instance));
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
  bool has_every_pattern_ = !cases_->contract().is_finite;
};

}  // namespace

void check_values(const Cases& cases, const Shapes& given, const RunContext& context, Result& result) {
  ValueRun(cases, given, context).run(result);
}

}  // namespace halfcheck::verify::formula
