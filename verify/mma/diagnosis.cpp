#include "verify/mma/diagnosis.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "verify/mma/oracle.hpp"

namespace halfcheck::verify::mma {
namespace {

struct Candidate {
  std::string name;
  Model model;
};

std::vector<Candidate> candidates(const Instruction& instruction, const Model& expected) {
  std::vector<Candidate> all;
  for (const Architecture& other : architectures) {
    if (has(other, instruction))
      all.push_back({fmt::format("matches --model {}", other.name), adapted(other, instruction).model});
  }
  const auto fault = [&](const char* name) -> Model& { return all.emplace_back(Candidate{name, expected}).model; };
  fault("normalises the terms before it aligns them").normalises = true;
  fault("flushes subnormal operands to zero").flushes = true;
  fault("cuts negative terms away from zero, as a shift in two's complement does").terms = Rounding::down;
  fault("rounds the terms to nearest, and should cut them").terms = Rounding::nearest_even;
  fault("rounds the sum to nearest, and should cut it").sum = Rounding::nearest_even;
  fault("cuts the sum, and should round it to nearest").sum = Rounding::toward_zero;
  fault("has no least exponent for a block").least_exponent = -1000;
  fault("keeps every bit of the sum").cleared_bits = 0;
  for (std::size_t block = instruction.depth(); block != 0; block /= 2) {
    for (const Rounding sum : {Rounding::toward_zero, Rounding::nearest_even, Rounding::down}) {
      const auto add = [&](std::optional<int> fraction_bits) {
        Model model{block, fraction_bits, expected.least_exponent, sum};
        model.cleared_bits = expected.cleared_bits;
        all.push_back({"matches " + describe(model), model});
      };
      add(std::nullopt);
      for (int fraction_bits = 32; fraction_bits >= 10; --fraction_bits) add(fraction_bits);
    }
  }
  return all;
}

}  // namespace

Witness witness_of(const Instruction& instruction, std::uint64_t index, const Observed& seen, std::uint64_t want) {
  Witness witness{index, {}, show(instruction.accumulator, seen.result), show(instruction.accumulator, want)};
  for (const auto& factors : {seen.operands.a, seen.operands.b}) {
    for (std::size_t k = 0; k < instruction.depth(); ++k)
      witness.inputs.push_back(show(instruction.operand, factors.at(k)));
  }
  witness.inputs.push_back(show(instruction.accumulator, seen.operands.c));
  return witness;
}

std::string model_that_fits(const Instruction& instruction, const Model& expected, std::span<const Observed> results) {
  for (const Candidate& candidate : candidates(instruction, expected)) {
    const auto fits = [&](const Observed& each) {
      return is_same(instruction, each.result, result_of(instruction, candidate.model, each.operands));
    };
    if (std::ranges::all_of(results, fits)) return candidate.name;
  }
  return "";
}

std::string explain_command(const Instruction& instruction, const Architecture& architecture, const Witness& witness) {
  std::string command = fmt::format("halfcheck explain {} --model {}", instruction.name, architecture.name);
  for (const Shown& input : witness.inputs) command += " " + input.bits;
  return command;
}

}  // namespace halfcheck::verify::mma
