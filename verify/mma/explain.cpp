#include "verify/mma/explain.hpp"

#include <fmt/format.h>

#include "verify/mma/oracle.hpp"
#include "verify/numbers/parse.hpp"
#include "verify/numbers/text.hpp"
#include "verify/system/errors.hpp"

namespace halfcheck::verify::mma {
namespace {

std::string both(Type type, std::uint64_t bits) {
  return fmt::format("{} ({})", value_text(type, bits), hex_text(type, bits));
}

/// Tells `text` of a value that had to be rounded.
std::uint64_t read(Type type, const std::string& typed, std::string& text) try {
  const ParsedNumber number = parse_number(type, typed);
  if (number.rounded)
    text += fmt::format("the nearest {} to {} is {}\n", name_of(type), typed, both(type, number.bits));
  return number.bits;
} catch (const std::invalid_argument& error) {
  throw UsageError(error.what());
}

/// Exact, since no term or sum has more bits than a double.
std::string in_units(oracle::Exact value, int unit) {
  value.exponent -= unit;
  return fmt::format("{}", odd_double(value));
}

std::string block_text(const Instruction& instruction, const Block& block, int unit,
                       std::span<const std::string> names) {
  constexpr std::string_view row = "  {:<56} {:>8} {:>24} {:>12}\n";
  std::string text = fmt::format("the exponent is {}, so a unit is 2^{}\n", block.exponent, unit);
  text += fmt::format(row, "term", "exponent", "in units", "kept");
  for (std::size_t k = 0; k < names.size(); ++k) {
    const Term& term = block.terms[k];
    text += fmt::format(row, names[k], term.exponent ? std::to_string(*term.exponent) : "", in_units(term.value, unit),
                        in_units(term.kept, unit));
  }
  text += fmt::format(row, "sum", "", "", in_units(block.sum, unit));
  return text + fmt::format("  {} to {}: {}\n", instruction.accumulator == F16::type ? "rounded" : "cut",
                            instruction.operand.is_small_float() ? "14 bits" : name_of(instruction.accumulator),
                            both(instruction.accumulator, block.result));
}

}  // namespace

std::string explain(const Instruction& instruction, const Architecture& architecture,
                    std::span<const std::string> typed) {
  const std::size_t count = typed.size() / 2;
  if (typed.size() % 2 == 0 || count == 0 || count > instruction.depth()) {
    throw UsageError(fmt::format("{} takes 1 to {} of a, as many of b, and then c; not {} operands", instruction.name,
                                 instruction.depth(), typed.size()));
  }
  const Model& model = architecture.model;
  std::string text = fmt::format("{} on {}: {}\n", instruction.name, architecture.name, describe(model));
  if (instruction.unread_bits != 0)
    text += fmt::format("the last {} bits of a factor are not read\n", instruction.unread_bits);
  DotProduct operands{.c = read(instruction.accumulator, typed.back(), text)};
  for (std::size_t k = 0; k < count; ++k) {
    operands.a.at(k) = read(instruction.operand, typed[k], text);
    operands.b.at(k) = read(instruction.operand, typed[count + k], text);
  }

  const std::vector<Block> blocks = blocks_of(instruction, model, operands);
  for (std::size_t first = 0; first < count; first += model.block) {
    const std::size_t n = first / model.block;
    std::vector names{"c   " + both(instruction.accumulator, n == 0 ? operands.c : blocks[n - 1].result)};
    for (std::size_t k = first; k < std::min(count, first + model.block); ++k) {
      names.push_back(fmt::format("{:<3} {} * {}", k, both(instruction.operand, operands.a.at(k)),
                                  both(instruction.operand, operands.b.at(k))));
    }
    text +=
        fmt::format("\nblock {}: {}", n + 1,
                    block_text(instruction, blocks[n], blocks[n].exponent - model.fraction_bits.value_or(0), names));
  }
  const Model rounded_once{.block = instruction.depth(), .sum = Rounding::nearest_even};
  return text + fmt::format("\nresult             {}\ncorrectly rounded  {}\n",
                            both(instruction.accumulator, blocks.back().result),
                            both(instruction.accumulator, result_of(instruction, rounded_once, operands)));
}

}  // namespace halfcheck::verify::mma
