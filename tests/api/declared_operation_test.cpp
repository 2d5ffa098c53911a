// A whole tensor operation in one file, as docs/development.md describes it.
#include <gmock/gmock.h>
#include <algorithm>

#include "verify/api/function.hpp"
#include "verify/api/judge.hpp"
#include "verify/tensor/suite.hpp"

namespace halfcheck::verify {
namespace {

class ReluJudge {
 public:
  explicit ReluJudge(Tensor input) : input_(std::move(input)) {}

  Mark oracle_mark(const Outputs& outputs, std::size_t i) const {
    return outputs[0].bits(i) == want(i) ? Mark::right : Mark::wrong;
  }

  Marks marks(const Outputs& outputs) const {
    Marks marks;
    for (std::size_t i = 0; i < input_.size(); ++i) marks.elements.push_back(oracle_mark(outputs, i));
    return marks;
  }

  Witness describe(const Outputs& outputs, std::size_t i) const {
    const Type type = input_.type();
    return {.inputs = {show(type, input_.bits(i))}, .got = show(type, outputs[0].bits(i)), .want = show(type, want(i))};
  }

 private:
  std::uint64_t want(std::size_t i) const {
    return input_.type().format.is_negative(input_.bits(i)) ? 0 : input_.bits(i);
  }

  Tensor input_;
};

const TensorOperation& operation();

/// Every finite pattern, as two rows.
TensorCase every_number(const TensorSubject& subject) {
  const std::size_t columns = subject.type.format.max_finite() + 1;
  Tensor input(TensorSpec(subject.type, {2, columns}));
  for (std::size_t i = 0; i < input.size(); ++i)
    input.set_bits(i, subject.type.format.with_sign(i >= columns, i % columns));
  TensorCase made = judged_by(std::make_shared<ReluJudge>(input));
  made.inputs = {input};
  made.outputs = {{input.spec()}};
  made.launch = subject.kernel;
  return made;
}

std::vector<Check> sweep_kernel(const TensorSubject& subject, const Settings& /*settings*/) {
  Check check = operation().blank_check(subject.target, subject.name, "exact");
  check.run = [subject](RunContext& context, Result& result) {
    run_suite({.size = 1, .make = [&](std::size_t) { return every_number(subject); }}, subject.target, context, result);
  };
  return {check};
}

Check judge_given(const Settings& settings) {
  const Tensor input = settings.tensor("input", operation().types).tensor;
  const GivenTensor output = settings.tensor("output", {input.type()});
  output.require_shape(input.shape(), "that of " + settings.spell("input"));
  TensorCase made = judged_by(std::make_shared<ReluJudge>(input));
  made.outputs = {{input.spec()}};
  made.given = std::make_shared<Outputs>(Outputs{output.tensor});
  Check check = operation().blank_check(Target::cpu, "given", "exact");
  check.run = [made](RunContext& context, Result& result) { run_given({made}, context, result); };
  return check;
}

const TensorOperation& operation() {
  static const TensorOperation declared{.name = "relu",
                                        .family = "activations",
                                        .contract_source = "max(x, 0)",
                                        .types = {F16::type, BF16::type},
                                        .arguments = {{"input", {"rows", "columns"}}},
                                        .results = {{"output", {"rows", "columns"}}},
                                        .usage = "--input X --output Y",
                                        .sweep = sweep_kernel,
                                        .judge = judge_given};
  return declared;
}

Result sweep_with_threshold(Type type, std::uint16_t least) {
  std::vector<std::uint16_t> results;
  ArrayExchange exchange(Target::cpu, nullptr, [&](TensorCall& call) {
    const TensorRef& input = call.arguments.at(0);
    EXPECT_EQ(input.spec.strides, (Extents{input.spec.shape.at(1), 1}));
    results.resize(input.spec.size());
    std::transform(input.as<std::uint16_t>(), input.as<std::uint16_t>() + results.size(), results.begin(),
                   [&](std::uint16_t bits) -> std::uint16_t { return bits >= least && bits < 0x8000 ? bits : 0; });
    call.results.at(0).data = results.data();
    return std::nullopt;
  });
  RunContext context;
  return run_check(
      checks_of_function({.tensor = &operation()}, {"mine", Target::cpu, type}, Settings(), exchange).at(0), context);
}

TEST(DeclaredOperation, SweepsAFunctionInEachOfItsTypes) {
  for (const Type type : operation().types) {
    const Result right = sweep_with_threshold(type, 0);
    EXPECT_EQ(right.id, "relu/cpu/mine");
    EXPECT_EQ(right.status, Status::pass) << right.reason;
    EXPECT_EQ(right.cases, 2 * type.format.infinity());
    const auto min_normal = static_cast<std::uint16_t>(type.format.min_normal());
    EXPECT_EQ(sweep_with_threshold(type, min_normal).mismatches, min_normal - 1U);
  }
}

TEST(DeclaredOperation, JudgesGivenTensorsAndNamesOptionsAsTheUserDoes) {
  Tensor tensor(F16::type, 3);
  tensor.set_bits(2, 0xbc00);
  Settings settings(Syntax::keywords);
  settings.set("input", tensor);
  EXPECT_THAT([&] { operation().judge(settings); },
              testing::ThrowsMessage<UsageError>(testing::StrEq("output is needed")));
  settings.set("output", tensor);
  RunContext context;
  const Result result = run_check(check_of(operation(), settings), context);
  EXPECT_EQ(result.mismatches, 1U);
  EXPECT_EQ(result.witnesses.at(0).got.value, "-1");

  settings.set("input", Tensor(F16::type, 3));
  EXPECT_NE(check_of(operation(), settings).inputs, result.inputs);
  settings.set("grad_input", tensor);
  EXPECT_THROW(check_of(operation(), settings), UsageError);
}

}  // namespace

}  // namespace halfcheck::verify
