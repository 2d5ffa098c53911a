#include <cmath>

#include <gmock/gmock.h>
#include <halfcheck/formula.hpp>
#include <halfcheck/half.hpp>

namespace halfcheck {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

const Options small{.shapes = {{3, 40}}, .views = false};

/// A pass that computes each element of `result` from the same element of other tensors.
template <class Compute>
auto pointwise(const char* result, Compute compute) {
  return [=](const halfcheck_call& call) {
    const halfcheck_tensor& output = *halfcheck_tensor_named(&call, result);
    for (std::size_t i = 0; i < output.shape[0] * output.shape[1]; ++i) {
      const auto at = [&](const char* name) {
        return widen(static_cast<const HalfBits*>(halfcheck_tensor_named(&call, name)->data)[i]);
      };
      static_cast<HalfBits*>(output.data)[i] = narrow(compute(at));
    }
  };
}

Reference of(std::function<Term(Term)> formula) {
  return {"mine", {{"x", HALFCHECK_F16, {3, 40}}}, {HALFCHECK_F16}, [formula = std::move(formula)](const auto& x) {
            return std::vector{formula(x[0])};
          }};
}

const Reference cube = of([](Term x) { return named("the square", x * x) * x; });
const auto cubed = pointwise("output", [](auto at) { return at("x") * at("x") * at("x"); });

auto slope_times(float factor) {
  return pointwise("grad_x", [=](auto at) { return factor * at("x") * at("x") * at("grad_output"); });
}

TEST(FormulaApi, BothPassesAreJudged) {
  const Report right = sweep(cube, {.forward = cubed, .backward = slope_times(3)}, small);
  EXPECT_TRUE(right.passed()) << right.summary();
  const Report wrong = sweep(cube, {.forward = cubed, .backward = slope_times(3.001F)}, small);
  EXPECT_THAT(wrong.summary(), HasSubstr("mine/cpu/function/backward-given"));
  EXPECT_GT(wrong.mismatches(), 0U);
}

TEST(FormulaApi, ANamedStepExplainsAFailure) {
  TensorKernel kernel{.forward =
                          pointwise("output", [](auto at) { return widen(narrow(at("x") * at("x"))) * at("x"); })};
  EXPECT_THAT(sweep(cube, kernel, small).diagnosis(), HasSubstr("matches rounding the square to float16"));
  kernel.is_stepwise = true;
  EXPECT_TRUE(sweep(cube, kernel, small).passed());
  kernel.is_stepwise = false;
  EXPECT_TRUE(sweep(of([](Term x) { return rounded(x * x, HALFCHECK_F16) * x; }), kernel, small).passed());
}

TEST(FormulaApi, MovesPutElementsWhereTheyBelong) {
  const auto halves = [](std::size_t first) {
    return of([=](Term x) {
      const Term turned = transpose(x, 0, 1);
      return transpose(concatenate({slice(turned, 0, first, 20), slice(turned, 0, 20 - first, 20)}, 0), 1, 0);
    });
  };
  const TensorKernel copy{.forward = pointwise("output", [](auto at) { return at("x"); })};
  EXPECT_TRUE(sweep(halves(0), copy, small).passed());
  EXPECT_GT(sweep(halves(20), copy, small).mismatches(), 0U);
}

TEST(FormulaApi, ABuiltInOperationIsSweptByName) {
  const auto with = [](float share) {
    return TensorKernel{.forward = pointwise("output", [=](auto at) {
                          return at("gate") / (1 + std::exp(-share * at("gate"))) * at("up");
                        })};
  };
  EXPECT_TRUE(sweep("swiglu", HALFCHECK_F16, with(1), small).passed());
  EXPECT_GT(sweep("swiglu", HALFCHECK_F16, with(1.001F), small).mismatches(), 0U);
}

TEST(FormulaApi, WrongUsageIsNamed) {
  const auto refuses = [](const Reference& reference, const TensorKernel& kernel, const char* cause) {
    EXPECT_THAT([&] { return sweep(reference, kernel); }, ThrowsMessage<std::invalid_argument>(HasSubstr(cause)));
  };
  refuses(cube, {}, "no forward pass");
  refuses(of([](Term x) { return x + transpose(x, 0, 1); }), {.forward = cubed}, "do not broadcast");
  refuses(of([](Term x) { return slice(x, 1, 30, 11); }), {.forward = cubed}, "outside its axis");
  refuses(of([](Term /*x*/) { return Term(1); }), {.forward = cubed}, "needs a tensor");
}

}  // namespace
}  // namespace halfcheck
