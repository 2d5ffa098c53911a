#include "verify/files/saved_case.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "verify/files/npy/npy.hpp"
#include "verify/numbers/text.hpp"
#include "verify/system/output_file.hpp"
#include "verify/system/syntax.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify {

const Result* with_failing_case(const Report& report) {
  const Result* smallest = nullptr;
  std::size_t least = SIZE_MAX;
  for (const Result& result : report.results) {
    if (result.status != Status::fail || !result.failing_case) continue;
    std::size_t bytes = 0;
    for (const SavedArray& array : result.failing_case->arrays) bytes += array.bytes.size();
    if (bytes < std::exchange(least, std::min(least, bytes))) smallest = &result;
  }
  return smallest;
}

std::map<std::string, std::string> judge_options(const FailingCase& failing) {
  std::map<std::string, std::string> options = failing.options;
  for (const SavedArray& array : failing.arrays) {
    const Type input = failing.arrays.front().type;
    if (!array.type.is_floating() || array.type.is_small_float() || (array.type == input && input != BF16::type))
      continue;
    const char* option = array.name.ends_with("output") ? "output_dtype" : "weights_dtype";
    options[array.type == input ? "dtype" : option] = numpy_name(array.type);
  }
  return options;
}

std::string save_failing_case(const Report& report, const std::filesystem::path& folder) {
  const Result* result = with_failing_case(report);
  if (result == nullptr) return "";
  std::error_code ignored;  // writing the first file names the cause
  std::filesystem::create_directories(folder, ignored);
  std::string command = "halfcheck judge " + shell_word(result->id.substr(0, result->id.find('/')));
  const auto add = [&](const std::string& option, const std::string& value) {
    command += fmt::format(" {}={}", spell(Syntax::flags, option), shell_word(value));
  };
  for (const SavedArray& array : result->failing_case->arrays) {
    Tensor tensor(TensorSpec(array.type, array.shape));
    std::ranges::copy(array.bytes, tensor.data());
    const std::filesystem::path path = folder / (array.name + ".npy");
    OutputFile(path).write(npy_text(tensor));
    add(array.name, path);
  }
  for (const auto& [option, value] : judge_options(*result->failing_case)) add(option, value);
  return command;
}

}  // namespace halfcheck::verify
