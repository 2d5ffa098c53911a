// No float32 evaluation of a formula leaves its balls, whatever the order of its sums, and with or without FMA.
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "tests/support/laws.hpp"
#include "verify/numbers/seeded.hpp"
#include "verify/tensor/formula/judge.hpp"

namespace halfcheck::verify::formula {
namespace {

constexpr std::size_t rows = 3;

/// A formula, with one float32 evaluation of each node.
class Trial {
 public:
  Trial(std::uint64_t seed, std::size_t columns) : draws_(seed), columns_(columns) {
    for (std::size_t k = 0; k < 2; ++k) {
      Tensor& tensor = arguments.emplace_back(TensorSpec(BF16::type, {rows, columns}));
      const double spread = std::ldexp(1.0, static_cast<int>(draws_.below(k == 0 ? 9 : 200)) - (k == 0 ? 4 : 120));
      const double offset = draws_.below(4) == 0 ? 100 * spread : 0;
      Floats values;
      for (std::size_t i = 0; i < tensor.size(); ++i) {
        const double rare = std::array{0.0, -HUGE_VAL, HUGE_VAL, double{NAN}}.at(draws_.below(4));
        tensor.set_bits(i,
                        nearest_bits(bfloat16, draws_.below(64) == 0 ? rare : offset + spread * noise(draws_.next())));
        values.push_back(static_cast<float>(Values(tensor)[i]));
      }
      made_.push_back({argument(formula, k, tensor.spec()), values});
    }
  }

  void add_a_step() {
    const Made a = pick();
    const Made b = pick();
    const Made c = pick();
    const std::uint64_t kind = draws_.below(8);
    if (kind == 0) return add_reduction(a);
    if (kind == 1) {
      const bool fuses = draws_.below(2) == 0;
      return add(a.term * b.term + c.term, [&](std::size_t i) {
        return fuses ? std::fma(a.values[i], b.values[i], c.values[i]) : a.values[i] * b.values[i] + c.values[i];
      });
    }
    if (kind == 2) {
      return add(apply(Step::select, {apply(Step::less, {a.term, b.term}), c.term, a.term * constant(a.term, 0.1)}),
                 [&](std::size_t i) { return a.values[i] < b.values[i] ? c.values[i] : a.values[i] * 0.1F; });
    }
    if (kind == 3)
      return add(cast(a.term, F16::type) + b.term,
                 [&](std::size_t i) { return static_cast<float>(nearest(F16::type, a.values[i])) + b.values[i]; });
    const auto step = static_cast<Step>(static_cast<int>(Step::add) +
                                        draws_.below(static_cast<int>(Step::less) - static_cast<int>(Step::add)));
    const bool is_binary = step <= Step::divide || step == Step::maximum;
    add(apply(is_product(step) ? Step::multiply : step, is_binary ? std::vector{a.term, b.term} : std::vector{a.term}),
        [&](std::size_t i) { return real_step(step, a.values[i], b.values[i]); });
  }

  std::size_t result() const { return made_.back().term.id; }
  const std::vector<float>& values() const { return made_.back().values; }

  Formula formula;
  std::vector<Tensor> arguments;

 private:
  using Floats = std::vector<float>;
  struct Made {
    Term term;
    Floats values;
  };

  const Made& pick() { return draws_.below(2) == 0 ? made_.back() : made_[draws_.below(made_.size())]; }

  template <class At>
  void add(Term term, At at) {
    Floats values(rows * columns_);
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = at(i);
    made_.push_back({term, values});
  }

  /// Any two partial results may be joined next.
  void add_reduction(const Made& a) {
    const Step step = std::array{Step::sum, Step::mean, Step::greatest}.at(draws_.below(3));
    Floats totals;
    for (const float* row = a.values.data(); totals.size() < rows; row += columns_) {
      Floats parts(row, row + columns_);
      for (const bool is_chain = draws_.below(2) == 0; parts.size() > 1; parts.pop_back()) {
        std::swap(parts.back(), parts[1 + draws_.below(parts.size() - 1)]);
        float& into = parts[is_chain ? 0 : draws_.below(parts.size() - 1)];
        into = real_step(step == Step::greatest ? Step::maximum : Step::add, into, parts.back());
      }
      totals.push_back(step == Step::mean ? parts[0] * (1 / static_cast<float>(columns_)) : parts[0]);
    }
    add(view(apply(step, {a.term}), {rows, columns_}, {1, 0}), [&](std::size_t i) { return totals[i / columns_]; });
  }

  Draws draws_;
  std::size_t columns_;
  std::vector<Made> made_;
};

TEST(Formula, NoFloatEvaluationOfARandomGraphLeavesItsBall) {
  std::uint64_t judged = 0;
  std::uint64_t all = 0;
  const auto body = [&] {
    Trial trial(*rc::gen::arbitrary<std::uint64_t>(), *rc::gen::inRange<std::size_t>(1, 200));
    for (int steps = *rc::gen::inRange(1, 12); steps > 0; --steps) trial.add_a_step();
    trial.formula.results = {trial.result()};
    Outputs outputs{Tensor(F32::type, trial.values().size())};
    for (std::size_t i = 0; i < trial.values().size(); ++i)
      outputs[0].set_bits(i, std::bit_cast<std::uint32_t>(trial.values()[i]));
    Judge judge(std::make_shared<const Problem>(Problem{trial.formula, trial.arguments, {F32::type}}), {}, 1);
    const std::vector<Mark> marks = judge.marks(outputs).elements;
    const auto wrong = std::ranges::find(marks, Mark::wrong);
    if (wrong != marks.end()) {
      const Witness witness = judge.describe(outputs, wrong - marks.begin());
      std::string steps;
      for (const Node& node : trial.formula.nodes)
        steps += fmt::format(" {}{}", static_cast<int>(node.step), node.operands);
      RC_FAIL(fmt::format("{}: {}, {}: got {}, want {}; steps{}", witness.place, witness.inputs[0].value,
                          witness.inputs[1].value, witness.got.value, witness.want.value, steps));
    }
    RC_ASSERT(judge.oracle_mark(outputs, 0) == marks[0]);
    judged += std::ranges::count(marks, Mark::right);
    all += marks.size();
  };
  EXPECT_TRUE(tests::holds({"a float32 evaluation lies in its ball", body}, 20000));
  EXPECT_GT(judged, all * 2 / 3);
}

TEST(Formula, TheCanaryLiesJustOutsideTheBound) {
  Problem problem{.arguments = {Tensor(F32::type, 1)}, .result_types = {F32::type}};
  problem.arguments[0].set_bits(0, std::bit_cast<std::uint32_t>(1.5F));
  problem.formula.results = {apply(Step::exp, {argument(problem.formula, 0, problem.arguments[0].spec())}).id};
  const Judge judge(std::make_shared<const Problem>(problem), {}, 1);
  Outputs outputs{Tensor(F32::type, 1)};
  for (const std::uint64_t inward : {0, 2}) {
    outputs[0].set_bits(0, judge.just_outside(0) - inward);
    EXPECT_EQ(judge.marks(outputs).elements[0], inward == 0 ? Mark::wrong : Mark::right);
  }
}

}  // namespace
}  // namespace halfcheck::verify::formula
