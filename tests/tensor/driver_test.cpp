// The driver, on an operation that only copies its input.
#include "verify/tensor/suite.hpp"

#include <cstring>

#include <gmock/gmock.h>

#include "verify/run/check.hpp"

namespace halfcheck::verify {
namespace {

using testing::HasSubstr;

constexpr std::size_t count = 9;
constexpr std::size_t suite_size = 5;

using Copy = std::function<void(const std::uint16_t* from, std::uint16_t* to)>;

void copy_all(const std::uint16_t* from, std::uint16_t* to) { std::memcpy(to, from, 2 * count); }

/// Element i of case n is 16 * n + i. Elements 7 and 8 are the two fills, which are legal results too.
TensorCase copy_case(std::size_t number, const Copy& copy) {
  Tensor input(F16::type, count);
  for (std::size_t i = 0; i < count; ++i) input.set_bits(i, i < 7 ? 16 * number + i : (i == 7 ? 0xa5a5 : 0x5a5a));
  const auto mark = [input](const Outputs& outputs, std::size_t i) {
    return outputs[0].bits(i) == input.bits(i) ? Mark::right : Mark::wrong;
  };
  return {.name = "case " + std::to_string(number),
          .inputs = {input},
          .outputs = {{input.spec()}},
          .launch =
              [copy](const TensorCall& call) {
                copy(call.arguments[0].as<std::uint16_t>(), call.results[0].as<std::uint16_t>());
              },
          .judge =
              [mark](const Outputs& outputs) {
                Marks marks;
                for (std::size_t i = 0; i < count; ++i) marks.elements.push_back(mark(outputs, i));
                return marks;
              },
          .oracle = mark,
          .describe = [](const Outputs&, std::size_t i) { return Witness{.place = "element " + std::to_string(i)}; },
          .diagnose = [number](const Outputs&) { return "seen in " + std::to_string(number); }};
}

Result run(const Copy& copy, const std::function<void(TensorCase&)>& amend = {}, RunContext context = {}) {
  const auto make = [&](std::size_t number) {
    TensorCase made = copy_case(number, copy);
    if (amend) amend(made);
    return made;
  };
  const TensorSuite suite{.size = suite_size, .make = make, .concurrency = 4};
  const auto drive = [&](RunContext& given, Result& result) { run_suite(suite, Target::cpu, given, result); };
  return run_check({.id = "copy/cpu/test", .family = "copy", .run = drive}, context);
}

/// A copy, and then `fault`.
Copy copy_and(const Copy& fault) {
  return [fault](const std::uint16_t* from, std::uint16_t* to) {
    copy_all(from, to);
    fault(from, to);
  };
}

std::function<void(TensorCase&)> marking_all(Mark mark, std::size_t size = count) {
  return [=](TensorCase& made) {
    made.judge = [=](const Outputs&) { return Marks{.elements = std::vector(size, mark)}; };
    made.oracle = nullptr;
  };
}

const Copy wrong_from_case_two = copy_and([](const std::uint16_t* from, std::uint16_t* to) {
  if (from[0] >= 32) to[3] = to[5] = 0xffff;
});

TEST(TensorDriver, CountsEveryElementOfARightKernel) {
  const Result result = run(copy_all);
  EXPECT_EQ(result.status, Status::pass) << result.reason;
  EXPECT_EQ(result.cases, suite_size * count);
  EXPECT_EQ(result.coverage, Coverage::boundary);
}

TEST(TensorDriver, TheLowestMismatchComesFirstAndItsCaseIsDiagnosed) {
  const Result result = run(wrong_from_case_two);
  EXPECT_EQ(result.status, Status::fail);
  EXPECT_EQ(result.mismatches, 6U);
  EXPECT_EQ(result.diagnosis, "seen in 2");
  EXPECT_EQ(result.witnesses.at(0).index, (std::uint64_t{2} << 32) + 3);
  EXPECT_EQ(result.witnesses.at(0).place, "case 2, element 3");
}

TEST(TensorDriver, TheDigestFollowsTheOutputsAndNotTheThreads) {
  const Result one = run(wrong_from_case_two, {}, {.options = {.threads = 1}});
  const Result four = run(wrong_from_case_two, {}, {.options = {.threads = 4}});
  EXPECT_EQ(one.digest, four.digest);
  EXPECT_EQ(one.diagnosis, four.diagnosis);
  const Result right = run(copy_all);
  EXPECT_NE(one.digest, right.digest);
  EXPECT_EQ(one.region_digests.at(1), right.region_digests.at(1));
  EXPECT_NE(one.region_digests.at(2), right.region_digests.at(2));
}

TEST(TensorDriver, FindsAnUnwrittenOutputThatEqualsEitherFill) {
  const Result result = run([](const std::uint16_t* from, std::uint16_t* to) { std::memcpy(to, from, 2 * 7); });
  EXPECT_EQ(result.mismatches, 2 * suite_size);
  EXPECT_EQ(result.diagnosis, "leaves 10 outputs unwritten");
  EXPECT_THAT(result.witnesses.at(0).place, HasSubstr("element 7, never written"));
}

TEST(TensorDriver, FindsAWriteOnEitherSideOfAnOutputOrIntoAnInput) {
  for (const auto& [fault, named] :
       {std::pair<Copy, const char*>{[](auto*, auto* to) { to[count] = 0xa5a5; }, "writes outside output 0"},
        {[](auto*, auto* to) { to[-1] = 0x5a5a; }, "writes outside output 0"},
        {[](auto* from, auto*) { const_cast<std::uint16_t*>(from)[2] ^= 1; }, "writes to input 0"}}) {
    const Result result = run(copy_and(fault));
    EXPECT_EQ(result.status, Status::fail);
    EXPECT_THAT(result.diagnosis, HasSubstr(named));
  }
}

TEST(TensorDriver, AFaultOnOnlyTheSecondRunFailsAsContextDependent) {
  int calls = 0;
  const Copy flaky = copy_and([&](auto*, auto* to) {
    if (++calls == 2) to[1] = 0;
  });
  const Result result = run(flaky, {}, {.options = {.threads = 1}});
  EXPECT_EQ(result.mismatches, 1U);
  EXPECT_TRUE(result.witnesses.at(0).context_dependent);
}

TEST(TensorDriver, AJudgeThatIsBlindSilentOrShortIsAnError) {
  for (const auto& [amend, reason] : {std::pair{marking_all(Mark::right), "went unseen"},
                                      {marking_all(Mark::unjudged), "no element could be judged"},
                                      {marking_all(Mark::right, count - 1), "8 of 9 elements"}}) {
    const Result result = run(copy_all, amend);
    EXPECT_EQ(result.status, Status::error);
    EXPECT_THAT(result.reason, HasSubstr(reason));
  }
}

TEST(TensorDriver, AnOracleThatDisagreesIsAnErrorOnAPassAndOnAFailure) {
  const auto oracle_says = [](Mark mark) {
    return [mark](TensorCase& made) { made.oracle = [mark](const Outputs&, std::size_t) { return mark; }; };
  };
  for (const Result& result :
       {run(copy_all, oracle_says(Mark::wrong)), run(wrong_from_case_two, oracle_says(Mark::right))}) {
    EXPECT_EQ(result.status, Status::error);
    EXPECT_THAT(result.reason, HasSubstr("the reference and the oracle disagree"));
  }
}

TEST(TensorDriver, AnInterruptedSuiteIsNeverAPass) {
  std::atomic<bool> stop = false;
  const Result result =
      run(copy_and([&](auto*, auto*) { stop = true; }), {}, {.options = {.threads = 1}, .interrupt = &stop});
  EXPECT_EQ(result.status, Status::error);
  EXPECT_EQ(result.coverage, Coverage::partial);
  EXPECT_EQ(result.cases, count);
}

}  // namespace
}  // namespace halfcheck::verify
