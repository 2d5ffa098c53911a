#include "properties/instance_norm_laws.hpp"

#include <algorithm>
#include <cmath>

#include "properties/patterns.hpp"
#include "verify/device/guarded_buffer.hpp"
#include "verify/tensor/launch.hpp"

namespace halfcheck::properties {
namespace {

namespace norm = verify::instance_norm;
using norm::Problem;
using verify::Tensor;

/// A small problem whose planes have a generated mean and spread. It shrinks toward one short plane.
Problem generated_problem(const norm::Variant& variant) {
  const auto up_to = [](std::size_t most, const char* name) {
    return *rc::gen::inRange<std::size_t>(1, most + 1).as(name);
  };
  norm::Recipe recipe;
  recipe.norm = {.images = up_to(3, "images"),
                 .channels = up_to(16, "channels"),
                 .height = up_to(5, "height"),
                 .width = up_to(40, "width"),
                 .epsilon = *rc::gen::element(1e-5, 1e-3, 1e-12).as("epsilon")};
  if (variant.has_leaky_relu) recipe.norm.negative_slope = *rc::gen::element(1.0F, 0.1F, 0.0F).as("slope");
  const double mean = (*finite_pattern(verify::F16::type).as("mean")).value();
  const double spread = (*finite_pattern(verify::F16::type).as("spread")).value();
  recipe.input = [=](std::size_t, std::size_t, std::uint64_t random) {
    return std::clamp(mean + spread * norm::noise(random), -65504.0, 65504.0);
  };
  recipe.scale = recipe.bias = [](std::size_t, std::uint64_t random) { return norm::noise(random); };
  return make_problem(recipe, variant, *rc::gen::arbitrary<std::uint32_t>().as("seed"));
}

void multiply(Tensor& tensor, double factor) {
  for (std::size_t i = 0; i < tensor.size(); ++i) {
    tensor.set_bits(i, norm::nearest_bits(tensor.type(), factor * norm::Values(tensor)[i]));
  }
}

class Laws {
 public:
  Laws(norm::NormSubject subject, const verify::RunContext& context)
      : subject_(std::move(subject)), context_(&context) {}

  void stays_inside_the_bound() const {
    const verify::TensorCase made =
        make_case(generated_problem(subject_.variant), subject_.contract, subject_.kernel, 1);
    const verify::Launched launched = launch_guarded(made, subject_.target, verify::first_fill, *context_);
    RC_ASSERT(launched.trespass.empty());
    RC_ASSERT(std::ranges::count(made.judge(launched.outputs).elements, verify::Mark::wrong) == 0);
  }

  void keeps_planes_apart() const {
    Problem problem = generated_problem(subject_.variant);
    const Tensor before = run(problem);
    const auto changed = *rc::gen::inRange<std::size_t>(0, problem.input.size()).as("changed element");
    problem.input.set_bits(changed, (*any_pattern(problem.input.type()).as("new value")).bits);
    const Tensor after = run(problem);
    for (std::size_t i = 0; i < before.size(); ++i) {
      if (problem.plane_at(i) != problem.plane_at(changed)) RC_ASSERT(after.bits(i) == before.bits(i));
    }
  }

  void is_odd_in_its_weights() const {
    Problem problem = generated_problem(subject_.variant);
    problem.norm.negative_slope = 1;
    const Tensor before = run(problem);
    multiply(problem.scale, -1);
    multiply(problem.bias, -1);
    const Tensor after = run(problem);
    for (std::size_t i = 0; i < before.size(); ++i) RC_ASSERT(norm::Values(after)[i] == -norm::Values(before)[i]);
  }

  void spreads_a_non_finite_input() const {
    Problem problem = generated_problem(subject_.variant);
    const verify::Type type = problem.input.type();
    const auto spoilt = *rc::gen::inRange<std::size_t>(0, problem.input.size()).as("spoilt element");
    const PatternClass kind = *rc::gen::arbitrary<bool>().as("is NaN") ? PatternClass::nan : PatternClass::infinity;
    problem.input.set_bits(spoilt, (*pattern_of_class(type, kind).as("new value")).bits);
    const Tensor result = run(problem);
    for (std::size_t i = 0; i < result.size(); ++i) {
      if (problem.plane_at(i) == problem.plane_at(spoilt)) RC_ASSERT(type.format.is_nan(result.bits(i)));
    }
  }

  void returns_the_bias_on_a_constant_plane() const {
    Problem problem = generated_problem(subject_.variant);
    problem.norm.negative_slope = 1;
    const Pattern constant = *finite_pattern(problem.input.type()).as("constant");
    for (std::size_t i = 0; i < problem.input.size(); ++i) problem.input.set_bits(i, constant.bits);
    const Tensor result = run(problem);
    for (std::size_t i = 0; i < result.size(); ++i) {
      const double bias = norm::Values(problem.bias)[problem.plane_at(i) % problem.norm.channels];
      RC_ASSERT(norm::Values(result)[i] == norm::nearest(result.type(), bias));
    }
  }

 private:
  /// The output, or the input's gradient.
  Tensor run(const Problem& problem) const {
    const verify::TensorCase made = make_case(problem, subject_.contract, subject_.kernel, 1);
    return launch_guarded(made, subject_.target, verify::first_fill, *context_).outputs.front();
  }

  norm::NormSubject subject_;
  const verify::RunContext* context_;
};

}  // namespace

std::vector<Law> instance_norm_laws(const norm::NormSubject& subject, const verify::RunContext& context) {
  std::vector<Law> all;
  const auto add = [&](const char* name, void (Laws::*body)() const) {
    all.push_back({name, [laws = Laws(subject, context), body] { (laws.*body)(); }});
  };
  add("every element lies inside its bound", &Laws::stays_inside_the_bound);
  add("an input changes no other plane", &Laws::keeps_planes_apart);
  add("negating scale and bias negates the result", &Laws::is_odd_in_its_weights);
  add("a non-finite input makes its plane NaN", &Laws::spreads_a_non_finite_input);
  if (subject.contract.accuracy == norm::Accuracy::tight && !subject.variant.backward) {
    add("a constant plane gives the bias", &Laws::returns_the_bias_on_a_constant_plane);
  }
  return all;
}

}  // namespace halfcheck::properties
