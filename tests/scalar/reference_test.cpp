// The fast references against the oracle, for every operation and on every instruction set.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <vector>

#include <gtest/gtest.h>

#include "verify/numbers/seeded.hpp"
#include "verify/numbers/text.hpp"
#include "verify/numbers/value.hpp"
#include "verify/run/run_context.hpp"
#include "verify/scalar/domain/levels.hpp"
#include "verify/scalar/operation/operation.hpp"
#include "verify/scalar/tally/verdict.hpp"
#include "verify/system/host_mode.hpp"
#include "verify/system/parallel.hpp"

namespace halfcheck::verify {
namespace {

struct Answers {
  std::vector<std::uint64_t> bits;
  std::uint32_t error = 0;
  friend bool operator==(const Answers&, const Answers&) = default;
};

Answers in_one_batch(const Operation& operation, const Domain& domain, std::uint64_t first, std::size_t count,
                     const Rules& rules, Isa isa) {
  std::array<std::vector<std::uint64_t>, 4> arrays;
  arrays.fill(std::vector<std::uint64_t>(count));
  for (std::size_t k = 0; k < operation.signature.arity; ++k) domain.fill(k, first, count, arrays.at(k).data(), isa);
  Answers answers;
  answers.error = operation.expect_batch({.a = arrays[0].data(),
                                          .b = arrays[1].data(),
                                          .c = arrays[2].data(),
                                          .results = arrays[3].data(),
                                          .count = count,
                                          .consecutive = domain.is_dense()},
                                         rules, isa);
  for (std::size_t i = 0; i < count; ++i)
    answers.bits.push_back(load_bits(operation.signature.result, arrays[3].data(), i));
  return answers;
}

Answers one_by_one(const Operation& operation, const Domain& domain, std::uint64_t first, std::size_t count,
                   const Rules& rules) {
  Answers answers;
  for (std::uint64_t index = first; index < first + count; ++index) {
    const Expectation want = operation.expect(domain.at(index), rules);
    answers.bits.push_back(want.bits);
    answers.error = std::max(answers.error, want.error);
  }
  return answers;
}

std::vector<Isa> usable_isas() {
  std::vector<Isa> isas{Isa::portable, Isa::avx2, Isa::avx512};
  std::erase_if(isas, [](Isa isa) { return isa > best_isa(); });
  return isas;
}

void hold_against_oracle(const Operation& operation, const Domain& domain, const Rules& rules) {
  SCOPED_TRACE(operation.name + " under " + describe(rules));
  const Type type = operation.signature.result;
  for (std::uint64_t index = 0; index < domain.size(); ++index) {
    const Packed input = domain.at(index);
    const Expectation fast = operation.expect(input, rules);
    const Expectation exact = operation.oracle(input, rules);
    ASSERT_EQ(fast.bits, exact.bits) << std::hex << "input " << input;
    const bool has_error = type.is_floating() && type.format.is_finite(fast.bits) &&
                           std::abs(exact.unrounded) <= to_double(type, type.format.max_finite()) &&
                           (!type.format.is_positive || exact.unrounded >= to_double(type, 0));
    if (!has_error || rules.flush_subnormals || rules.via_float) continue;
    ASSERT_LE(ulp_distance(type.format, fast.unrounded, exact.unrounded), 0x1p-30) << std::hex << "input " << input;
    // Far below the last place, a reference keeps only that something is there.
    ASSERT_NEAR(std::ldexp(fast.error, -32), ulp_distance(type.format, to_double(type, fast.bits), exact.unrounded),
                0x1p-7)
        << std::hex << "input " << input;
  }
  const Answers expected = one_by_one(operation, domain, 0, domain.size(), rules);
  for (const Isa isa : usable_isas())
    ASSERT_TRUE(in_one_batch(operation, domain, 0, domain.size(), rules, isa) == expected) << name_of(isa);
}

Domain spread_of(const Operation& operation, const Domain& domain, std::uint64_t count, std::uint64_t seed) {
  std::vector<Packed> inputs;
  inputs.reserve(count);
  for (std::uint64_t i = 0; i < count; ++i) inputs.push_back(domain.at(draw(seed, i) % domain.size()));
  return Domain::of(operation.signature, inputs, {}, Coverage::sampled);
}

TEST(Reference, AgreesWithTheOracleOnAllOfEverySmallDomain) {
  for (const Operation& operation : operations()) {
    if (operation.signature.input_bits() <= 16) hold_against_oracle(operation, Domain::all(operation.signature), {});
  }
}

TEST(Reference, AgreesWithTheOracleOnBoundariesAndSamplesOfEveryLargeDomain) {
  DomainCache domains;
  for (const Operation& operation : operations()) {
    if (operation.signature.input_bits() <= 16) continue;
    hold_against_oracle(operation, spread_of(operation, domains.get(operation.signature, Level::quick, 5), 20000, 1),
                        {});
  }
}

TEST(Reference, AgreesWithTheOracleUnderEveryOtherRule) {
  const std::vector<Rules> variants{{.rounding = Rounding::nearest_away},
                                    {.rounding = Rounding::toward_zero},
                                    {.rounding = Rounding::up},
                                    {.rounding = Rounding::down},
                                    {.flush_subnormals = true},
                                    {.saturates = true},
                                    {.rounding = Rounding::down, .saturates = true},
                                    {.rounding = Rounding::up, .flush_subnormals = true},
                                    {.via_float = true, .keep_first = true, .nan_integer = 0x8000000000000080}};
  DomainCache domains;
  for (const Operation& operation : operations()) {
    const Domain domain = domains.get(operation.signature, Level::quick, 5);
    std::uint64_t seed = 0;
    for (const Rules& rules : variants)
      hold_against_oracle(operation, spread_of(operation, domain, 2500, ++seed), rules);
  }
}

TEST(Reference, RunsOfConsecutiveFloatsGiveWhatSingleCasesGive) {
  for (const char* name : {"f32_to_f16", "f32_to_e4m3", "f32_to_e2m1", "f32_to_e8m0"}) {
    const Operation& operation = operation_named(name);
    const Domain all = Domain::all(operation.signature);
    for (const Packed boundary : {0x00000000U, 0x33000000U, 0x38800000U, 0x3f801000U, 0xbf803000U, 0x477ff000U,
                                  0x7f800000U, 0xff800000U, 0x00400000U, 0x3e800000U, 0x3fc00000U, 0x43e80000U}) {
      for (const Rounding rounding : all_roundings) {
        for (const auto& [offset, count] :
             {std::pair{0, 2048}, {2048, 2048}, {0, 2}, {1, 4095}, {1, 4096}, {4000, 200}}) {
          const Rules rules{.rounding = rounding};
          ASSERT_TRUE(in_one_batch(operation, all, boundary + offset, count, rules, best_isa()) ==
                      one_by_one(operation, all, boundary + offset, count, rules))
              << std::hex << boundary + offset << " " << name_of(rounding);
        }
      }
    }
  }
}

TEST(Reference, IgnoresTheHostsRoundingModeAndFlushToZero) {
  DomainCache domains;
  for (const char* name : {"f16_to_f32", "f32_to_f16", "f64_to_f16", "i32_to_f16", "f16_add"}) {
    const Operation& operation = operation_named(name);
    const Domain domain = spread_of(operation, domains.get(operation.signature, Level::quick, 5), 20000, 2);
    const Answers standard = in_one_batch(operation, domain, 0, domain.size(), {}, best_isa());
    for (const HostMode mode : unusual_host_modes) {
      const HostModeScope scope(mode);
      EXPECT_TRUE(in_one_batch(operation, domain, 0, domain.size(), {}, best_isa()) == standard) << name;
    }
  }
}

TEST(Reference, MeasuresAValueJustBelowAPowerOfTwoInTheUlpsBelowIt) {
  // 1 - 2^-133 and 2^63 - 1. The result one pattern below the power is all but one ULP off, and not a half.
  for (const auto& [name, input, below] : {std::tuple{"bf16_add", Packed{0x3f808001}, 0x3f7fU},
                                           {"bf16_fma", Packed{0x3f803f808001}, 0x3f7fU},
                                           {"i64_to_bf16", Packed{0x7fffffffffffffff}, 0x5effU}}) {
    const Operation& operation = operation_named(name);
    const Rules rules{.max_ulp = 0.75};
    for (const Expectation& want : {operation.expect(input, rules), operation.oracle(input, rules)}) {
      const Verdict verdict = judge(BF16::type, rules, below, want);
      EXPECT_FALSE(verdict.accepted) << name;
      EXPECT_FLOAT_EQ(verdict.ulp, 1) << name;
    }
  }
}

TEST(Reference, AgreesWithTheOracleOnAWhole32BitDomain) {
  const char* name = std::getenv("HALFCHECK_WHOLE_DOMAIN");  // NOLINT(concurrency-mt-unsafe): no thread runs yet
  if (name == nullptr) GTEST_SKIP() << "takes minutes; set HALFCHECK_WHOLE_DOMAIN to an operation, such as f32_to_f16";
  const Operation& operation = operation_named(name);
  ASSERT_EQ(operation.signature.input_bits(), 32);
  const Domain all = Domain::all(operation.signature);
  constexpr std::size_t batch = 2048;
  std::atomic<std::uint64_t> agreed = 0;
  parallel_for(available_threads(), all.size() / batch, [&](std::uint64_t item) {
    const Answers fast = in_one_batch(operation, all, item * batch, batch, {}, best_isa());
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < batch; ++i)
      count += fast.bits[i] == operation.oracle(item * batch + i, {}).bits ? 1 : 0;
    agreed += count;
  });
  EXPECT_EQ(agreed, all.size());
}

}  // namespace
}  // namespace halfcheck::verify
