// A formula in slabs has the balls of the whole one, and never stores much.
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "tests/support/laws.hpp"
#include "verify/numbers/seeded.hpp"
#include "verify/tensor/formula/evaluate.hpp"
#include "verify/tensor/formula/gradient.hpp"
#include "verify/tensor/formula/layers/products.hpp"
#include "verify/tensor/formula/rearrange.hpp"

namespace halfcheck::verify::formula {
namespace {

struct Graph {
  Draws draws;
  Formula formula{};
  std::vector<Tensor> arguments{};

  Term input(const Extents& shape) {
    Tensor& tensor = arguments.emplace_back(TensorSpec(F16::type, shape));
    for (std::size_t i = 0; i < tensor.size(); ++i) tensor.set_bits(i, nearest_bits(binary16, noise(draws.next())));
    return argument(formula, arguments.size() - 1, tensor.spec());
  }

  std::size_t extent() { return 1 + draws.below(6); }

  /// Any strides that stay inside, so that axes overlap, run backward and wrap round.
  Term any_view(Term x) {
    const Extents shape{extent(), extent(), extent()};
    std::vector<std::int64_t> strides;
    std::size_t room = x.node().size() - 1;
    std::size_t offset = 0;
    for (const std::size_t count : shape) {
      const std::size_t stride = draws.below(room / count + 1);
      const bool is_backward = draws.below(3) == 0;
      strides.push_back(static_cast<std::int64_t>(is_backward ? 0 - stride : stride));
      offset += is_backward ? stride * (count - 1) : 0;
      room -= stride * (count - 1);
    }
    return view(x, shape, strides, offset + draws.below(room + 1));
  }

  /// It keeps three axes.
  Term step_after(Term x) {
    const Extents shape = x.shape();
    const std::size_t axis = draws.below(3);
    switch (draws.below(10)) {
      case 0: return any_view(x);
      case 1: return transposed(x, axis, draws.below(3));
      case 2: return reshape(x, {shape[2], shape[0], shape[1]});
      case 3: return slice(x, axis, shape[axis] - 1, (shape[axis] + 1) / 2, -2);
      case 4: return x - apply(Step::mean, {x});
      case 5: return apply(Step::running_sum, {x});
      case 6: return concatenate({x, apply(Step::tanh, {x})}, axis);
      case 7: return with_shared_sums(Step::add, contract(x, input({extent(), shape[2]})), input({1}));
      case 8: return contract(x, x);
      default: return cast(x * input({shape[1], 1}), F16::type);
    }
  }
};

/// The sums of a contraction, in double, may be in another order.
bool are_alike(const std::vector<Ball>& whole, const std::vector<Ball>& in_slabs) {
  return std::ranges::equal(whole, in_slabs, [](Ball a, Ball b) {
    return a.is_unknown() ? b.is_unknown()
                          : std::abs(a.value - b.value) + std::abs(a.radius - b.radius) <= 1e-6 * a.radius;
  });
}

std::size_t most_held(const Plan& plan) {
  const std::vector<std::vector<std::size_t>> last_reads = plan.last_reads();
  std::size_t held = 0;
  std::size_t most = 0;
  for (std::size_t id = 0; id <= plan.result(); ++id) {
    most = std::max(most, held += plan.is_stored(id) ? plan.node(id).size() : 0);
    for (const std::size_t done : last_reads[id]) held -= plan.node(done).size();
  }
  return most;
}

TEST(FormulaInSlabs, ARandomGraphHasTheSameBalls) {
  int sliced = 0;
  const auto body = [&] {
    Graph graph{Draws(*rc::gen::arbitrary<std::uint64_t>())};
    Term x = contract(graph.input({graph.extent(), 7, 2}), graph.input({9, 2}));
    for (int steps = *rc::gen::inRange(1, 6); steps > 0; --steps) x = graph.step_after(x);
    x = apply(Step::sum, {x});
    const Plan whole(graph.formula, x.id, {.stepwise = F16::type}, F16::type);
    const Plan slabs = whole.in_slabs(*rc::gen::inRange<std::size_t>(16, 100));
    sliced += slabs.result() != whole.result() ? 1 : 0;
    RC_ASSERT(are_alike(evaluate(whole, graph.arguments, 1), evaluate(slabs, graph.arguments, 1)));
  };
  EXPECT_TRUE(tests::holds({"slabs change no ball", body}, 1000));
  EXPECT_GT(sliced, 700);
}

TEST(FormulaInSlabs, AttentionAndItsGradientsNeverHoldOneHeadsScores) {
  constexpr std::size_t length = 203;
  Graph graph{Draws(1)};
  const Term output = attention_of({.query = graph.input({1, 4, length, 2}),
                                    .key = graph.input({1, 2, length, 2}),
                                    .value = graph.input({1, 2, length, 2}),
                                    .is_causal = true});
  Formula& formula = graph.formula;
  formula.results = {output.id};
  make_backward(formula, 3, {F16::type}, {{0, "query"}, {1, "key"}, {2, "value"}}, {F16::type});
  graph.input(output.shape());
  formula.results.push_back(output.id);
  for (const std::size_t result : formula.results) {
    const Plan whole(formula, result, {.rounded = std::pair{output.operand(0).id, BF16::type}}, F16::type);
    const Plan slabs = whole.in_slabs(4096);
    EXPECT_GT(most_held(whole), 4 * length * length);
    EXPECT_LT(most_held(slabs), length * length);
    EXPECT_TRUE(are_alike(evaluate(whole, graph.arguments, 1), evaluate(slabs, graph.arguments, 1)));
  }
}

}  // namespace
}  // namespace halfcheck::verify::formula
