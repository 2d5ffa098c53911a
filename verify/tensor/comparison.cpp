#include "verify/tensor/comparison.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/run/device/guarded_buffer.hpp"

namespace halfcheck::verify {
namespace {

struct Comparison {
  struct Output {
    Tensor tensor;
    std::string name;
    std::size_t first_element;
  };
  std::vector<Output> other;

  Marks marks(const Outputs& outputs) const {
    Marks found{.elements = std::vector<Mark>(other.back().first_element + other.back().tensor.size(), Mark::right)};
    for (std::size_t k = 0; k < other.size(); ++k) {
      const Tensor& want = other[k].tensor;
      if (outputs[k] == want) continue;
      for (std::size_t i = 0; i < want.size(); ++i) {
        if (outputs[k].bits(i) != want.bits(i)) found.elements[other[k].first_element + i] = Mark::wrong;
      }
    }
    return found;
  }

  /// An element's value speaks before its companion.
  Witness describe(const Outputs& outputs, std::size_t element) const {
    Witness witness;
    for (std::size_t k = 0; k < other.size() && witness.got.bits == witness.want.bits; ++k) {
      const auto& [want, name, first] = other[k];
      const std::size_t index = element - first;
      if (element < first || index >= want.size()) continue;
      Extents position = want.shape();
      for (std::size_t axis = position.size(), rest = index; axis-- > 0; rest /= want.shape()[axis])
        position[axis] = rest % want.shape()[axis];
      witness = {.got = show(want.type(), outputs[k].bits(index)),
                 .want = show(want.type(), want.bits(index)),
                 .place = fmt::format("{}[{}]", name, fmt::join(position, ", "))};
    }
    return witness;
  }
};

}  // namespace

Launched launch_other(TensorCase tensor_case, Target target, const RunContext& context) try {
  tensor_case.launch = [launch = tensor_case.launch](TensorCall call) {
    call.is_for_other = true;
    launch(call);
  };
  Launched launched = launch_guarded(tensor_case, target, second_fill, context);
  if (!launched.out_of_bounds.empty()) launched.out_of_bounds = "the other " + launched.out_of_bounds;
  return launched;
} catch (const Refusal& refusal) {
  throw Refusal(fmt::format("the other: {}", refusal.what()));
}

bool is_taken(const TensorCase& tensor_case, Target target, const RunContext& context) try {
  launch_guarded(tensor_case, target, first_fill, context);
  if (context.options.compares_kernels) launch_other(tensor_case, target, context);
  return true;
} catch (const Refusal&) {
  return false;
}

void compare_with(Outputs other, TensorCase& tensor_case) {
  const auto comparison = std::make_shared<Comparison>();
  for (std::size_t k = 0, first = 0; k < other.size(); ++k) {
    if (k != 0 && !tensor_case.outputs[k].companion) first += comparison->other.back().tensor.size();
    comparison->other.push_back({std::move(other[k]), tensor_case.output_name(k), first});
  }
  tensor_case.judge = std::bind_front(&Comparison::marks, comparison);
  tensor_case.describe = std::bind_front(&Comparison::describe, comparison);
  tensor_case.just_outside = [comparison](std::size_t element) {
    return comparison->other[0].tensor.bits(element) ^ 1;
  };
  tensor_case.diagnose = nullptr;
  tensor_case.judge_one = tensor_case.oracle = nullptr;
  tensor_case.review = nullptr;
}

Check as_comparison(Check check) {
  check.describe = [describe = check.describe](Result& result) {
    describe(result);
    result.contract = "the same bits as the other";
    result.contract_source = "the other implementation";
  };
  check.run = [run = check.run](RunContext& context, Result& result) {
    RunContext own = context;
    own.options.compares_kernels = true;
    run(own, result);
  };
  check.lawful.reset();
  return check;
}

}  // namespace halfcheck::verify
