#include <algorithm>
#include <set>
#include <sstream>

#include <gmock/gmock.h>

#include "tests/support/gpu.hpp"
#include "tools/cli/command_line.hpp"
#include "verify/compilers/find_compiler.hpp"
#include "verify/compilers/toolchain/source.hpp"
#include "verify/compilers/toolchain/survey.hpp"
#include "verify/system/files.hpp"

namespace halfcheck::verify::toolchain {
namespace {

using Kind = Outcome::Kind;
using testing::ElementsAre;
using testing::HasSubstr;
using verify::Status;

Kernel of_literals(std::string_view prefix, const Column& values, Format format = binary16) {
  Kernel kernel{.format = format, .expression = {"test", prefix}};
  for (const std::uint16_t value : values) kernel.operands.push_back({Origin::literal, 0, {value, value}});
  return kernel;
}

std::set<unsigned> legal(std::string_view prefix, const Column& values, Format format = binary16) {
  std::set<unsigned> all;
  for (const Column& column : legal_results(of_literals(prefix, values, format))) all.insert(column[0]);
  return all;
}

// (1 + 2^-10)^2 is 1 + 2^-9 + 2^-20. Less 1 + 2^-9, that is 0 if the product is rounded, and else 2^-20, or 0x0010.
TEST(LegalResults, AreThoseOfEachFusingAndNoOthers) {
  EXPECT_THAT(legal("-*abc", {0x3c01, 0x3c01, 0x3c02}), ElementsAre(0, 0x0010));
  EXPECT_THAT(legal("-c*ab", {0x3c01, 0x3c01, 0x3c02}), ElementsAre(0, 0x8010));
  EXPECT_THAT(legal("+N*abc", {0x3c01, 0x3c01, 0x3c02}), ElementsAre(0, 0x8010));
  EXPECT_THAT(legal("-A*abc", {0x3c01, 0xbc01, 0x3c02}), ElementsAre(0, 0x0010));
  EXPECT_THAT(legal("+*ab*cd", {0x3c01, 0x3c01, 0x3c01, 0xbc01}), ElementsAre(0, 0x0010, 0x8010));
  EXPECT_THAT(legal("Fabc", {0x3c01, 0x3c01, 0xbc02}), ElementsAre(0x0010));
  EXPECT_THAT(legal("-*abc", {0x3f81, 0x3f81, 0x3f82}, bfloat16), ElementsAre(0, 0x3880));
}

TEST(LegalResults, NeverFuseAnIntrinsicThatPromisesToRound) {
  EXPECT_THAT(legal("+Tabc", {0x3c01, 0x3c01, 0xbc02}), ElementsAre(0));
  EXPECT_THAT(legal("P*abc", {0x3c01, 0x3c01, 0xbc02}), ElementsAre(0));
  EXPECT_THAT(legal("S*abc", {0x3c01, 0x3c01, 0x3c02}), ElementsAre(0));
}

Outcome judge_filled(const Kernel& kernel, std::uint16_t first, std::uint16_t second) {
  return judge(kernel, {{Column(patterns, first), Column(patterns, second)}});
}

TEST(Judge, TakesAnyFusingAndAnyNanButNotTheWrongZero) {
  const Kernel kernel = of_literals("-*abc", {0x3c01, 0x3c01, 0x3c02});
  EXPECT_EQ(judge_filled(kernel, 0, 0x0010).kind, Kind::right);
  EXPECT_EQ(judge_filled(kernel, 0x8000, 0).mismatches, patterns);
  EXPECT_EQ(judge_filled(kernel, 0, 0x0011).mismatches, patterns);
  EXPECT_GT(judge_filled(kernel, 1, 1).samples.back().index, patterns / 2);
  EXPECT_EQ(judge_filled(kernel, 0x7fff, 0x7fff).kind, Kind::wrong);
  EXPECT_EQ(judge_filled(of_literals("*ab", {0x7c00, 0}), 0xfe01, 0x7fff).kind, Kind::right);
  EXPECT_EQ(judge_filled(of_literals("*ab", {0x7c00, 0}), 0x7c00, 0x7c00).kind, Kind::wrong);
}

TEST(Judge, FindsUnwrittenOutputsOverrunsAndMissingRuns) {
  const Kernel gives_the_fill = of_literals("*ab", {0xa5a5, 0x3c00});
  EXPECT_EQ(judge_filled(gives_the_fill, 0xa5a5, 0x5a5a).unwritten, patterns);
  const Column right(patterns, 0xa5a5);
  EXPECT_EQ(judge(gives_the_fill, {{right, right}, false}).kind, Kind::right);
  EXPECT_EQ(judge(gives_the_fill, {{right, right}, true}).kind, Kind::wrong);
  EXPECT_EQ(judge(gives_the_fill, {}).kind, Kind::not_run);
}

TEST(Generator, SweepsAnOperandInEveryKernelAndFollowsTheSeed) {
  const std::vector<Kernel> kernels = generate(binary16, 1);
  std::set<std::string> names;
  for (const Kernel& kernel : kernels) {
    EXPECT_TRUE(names.insert(kernel.name()).second);
    EXPECT_NE(std::ranges::count(kernel.operands, 1, &Operand::step), 0) << kernel.name();
  }
  EXPECT_TRUE(source_of(kernels) == source_of(generate(binary16, 1)));
  EXPECT_FALSE(source_of(kernels) == source_of(generate(binary16, 2)));
}

TEST(Generator, ReachesAProductOfTheLoopCounterLessALiteralWithAnySeed) {
  const auto is_it = [](const Kernel& kernel) {
    return expression_text(kernel) == "__hsub(__hmul(a, b), c)" && kernel.walk == Walk::up &&
           kernel.unroll == Unroll::automatic && kernel.operands[0].origin == Origin::parameter &&
           kernel.operands[1].origin == Origin::counter && kernel.operands[2].origin == Origin::literal;
  };
  for (const int seed : {0, 1, 77}) EXPECT_TRUE(std::ranges::any_of(generate(binary16, seed), is_it));
}

TEST(Generator, WritesSourceThatNvccBuilds) {
  const auto nvcc = find_nvcc();
  if (!nvcc) GTEST_SKIP() << "nvcc was not found";
  std::vector<Kernel> some{canary(binary16), canary(bfloat16)};
  for (const Format format : {binary16, bfloat16}) {
    const std::vector<Kernel> all = generate(format, 1);
    for (std::size_t i = 0; i < all.size(); i += 71) some.push_back(all[i]);
  }
  const ScratchFolder folder;
  for (const std::string& source :
       {source_of(some), reproducer(generate(binary16, 1)[1], {.samples = {{1, 2, {3, 4}}}}, {"a\nb"})}) {
    write_file(folder / "a.cu", source);
    // PTX only: what the assembler makes of it is for the command to find.
    const Finished built = run_program({*nvcc, "-arch=sm_80", "-ptx", "-D__CUDA_NO_HALF_OPERATORS__",
                                        "-D__CUDA_NO_HALF_CONVERSIONS__", folder / "a.cu", "-o", folder / "a.ptx"});
    EXPECT_TRUE(built.succeeded) << built.output;
  }
}

/// A toolchain of the host, in which faults can be planted.
class Survey : public testing::Test {
 protected:
  Observed simulate(const Kernel& kernel, const std::string& flag) const {
    const Column right = legal_results(kernel).back();
    Observed observed{{right, right}};
    if (kernel.is_canary && honours_canary) {
      observed.runs[0][1] = 0xa5a5;
      observed.runs[1][1] = 0x5a5a;
      observed.runs[0][2] ^= 1;
    }
    if (kernel.name() == miscompiles && flag != "-Xptxas=-O0") observed.runs[1][0x3c00] ^= 0x0400;
    if (kernel.name() == faults) throw KernelFault("illegal address");
    return observed;
  }

  std::vector<verify::Result> run() {
    const auto build = [&](std::span<const Kernel> file, const std::string& flag) -> Built {
      if (file.size() > largest_file || (std::ranges::count(file, crashes, &Kernel::name) != 0 && flag != "-G"))
        return {.output = complaint};
      return {.run = [this, flag](const Kernel& kernel) { return simulate(kernel, flag); }};
    };
    const std::vector<Kernel> all = generate(binary16, 1);
    return survey(std::span(all).first(5), {{"nvcc"}, build}, scratch / "found", {.options = {.threads = 1}});
  }

  ScratchFolder scratch;
  bool honours_canary = true;
  std::size_t largest_file = 5;
  std::string miscompiles, crashes, faults;
  std::string complaint = "ptxas error : internal\n";
};

TEST_F(Survey, PassesARightCompilerAndWritesNothing) {
  const verify::Result result = run().at(0);
  EXPECT_EQ(result.status, Status::pass);
  EXPECT_EQ(result.cases, 5 * patterns);
  EXPECT_THAT(result.region_digests, ElementsAre(result.digest)) << "or its report could not be read back";
  EXPECT_FALSE(std::filesystem::exists(scratch / "found"));
}

TEST_F(Survey, GivesAWrongOutputItsReproducerAndCure) {
  miscompiles = "f16_add_3";
  const verify::Result result = run().at(0);
  EXPECT_EQ(result.status, Status::fail);
  EXPECT_EQ(result.witnesses.at(0).index, 0x3c00U);
  EXPECT_THAT(result.notes, ElementsAre(testing::EndsWith("1 of 65,536 wrong; cured by -Xptxas=-O0")));
  EXPECT_THAT(read_file(scratch / "found/f16_add_3.cu").value_or(""), HasSubstr("is_wrong(got + guard, 15360, {"));
}

TEST_F(Survey, BlamesACrashOnItsKernelAndStillJudgesTheRest) {
  crashes = "f16_add_2";
  const verify::Result result = run().at(0);
  EXPECT_EQ(result.status, Status::fail);
  EXPECT_EQ(result.cases, 4 * patterns);
  EXPECT_THAT(result.notes,
              ElementsAre(HasSubstr("add_2.cu: the compiler fails: ptxas error : internal; cured by -G")));
}

TEST_F(Survey, ReportsAKernelThatStops) {
  faults = "f16_add_0";
  EXPECT_THAT(run().at(0).notes, ElementsAre(HasSubstr("the kernel stops: illegal address")));
}

TEST_F(Survey, IsAnErrorIfTheCanaryGoesUnseen) {
  honours_canary = false;
  EXPECT_EQ(run().at(0).status, Status::error);
}

TEST_F(Survey, IsAnErrorIfOnlyWholeFilesFail) {
  largest_file = 3;
  EXPECT_EQ(run().at(0).status, Status::error);
}

TEST_F(Survey, TellsACompilerThatAlwaysFailsFromABadFlag) {
  largest_file = 0;
  EXPECT_THAT(run(), ElementsAre(testing::Field(&verify::Result::status, Status::skipped),
                                 testing::Field(&verify::Result::status, Status::fail)));
  complaint = "nvcc fatal   : Unknown option '--x'\n";
  EXPECT_THROW(run(), UsageError);
}

TEST(Command, IsNotDoneWithoutAGpu) {
  std::ostringstream text;
  EXPECT_EQ(cli::run({"toolchain", "--device", "cpu"}, {&text, &text}), ExitStatus::not_done);
  EXPECT_THAT(text.str(), HasSubstr("skipped"));
  EXPECT_EQ(cli::run({"toolchain", "--threads", "0"}, {&text, &text}), ExitStatus::usage);
}

using DeviceToolchain = tests::OnDevice;

TEST_F(DeviceToolchain, SeesJustTheCanarysFaultsAndItsReproducerShowsThem) {
  const auto nvcc = find_nvcc();
  if (!nvcc) GTEST_SKIP() << "nvcc was not found";
  const Toolchain chain = nvcc_toolchain(*nvcc, {}, context.device);
  Kernel kernel = canary(binary16);
  const Outcome outcome = examine({&kernel, 1}, chain, "", context).at(0);
  EXPECT_EQ(outcome.mismatches, 2U) << outcome.message;
  EXPECT_EQ(outcome.unwritten, 1U);

  const ScratchFolder folder;
  for (const bool planted : {true, false}) {
    kernel.is_canary = planted;
    write_file(folder / "a.cu", reproducer(kernel, outcome, {}));
    ASSERT_TRUE(run_program({*nvcc, chain.command.at(1), folder / "a.cu", "-o", folder / "a"}).succeeded);
    const Finished shown = run_program({folder / "a"});
    EXPECT_EQ(shown.succeeded, !planted);
    EXPECT_THAT(shown.output, HasSubstr(planted ? "output 4660 is 0xa5a5" : "right"));
  }
}

}  // namespace
}  // namespace halfcheck::verify::toolchain
