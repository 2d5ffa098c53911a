#include "verify/mma/model.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "verify/system/enum_names.hpp"
#include "verify/system/names.hpp"

namespace halfcheck::verify::mma {

const Instruction* find_instruction(std::string_view name) {
  const auto* const found = std::ranges::find(instructions, name, &Instruction::name);
  return found == instructions.end() ? nullptr : found;
}

Architecture adapted(Architecture row, const Instruction& instruction) {
  row.model.block = row.model.block * instruction.depth() / 16;
  if (instruction.operand.is_small_float()) {
    row.model.fraction_bits = 13;
    row.model.cleared_bits = F32::format.fraction_bits - 13;
  }
  row.model.least_exponent += instruction.accumulator.format.min_exponent() - F32::format.min_exponent();
  if (instruction.accumulator == F16::type) row.model.sum = Rounding::nearest_even;
  return row;
}

Architecture architecture_for(const Instruction& instruction, const std::optional<std::string>& name) {
  const Architecture chosen = name ? choose("model", *name, architectures) : architectures.front();
  if (!has(chosen, instruction)) throw UsageError(fmt::format("{} has no {}", chosen.name, instruction.name));
  return adapted(chosen, instruction);
}

void describe(const Architecture& architecture, Result& result) {
  result.contract = fmt::format("{}: {}", architecture.name, describe(architecture.model));
  result.contract_source = architecture.was_measured ? "measured" : "published models";
}

std::string describe(const Model& model) {
  return fmt::format(
      "{}, {}, sums rounded {}{}",
      model.block == 1 ? "one product at a time" : fmt::format("blocks of {} products", model.block),
      model.fraction_bits ? fmt::format("terms cut to {} fraction bits", *model.fraction_bits) : "exact terms",
      halfcheck::name_of(model.sum),
      model.cleared_bits == 0 ? ""
                              : fmt::format(" to {} fraction bits", F32::format.fraction_bits - model.cleared_bits));
}

}  // namespace halfcheck::verify::mma
