// `halfcheck judge roi_pool`, on torchvision's recorded outputs and on small dumps.
#include <map>

#include <gmock/gmock.h>

#include "tests/operations/roi_pool/tensors.hpp"
#include "tests/support/dumps.hpp"
#include "tools/cli/command_line.hpp"

namespace halfcheck::cli {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using verify::F16;
using verify::F32;
using verify::I32;
using verify::I64;
using verify::Type;

/// The value of each option. An empty one is left out.
using Options = std::map<std::string, std::string>;

class JudgeRoiPool : public testing::Test {
 protected:
  /// The exit status. `changes` amends `options` for this run.
  int judge(Options changes = {}) {
    changes.insert(options.begin(), options.end());
    const std::string report_path = folder.write("report.json", "none");
    std::vector<std::string> arguments{"judge", "roi_pool", "--json", report_path};
    for (const auto& [name, value] : changes) {
      if (!value.empty()) arguments.insert(arguments.end(), {name, value});
    }
    std::ostringstream stream;
    const verify::ExitStatus status = run(arguments, {&stream, &stream});
    printed = stream.str();
    report = tests::contents_of(report_path);
    return static_cast<int>(status);
  }

  void expect_counts(int cases, int mismatches) const {
    EXPECT_THAT(report, AllOf(ContainsRegex("\"cases\": ?" + std::to_string(cases) + ","),
                              ContainsRegex("\"mismatches\": ?" + std::to_string(mismatches) + ","),
                              ContainsRegex("\"coverage\": ?\"given\"")));
  }

  void use_recorded(const std::string& name, const std::string& scale, const std::string& type) {
    const std::string path = "tests/data/roi_pool/" + name;
    options = {{"--input", path + "/input.npy"},
               {"--rois", path + "/rois.npy"},
               {"--spatial-scale", scale},
               {"--output", path + "/output_" + type + ".npy"},
               {"--argmax", path + "/argmax_" + type + ".npy"}};
  }

  std::string save(Type type, const std::vector<std::size_t>& shape, const std::vector<double>& values) {
    return folder.write(std::to_string(++saved) + ".npy", tests::npy_bytes(tests::tensor_of(type, values), shape));
  }

  /// Two ROIs on the row {1, 3, 2}, each in one bin, and the right results.
  void use_small_dumps() {
    options = {{"--input", save(F16::type, {1, 1, 1, 3}, {1, 3, 2})},
               {"--rois", save(F32::type, {2, 5}, {0, 0, 0, 2, 0, 0, 0, 0, 1, 0})},
               {"--spatial-scale", "1"},
               {"--output", pooled(F16::type, 3, 3)},
               {"--argmax", pooled(I64::type, 1, 1)}};
  }
  std::string pooled(Type type, double first, double second) { return save(type, {2, 1, 1, 1}, {first, second}); }
  std::string row(double a, double b, double c) { return save(F16::type, {1, 1, 1, 3}, {a, b, c}); }

  tests::DumpFolder folder;
  int saved = 0;
  Options options;
  std::string printed;
  std::string report;
};

TEST_F(JudgeRoiPool, GivesEveryRecordedCount) {
  struct Row {
    const char* name;
    const char* scale;
    const char* type;
    int elements;
    std::array<int, 3> mismatches;
  };
  for (const Row& recorded :
       {Row{"stride16", "0.0625", "half", 39200, {29, 29, 0}}, Row{"stride16", "0.0625", "float", 39200, {0, 0, 29}},
        Row{"every_pattern", "1", "half", 65536, {0, 0, 0}}}) {
    use_recorded(recorded.name, recorded.scale, recorded.type);
    for (std::size_t i = 0; const char* geometry : {"exact", "float32", "half"}) {
      const int mismatches = recorded.mismatches.at(i++);
      EXPECT_EQ(judge({{"--geometry", geometry}}), mismatches == 0 ? 0 : 1) << printed;
      expect_counts(recorded.elements, mismatches);
    }
  }
}

TEST_F(JudgeRoiPool, ExplainsTorchvisionInHalfAndPassesItUnderItsPreset) {
  use_recorded("stride16", "0.0625", "half");
  EXPECT_EQ(judge(), 1);
  EXPECT_THAT(printed,
              ContainsRegex("29 of 39,200 wrong; matches half geometry on every element; ROI [0-9]+, bin [0-6] "
                            "(read|missed) (row|column) [0-9]+"));
  EXPECT_THAT(printed, HasSubstr("replay: halfcheck judge roi_pool"));
  EXPECT_EQ(judge({{"--preset", "torchvision"}}), 0);
  EXPECT_EQ(judge({{"--preset", "torchvision"}, {"--geometry", "exact"}}), 1);
}

TEST_F(JudgeRoiPool, AWrongValueOrArgmaxOrBothIsOneMismatch) {
  use_small_dumps();
  EXPECT_EQ(judge(), 0) << printed;
  const std::string value = pooled(F16::type, 3, 1);
  const std::string argmax = pooled(I64::type, 1, 0x1p32 + 1);
  for (const Options& wrong :
       {Options{{"--output", value}}, Options{{"--argmax", argmax}}, Options{{"--output", value}, {"--argmax", argmax}},
        Options{{"--output", value}, {"--argmax", ""}}}) {
    EXPECT_EQ(judge(wrong), 1);
    expect_counts(2, 1);
  }
}

TEST_F(JudgeRoiPool, AnInvalidBoxIsUnjudgedUnlessTheKernelOptsIn) {
  use_small_dumps();
  options["--rois"] = save(F16::type, {2, 5}, {0, 0, 0, 2, 0, 7, 0, 0, 1, 0});
  EXPECT_EQ(judge(), 3);
  expect_counts(1, 0);
  EXPECT_THAT(printed, HasSubstr("1 of 2 boxes, the first being ROI 1"));
  options["--invalid-boxes"] = "empty";
  EXPECT_EQ(judge(), 1);
  EXPECT_EQ(judge({{"--output", pooled(F16::type, 3, 0)}, {"--argmax", pooled(I32::type, 1, -1)}}), 0);
}

TEST_F(JudgeRoiPool, JudgesABackwardPassWithOrWithoutTheForward) {
  use_small_dumps();
  options["--grad-output"] = pooled(F16::type, 2048, 2);
  options["--grad-input"] = row(0, 2050, 0);
  EXPECT_EQ(judge(), 0) << printed;
  expect_counts(5, 0);
  options["--output"] = options["--argmax"] = "";
  EXPECT_EQ(judge(), 0) << printed;
  expect_counts(3, 0);
  EXPECT_EQ(judge({{"--grad-input", row(0, 2048, 0)}}), 1);
  EXPECT_THAT(printed, HasSubstr("gradients stored instead of added"));
  EXPECT_EQ(judge({{"--grad-input", row(0x1p-24, 2050, 0)}}), 1);
  EXPECT_THAT(printed, HasSubstr("cells that won no window are not zero"));
}

TEST_F(JudgeRoiPool, BadInputIsNamedWithItsFileAndCause) {
  use_small_dumps();
  const std::string whole = tests::contents_of(options["--input"]);
  for (const auto& [option, path, cause] :
       {std::tuple{"--input", folder.write("cut.npy", whole.substr(0, whole.size() - 1)), "it is truncated"},
        {"--input", "tests/data/npy/object.npy", "it holds an object array"},
        {"--input", save(I32::type, {1, 1, 1, 1}, {1}), "its type is int32, and must be float16 or bfloat16"},
        {"--input", save(F16::type, {1, 3}, {1, 3, 2}), "its shape is (1, 3), and must be (images, channels"},
        {"--input", save(F16::type, {1, 1, 0, 3}, {}), "it has no elements"},
        {"--rois", save(F32::type, {1, 4}, {0, 0, 2, 0}), "its shape is (1, 4), and must be (1, 5)"},
        {"--output", save(F16::type, {1, 2, 1, 1}, {3, 3}), "its shape is (1, 2, 1, 1), and must be (2, 1, 1, 1)"},
        {"--output", pooled(I32::type, 3, 3), "its type is int32, and must be float16"},
        {"--argmax", pooled(F16::type, 1, 1), "its type is float16, and must be int32 or int64"},
        {"--argmax", folder.path() + "/absent.npy", "it cannot be opened"}}) {
    EXPECT_EQ(judge({{option, path}}), 2);
    EXPECT_THAT(printed, HasSubstr(std::string(option) + " " + path + ": " + cause));
    EXPECT_EQ(report, "none");
  }
}

TEST_F(JudgeRoiPool, WrongUsageIsNamed) {
  use_small_dumps();
  for (const auto& [option, value, cause] : {std::tuple{"--rois", "", "--rois is needed"},
                                             {"--spatial-scale", "1/16", "takes a finite number"},
                                             {"--spatial-scale", "0,25", "takes a finite number"},
                                             {"--spatial-scale", "nan", "takes a finite number"},
                                             {"--spatial-scale", "0x2c00", "takes a finite number"},
                                             {"--geometry", "float", "float32"},
                                             {"--epsilon", "1", "is an option of instance_norm"},
                                             {"--grad-input", "x", "--grad-output is needed"},
                                             {"--grad-output", "x", "--grad-input is needed"}}) {
    EXPECT_EQ(judge({{option, value}}), 2);
    EXPECT_THAT(printed, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace halfcheck::cli
