// The audit of tensor cores. On the host, the fast reference under another model stands in for a GPU.
#include <set>

#include <gmock/gmock.h>

#include "tests/support/gpu.hpp"
#include "verify/catalogue/catalogue.hpp"
#include "verify/mma/oracle.hpp"
#include "verify/mma/sweep.hpp"

namespace halfcheck::verify::mma {
namespace {

using testing::HasSubstr;

Architecture hopper(const Instruction& instruction) { return architecture_for(instruction, std::nullopt); }

/// One dot product from each of `count` tiles.
std::vector<DotProduct> sums(const Instruction& instruction, std::uint64_t count) {
  const Batch batch{{Suite::sums, 1}, Parameters(hopper(instruction).model)};
  std::vector<DotProduct> all(count);
  for (std::uint64_t n = 0; n < count; ++n)
    all[n] = operands_of(instruction, batch, n * Tile::size + draw(5, n) % Tile::size);
  return all;
}

std::uint32_t fast_result(const Instruction& instruction, const Model& model, const DotProduct& operands) {
  const auto decoded = [&](const auto& all) {
    return factors_of<most_products>(instruction, [&](std::uint32_t k) { return all.at(k); });
  };
  return expected(instruction, Parameters(model), decoded(operands.a), decoded(operands.b),
                  static_cast<std::uint32_t>(operands.c));
}

Subject simulator(const Instruction& instruction, const Model& model) {
  return [=](Batch batch, std::span<std::uint32_t> results) {
    batch.model = Parameters(model);
    std::ranges::copy(expected_results(instruction, batch, 2), results.begin());
    return Tally{};
  };
}

Result swept(const Instruction& instruction, Suite suite, const Subject& subject, bool host_reference = true) {
  Result result;
  run_sweep(instruction, hopper(instruction), suite, subject, {.options = {.host_reference = host_reference}}, result);
  return result;
}

TEST(Mma, TheFastReferenceIsTheOracleOnEveryArchitecture) {
  for (const Instruction& instruction : instructions) {
    std::vector<DotProduct> all = sums(instruction, 12000);
    const Batch pairs{{Suite::pairs}, Parameters(hopper(instruction).model)};
    for (std::uint64_t n = 0; n < 4000; ++n) all.push_back(operands_of(instruction, pairs, draw(6, n) >> 26));
    for (const char* name : {"hopper", "ampere"}) {
      if (name != std::string_view("hopper") && instruction.operand.is_small_float()) continue;
      const Model model = architecture_for(instruction, name).model;
      for (const DotProduct& operands : all)
        ASSERT_EQ(fast_result(instruction, model, operands), result_of(instruction, model, operands))
            << instruction.name << name;
    }
  }
}

TEST(Mma, TheLargestSumOfABlockDoesNotWrap) {
  const Instruction& half = instructions.front();
  for (const std::uint64_t sign : {0U, 1U}) {
    DotProduct operands{.c = 0x3fffffff | sign << 31};
    operands.a.fill(0x3fff | sign << 15);
    operands.b.fill(0x3fff);
    EXPECT_EQ(fast_result(half, hopper(half).model, operands), result_of(half, hopper(half).model, operands));
  }
}

TEST(Mma, TheSumsShowEachFaultOfAModel) {
  const std::vector<std::pair<const char*, void (*)(Model&)>> faults{
      {"two blocks", [](Model& model) { model.block /= 2; }},
      {"a bit less", [](Model& model) { --*model.fraction_bits; }},
      {"a bit more", [](Model& model) { ++*model.fraction_bits; }},
      {"terms rounded down", [](Model& model) { model.terms = Rounding::down; }},
      {"normalised", [](Model& model) { model.normalises = true; }},
      {"flushed", [](Model& model) { model.flushes = true; }},
      {"ties away", [](Model& model) { model.sum = Rounding::nearest_away; }},
  };
  for (const Instruction& instruction : instructions) {
    const std::vector<DotProduct> all = sums(instruction, 40000);
    const Model right = hopper(instruction).model;
    for (const auto& [name, plant] : faults) {
      Model faulty = right;
      plant(faulty);
      EXPECT_TRUE(std::ranges::any_of(all,
                                      [&](const DotProduct& operands) {
                                        return result_of(instruction, faulty, operands) !=
                                               fast_result(instruction, right, operands);
                                      }))
          << instruction.name << ": " << name;
    }
  }
}

TEST(Mma, TheSumsReachEveryClassOfResult) {
  for (const Instruction& instruction : instructions) {
    const Format format = instruction.accumulator.format;
    const Format operand = instruction.operand.format;
    std::map<PatternClass, int> results;
    int negative_zeros = 0;
    int overflows = 0;
    for (const DotProduct& operands : sums(instruction, 40000)) {
      const std::uint32_t result = fast_result(instruction, hopper(instruction).model, operands);
      ++results[format.classify(result)];
      negative_zeros += operands.c == format.sign_mask() && result == 0 ? 1 : 0;
      const auto is_finite = [&](std::uint64_t bits) { return operand.is_finite(bits); };
      overflows += std::ranges::all_of(operands.a, is_finite) && std::ranges::all_of(operands.b, is_finite) &&
                           format.is_finite(operands.c) && !format.is_finite(result)
                       ? 1
                       : 0;
    }
    EXPECT_EQ(results.size(), 5U) << instruction.name;
    EXPECT_GT(results[PatternClass::normal], 40000 / 2) << instruction.name;
    EXPECT_GT(negative_zeros, 0) << instruction.name;
    // Products of halves, or of less, are too small to carry a float past its end.
    EXPECT_EQ(overflows != 0, 2 * operand.max_exponent() > format.max_exponent()) << instruction.name;
  }
}

TEST(Mma, ARoundHoldsEveryPairOnceAndSixteenAtEveryPosition) {
  const Instruction& half = instructions.front();
  const std::uint64_t round = Tile::for_every_pair(half);
  const auto last_pair = [&](std::uint64_t number) {
    const Tile tile(half, {Suite::pairs}, number);
    std::uint32_t k = 0;
    while (tile.a(Tile::rows - 1, k) == 0) ++k;
    return std::tuple(tile.a(Tile::rows - 1, k), tile.b(Tile::columns - 1, k), k);
  };
  std::set<std::uint32_t> corners;
  for (std::uint64_t number = 0; number < round; ++number) {
    const auto [a, b, k] = last_pair(number);
    ASSERT_TRUE((a + 1) % Tile::rows == 0 && (b + 1) % Tile::columns == 0 && (a | b) <= 0xffff);
    corners.insert(a << 16 | b);
  }
  EXPECT_EQ(corners.size() * Tile::size, std::uint64_t{1} << 32);

  const auto [a, b, first] = last_pair(77);
  for (std::uint32_t n = 0; n < 16; ++n) EXPECT_EQ(last_pair(77 + n * round), std::tuple(a, b, (first + n) % 16));
}

TEST(Mma, TheModelPassesAsASample) {
  for (const Suite suite : {Suite::pairs, Suite::sums}) {
    const Instruction& tf32 = *find_instruction("tf32_mma");
    const Result result = swept(tf32, suite, simulator(tf32, hopper(tf32).model));
    EXPECT_EQ(std::tuple(result.status, result.cases, result.coverage),
              std::tuple(Status::pass, 1U << 22, Coverage::sampled));
    EXPECT_EQ(result.contract, "hopper: blocks of 8 products, terms cut to 25 fraction bits, sums rounded toward-zero");
  }
}

TEST(Mma, AGpuThatDoesNotFitIsToldWhatDoes) {
  const Instruction& bfloat = *find_instruction("bf16_mma");
  const Result ampere = swept(bfloat, Suite::sums, simulator(bfloat, architecture_for(bfloat, "ampere").model));
  EXPECT_EQ(ampere.status, Status::fail);
  EXPECT_EQ(ampere.diagnosis, "matches --model ampere");
  EXPECT_EQ(ampere.witnesses.at(0).inputs.size(), 33U);
  EXPECT_THAT(ampere.notes.at(0), HasSubstr("halfcheck explain bf16_mma --model hopper 0x"));

  EXPECT_EQ(swept(bfloat, Suite::sums, simulator(bfloat, {16, 24})).diagnosis,
            "matches blocks of 16 products, terms cut to 24 fraction bits, sums rounded toward-zero");
  EXPECT_EQ(swept(bfloat, Suite::sums, simulator(bfloat, {16, 25, -1000})).diagnosis,
            "has no least exponent for a block");
}

TEST(Mma, AJudgeThatSeesNothingIsAnError) {
  const Instruction& half = instructions.front();
  const auto blind = [&](const Model& model) -> Subject {
    return [=](const Batch& batch, std::span<std::uint32_t> results) {
      if (!results.empty()) simulator(half, model)(batch, results);
      return Tally{.cases = std::uint64_t{batch.tiles} * Tile::size};
    };
  };
  const auto refuses = [&](const Subject& subject, const char* cause) {
    EXPECT_THAT([&] { swept(half, Suite::sums, subject, false); },
                testing::ThrowsMessage<std::logic_error>(HasSubstr(cause)));
  };
  refuses(blind(hopper(half).model), "canary");
  refuses([](const Batch&, std::span<std::uint32_t>) { return Tally{}; }, "not judged");
  refuses(
      [](const Batch& batch, std::span<std::uint32_t> results) {
        std::ranges::fill(results, 0x12345678);
        return Tally{.cases = std::uint64_t{batch.tiles} * Tile::size};
      },
      "the oracle rejects");
}

class DeviceMma : public tests::OnDevice {};

TEST_F(DeviceMma, TheGpuFitsItsModelWhicheverSideJudges) {
  context.options.level = Level::quick;
  const std::vector<Check> checks = select_checks({"*_mma*"});
  ASSERT_EQ(checks.size(), 20U);
  for (const Check& check : checks) {
    context.options.host_reference = false;
    const Result fused = run_check(check, context);
    if (fused.status == Status::skipped && context.device.capability != 90) continue;
    EXPECT_EQ(fused.status, Status::pass) << check.id << ": " << fused.reason << fused.diagnosis;
    context.options.host_reference = true;
    const Result on_host = run_check(check, context);
    EXPECT_EQ(std::pair(on_host.mismatches, on_host.digest), std::pair(fused.mismatches, fused.digest)) << check.id;
  }
}

}  // namespace
}  // namespace halfcheck::verify::mma
