#include "verify/compilers/toolchain/kernel.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "verify/numbers/seeded.hpp"

namespace halfcheck::verify::toolchain {
namespace {

// No product feeds a product that feeds a sum, and no constant is -0. A compiler may drop `* 1` or `+ -0` and then fuse
// across the gap, and whether that is legal is not written down.
constexpr auto expressions = std::to_array<Expression>({
    {"add", "+ab"},
    {"mul", "*ab"},
    {"fma", "Fabc"},
    {"mul_add", "+*abc"},
    {"mul_sub", "-*abc"},
    {"sub_mul", "-c*ab"},
    {"square_add", "+*aab"},
    {"neg_mul_add", "+N*abc"},
    {"abs_mul_sub", "-A*abc"},
    {"neg_of_mul_add", "N+*abc"},
    {"mul_rn_add", "+Tabc"},
    {"mul_add_rn", "P*abc"},
    {"mul_sub_rn", "S*abc"},
    {"add_sub", "-+abc"},
    {"add_mul", "*+abc"},
    {"mul_mul", "**abc"},
    {"dot", "+*ab*cd"},
    {"fma_of_mul", "Fab*cd"},
    {"horner", "+*+*abcbd"},
    {"mul_add_max", "M+*abcd"},
});

std::uint16_t constant(Format format, Draws& draws) {
  // What optimisers have rules for: 1, -1, 2, 0.5, 3, 0, the least subnormal and the greatest number.
  constexpr std::array<std::uint16_t, 8> f16{0x3c00, 0xbc00, 0x4000, 0x3800, 0x4200, 0, 1, 0x7bff};
  constexpr std::array<std::uint16_t, 8> bf16{0x3f80, 0xbf80, 0x4000, 0x3f00, 0x4040, 0, 1, 0x7f7f};
  const auto& notable = format == binary16 ? f16 : bf16;
  if (draws.below(2) == 0) return notable.at(draws.below(notable.size()));
  // Otherwise near 1, where it neither swamps the other operands nor vanishes.
  const std::uint64_t sign = draws.below(2) << 15;
  return static_cast<std::uint16_t>(sign | (notable[0] - 0x400 + draws.below(0x800)));
}

Operand companion(Origin origin, Format format, Draws& draws) {
  if (origin == Origin::counter || origin == Origin::memory) {
    const auto any = [&] { return static_cast<std::uint16_t>(draws.next()); };
    return {origin, static_cast<std::uint16_t>(any() | 1U), {any(), any()}};
  }
  const std::uint16_t low = constant(format, draws);
  return {origin, 0, {low, draws.below(2) == 0 ? low : constant(format, draws)}};
}

/// One operand counts through the patterns. In the first round the others are as people most often write them, whatever
/// the seed: a parameter, and then literals.
std::vector<Operand> operands_of(const Kernel& kernel, Origin swept_origin, bool first_round, Draws& draws) {
  const std::size_t count = kernel.expression.operands();
  const std::size_t swept = first_round ? 1 : draws.below(count);
  std::vector<Operand> operands;
  operands.reserve(count);
  for (std::size_t k = 0; k < count; ++k) {
    const Origin usual = k == 0 ? Origin::parameter : Origin::literal;
    const Origin origin = first_round ? usual : static_cast<Origin>(draws.below(4));
    operands.push_back(k == swept ? Operand{swept_origin, 1, {0, 0x3001}} : companion(origin, kernel.format, draws));
  }
  return operands;
}

std::vector<Kernel> contexts() {
  std::vector<Kernel> all;
  for (const std::uint32_t lanes : {1U, 2U}) {
    all.push_back({.lanes = lanes});
    for (const Walk walk : {Walk::up, Walk::down, Walk::grid, Walk::run}) {
      for (const Unroll unroll : {Unroll::automatic, Unroll::never, Unroll::by_four})
        all.push_back({.lanes = lanes, .walk = walk, .unroll = unroll});
    }
  }
  return all;
}

}  // namespace

std::size_t Expression::operands() const { return std::ranges::max(prefix) - 'a' + 1; }

std::string Kernel::name() const { return fmt::format("{}_{}_{}", row_of(format).name, expression.name, number); }

std::uint32_t Kernel::threads() const {
  constexpr std::array<std::uint32_t, 5> by_walk{patterns, 256, 256, 1024, patterns / 16};
  return by_walk.at(static_cast<std::size_t>(walk));
}

Column Kernel::column(std::size_t operand) const {
  const Operand& given = operands.at(operand);
  Column bits(outputs());
  for (std::uint32_t lane = 0; lane < lanes; ++lane) {
    const std::uint32_t offset = given.offset.at(lane);
    for (std::uint32_t i = 0; i < patterns; ++i)
      bits[i * lanes + lane] = static_cast<std::uint16_t>(i * given.step + offset);
  }
  return bits;
}

std::vector<std::string> Kernel::traits() const {
  constexpr std::array walks{"no loop", "a rising loop", "a falling loop", "a grid-stride loop", "a loop of 16"};
  constexpr std::array unrolls{"default unrolling", "no unrolling", "unrolling by 4"};
  constexpr std::array origins{"the counter", "memory", "a parameter", "a literal"};
  std::vector<std::string> all{lanes == 1 ? "scalar code" : "packed code", walks.at(static_cast<std::size_t>(walk))};
  if (walk != Walk::flat) all.emplace_back(unrolls.at(static_cast<std::size_t>(unroll)));
  for (std::size_t origin = 0; origin < origins.size(); ++origin) {
    if (std::ranges::count(operands, static_cast<Origin>(origin), &Operand::origin) != 0)
      all.push_back(fmt::format("an operand from {}", origins.at(origin)));
  }
  return all;
}

std::vector<Kernel> generate(Format format, std::uint64_t seed) {
  constexpr int rounds = 3;
  Draws draws(draw(seed, position_of(format)));
  std::vector<Kernel> kernels;
  for (const Expression& expression : expressions) {
    int number = 0;
    for (int round = 0; round < rounds; ++round) {
      for (Kernel kernel : contexts()) {
        kernel.format = format;
        kernel.expression = expression;
        for (const Origin swept : {Origin::counter, Origin::memory}) {
          kernel.number = number++;
          kernel.operands = operands_of(kernel, swept, round == 0, draws);
          kernels.push_back(kernel);
        }
      }
    }
  }
  return kernels;
}

Kernel canary(Format format) {
  return {.format = format,
          .expression = {"canary", "+ab"},
          .operands = {{Origin::memory, 1, {}}, {Origin::parameter, 0, {0x3c00, 0}}},
          .is_canary = true};
}

}  // namespace halfcheck::verify::toolchain
