#include "properties/instance_norm_laws.hpp"

#include <algorithm>
#include <cmath>

#include "properties/patterns.hpp"
#include "verify/numbers/seeded.hpp"
#include "verify/numbers/value.hpp"
#include "verify/run/device/guarded_buffer.hpp"
#include "verify/tensor/launch.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::properties {
namespace {

namespace norm = verify::instance_norm;
using verify::Tensor;

/// A small problem whose planes have a generated mean and spread. It shrinks toward one short plane.
norm::Problem generated_problem(const norm::Variant& variant) {
  const auto up_to = [](std::size_t most, const char* name) {
    return *rc::gen::inRange<std::size_t>(1, most + 1).as(name);
  };
  norm::Recipe recipe;
  recipe.norm = {.images = up_to(3, "images"),
                 .channels = up_to(16, "channels"),
                 .height = up_to(5, "height"),
                 .width = up_to(40, "width"),
                 .epsilon = *rc::gen::element(1e-5, 1e-3, 1e-12).as("epsilon")};
  if (!variant.takes_single_elements && recipe.norm.plane_size() == 1) recipe.norm.width = 2;
  if (variant.has_leaky_relu) recipe.norm.negative_slope = *rc::gen::element(1.0F, 0.1F, 0.0F).as("slope");
  const double mean = (*finite_pattern(verify::F16::type).as("mean")).value();
  const double spread = (*finite_pattern(verify::F16::type).as("spread")).value();
  recipe.input = [=](std::size_t, std::size_t, std::uint64_t random) {
    return std::clamp(mean + spread * verify::noise(random), -65504.0, 65504.0);
  };
  recipe.scale = recipe.bias = [](std::size_t, std::uint64_t random) { return verify::noise(random); };
  return make_problem(recipe, variant, *rc::gen::arbitrary<std::uint32_t>().as("seed"));
}

void transform(Tensor& tensor, double factor, double shift) {
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    tensor.set_bits(i, verify::nearest_bits(tensor.type().format, factor * verify::Values(tensor)[i] + shift));
  }
}

/// Whole numbers up to 8 in size, which a shift or a scaling leaves exact in half.
norm::Problem problem_of_whole_numbers(const norm::Variant& variant) {
  norm::Problem problem = generated_problem(variant);
  verify::Draws draws(*rc::gen::arbitrary<std::uint32_t>().as("seed of the inputs"));
  for (std::size_t i = 0; i < problem.input.size(); ++i) {
    problem.input.set_bits(i,
                           verify::nearest_bits(problem.input.type().format, static_cast<double>(draws.below(17)) - 8));
  }
  return problem;
}

/// What a kernel gave for a problem: its output, or the input's gradient.
class Answer {
 public:
  Answer(const norm::NormSubject& subject, const verify::RunContext& context, norm::Problem given)
      : problem(std::move(given)),
        result(launch_guarded(make_case(problem, subject, 1), subject.target, verify::first_fill, context)
                   .outputs.front()),
        role_(problem.has_backward() ? norm::Role::grad_input : norm::Role::output),
        reference_(problem, subject.contract, 1) {}

  double at(std::size_t i) const { return verify::Values(result)[i]; }

  /// How far a right result may be from the true one. Infinite unless that is defined, and safely in range.
  double slack(std::size_t i) const {
    const norm::Expected expected = reference_.expected(role_, i, result.type(), reference_.allowance(role_));
    const double reach = std::abs(expected.value) + expected.error;
    if (!(reach < verify::to_double(result.type(), result.type().format.max_finite()) / 2)) return HUGE_VAL;
    // An activation may round a second time.
    return expected.error + 4 * norm::rounding_error(result.type(), reach);
  }

  const norm::Problem problem;
  const Tensor result;

 private:
  norm::Role role_;
  norm::Reference reference_;
};

/// A right kernel need not repeat its bits, so two answers agree if their bounds allow for the difference.
void assert_agreement(const Answer& first, std::size_t i, const Answer& second, std::size_t j, double sign = 1) {
  const double slack = first.slack(i) + second.slack(j);
  if (std::isfinite(slack)) RC_ASSERT(std::abs(first.at(i) - sign * second.at(j)) <= slack);
}

void assert_agreement(const Answer& first, const Answer& second, double sign = 1) {
  for (std::size_t i = 0; i < first.result.size(); ++i) assert_agreement(first, i, second, i, sign);
}

class Laws {
 public:
  Laws(norm::NormSubject subject, const verify::RunContext& context)
      : subject_(std::move(subject)), context_(&context) {}

  void stays_inside_the_bound() const {
    const verify::TensorCase made = make_case(generated_problem(subject_.variant), subject_, 1);
    const verify::Launched launched = launch_guarded(made, subject_.target, verify::first_fill, *context_);
    RC_ASSERT(launched.out_of_bounds.empty());
    RC_ASSERT(std::ranges::count(made.judge(launched.outputs).elements, verify::Mark::wrong) == 0);
  }

  void keeps_planes_apart() const {
    norm::Problem problem = generated_problem(subject_.variant);
    const Answer before = answer(problem);
    const auto changed = *rc::gen::inRange<std::size_t>(0, problem.input.size()).as("changed element");
    problem.input.set_bits(changed, (*any_pattern(problem.input.type()).as("new value")).bits);
    const Answer after = answer(problem);
    for (std::size_t i = 0; i < problem.input.size(); ++i) {
      if (problem.plane_at(i) != problem.plane_at(changed)) assert_agreement(before, i, after, i);
    }
  }

  void is_odd_in_its_weights() const {
    norm::Problem problem = generated_problem(subject_.variant);
    problem.norm.negative_slope = 1;
    const Answer before = answer(problem);
    transform(problem.scale, -1, 0);
    transform(problem.bias, -1, 0);
    assert_agreement(before, answer(problem), -1);
  }

  void ignores_an_exact_shift() const {
    norm::Problem problem = problem_of_whole_numbers(subject_.variant);
    const Answer before = answer(problem);
    transform(problem.input, 1, pick(0, problem.input.type() == verify::BF16::type ? 248 : 2040));
    assert_agreement(before, answer(problem));
  }

  void ignores_an_exact_scaling() const {
    norm::Problem problem = problem_of_whole_numbers(subject_.variant);
    const Answer before = answer(problem);
    const double factor = std::ldexp(1.0, pick(0, 12) * (pick(0, 1) == 0 ? 1 : -1));
    transform(problem.input, factor, 0);
    problem.norm.epsilon *= factor * factor;
    assert_agreement(before, answer(problem));
  }

  void is_finite_well_inside_the_range() const {
    const Answer given = answer(generated_problem(subject_.variant));
    for (std::size_t i = 0; i < given.result.size(); ++i) {
      if (std::isfinite(given.slack(i))) RC_ASSERT(std::isfinite(given.at(i)));
    }
  }

  void gives_the_same_in_both_layouts() const {
    const Answer first = answer(generated_problem(subject_.variant));
    const norm::Problem& problem = first.problem;
    norm::Problem other = problem;
    other.norm.layout = problem.norm.layout == Layout::channels_first ? Layout::channels_last : Layout::channels_first;
    const auto moved = [&](std::size_t i) { return other.offset(problem.plane_at(i), problem.position_at(i)); };
    for (std::size_t i = 0; i < problem.input.size(); ++i) {
      other.input.set_bits(moved(i), problem.input.bits(i));
      if (problem.has_backward()) other.grad_output.set_bits(moved(i), problem.grad_output.bits(i));
    }
    const Answer second = answer(other);
    for (std::size_t i = 0; i < problem.input.size(); ++i) assert_agreement(first, i, second, moved(i));
  }

  void spreads_a_non_finite_input() const {
    norm::Problem problem = generated_problem(subject_.variant);
    const verify::Type type = problem.input.type();
    const auto corrupted = *rc::gen::inRange<std::size_t>(0, problem.input.size()).as("corrupted element");
    const PatternClass kind = *rc::gen::arbitrary<bool>().as("is NaN") ? PatternClass::nan : PatternClass::infinity;
    problem.input.set_bits(corrupted, (*pattern_of_class(type, kind).as("new value")).bits);
    const Tensor result = answer(problem).result;
    for (std::size_t i = 0; i < result.size(); ++i) {
      if (problem.plane_at(i) == problem.plane_at(corrupted)) RC_ASSERT(result.type().format.is_nan(result.bits(i)));
    }
  }

  void returns_the_bias_on_a_constant_plane() const {
    norm::Problem problem = generated_problem(subject_.variant);
    problem.norm.negative_slope = 1;
    const Pattern constant = *finite_pattern(problem.input.type()).as("constant");
    for (std::size_t i = 0; i < problem.input.size(); ++i) problem.input.set_bits(i, constant.bits);
    const Tensor result = answer(problem).result;
    for (std::size_t i = 0; i < result.size(); ++i) {
      const double bias = verify::Values(problem.bias)[problem.plane_at(i) % problem.norm.channels];
      RC_ASSERT(verify::Values(result)[i] == verify::nearest(result.type(), bias));
    }
  }

 private:
  Answer answer(const norm::Problem& problem) const { return {subject_, *context_, problem}; }

  norm::NormSubject subject_;
  const verify::RunContext* context_;
};

}  // namespace

std::vector<Law> instance_norm_laws(const norm::NormSubject& subject, const verify::RunContext& context,
                                    bool takes_both_layouts) {
  std::vector<Law> all;
  const auto add = [&](const char* name, void (Laws::*body)() const) {
    all.push_back({name, [laws = Laws(subject, context), body] { (laws.*body)(); }});
  };
  add("every element lies inside its bound", &Laws::stays_inside_the_bound);
  add("an input changes no other plane", &Laws::keeps_planes_apart);
  add("negating scale and bias negates the result", &Laws::is_odd_in_its_weights);
  add("a non-finite input makes its plane NaN", &Laws::spreads_a_non_finite_input);
  if (subject.contract.accuracy == Accuracy::tight && !subject.variant.backward) {
    add("a constant plane gives the bias", &Laws::returns_the_bias_on_a_constant_plane);
  }
  add("a result is finite where the true one is well inside the range", &Laws::is_finite_well_inside_the_range);
  add("an exact shift changes nothing", &Laws::ignores_an_exact_shift);
  if (!subject.variant.backward)
    add("scaling the input by 2^k and epsilon by 4^k changes nothing", &Laws::ignores_an_exact_scaling);
  if (takes_both_layouts) add("the layouts agree", &Laws::gives_the_same_in_both_layouts);
  return all;
}

}  // namespace halfcheck::properties
