// The cache of code for a GPU, which can be compiled without one. cli/cache_test.py has the host's.
#include <cstdlib>
#include <iterator>

#include <gtest/gtest.h>

#include "verify/compilers/find_compiler.hpp"
#include "verify/scalar/operation/operation.hpp"
#include "verify/subjects/code/compile.hpp"
#include "verify/system/terminal.hpp"

namespace halfcheck::verify {
namespace {

namespace fs = std::filesystem;

class CompileCache : public testing::Test {
 protected:
  void SetUp() override {
    if (!find_nvcc()) GTEST_SKIP() << "nvcc was not found";
    // The nvcc on the PATH may be a script. Its plan for a compilation says where the program is.
    const std::string plan = run_program({*find_nvcc(), "--dryrun", "-E", "none.cu"}).output;
    constexpr std::string_view mark = "_HERE_=";
    ASSERT_NE(plan.find(mark), std::string::npos) << plan;
    const std::size_t start = plan.find(mark) + mark.size();
    nvcc = plan.substr(start, plan.find('\n', start) - start) + "/nvcc";
  }

  void TearDown() override {
    set("CUDACXX", named_nvcc_);
    set("XDG_CACHE_HOME", named_cache_);
  }

  std::string cubin_for(int capability) const {
    set("CUDACXX", nvcc);
    set("XDG_CACHE_HOME", cache.path());
    const ScratchFolder folder;
    const Device gpu{.capability = capability};
    const Signature& signature = operation_named("f16_add").signature;
    return read_file(compile_expression({.expression = "a + b"}, {}, signature, &gpu, folder, {}).file).value();
  }

  std::string nvcc;
  ScratchFolder cache;

 private:
  static void set(const char* name, const std::string& value) {
    setenv(name, value.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
  }

  std::string named_nvcc_{environment_variable("CUDACXX")};
  std::string named_cache_{environment_variable("XDG_CACHE_HOME")};
};

TEST_F(CompileCache, ACubinIsUsedAgainOnlyForItsOwnGpu) {
  const std::string first = cubin_for(90);
  const fs::path entry = fs::directory_iterator(cache / "halfcheck")->path();
  const auto stored = fs::last_write_time(entry);
  EXPECT_EQ(cubin_for(90), first);
  EXPECT_EQ(fs::last_write_time(entry), stored);
  EXPECT_EQ(std::distance(fs::directory_iterator(entry.parent_path()), {}), 1);
  EXPECT_NE(cubin_for(80), first);
}

TEST_F(CompileCache, NothingIsKeptFromAScriptThatWrapsNvcc) {
  const ScratchFolder bin;
  write_file(bin / "nvcc", "#!/bin/sh\nexec '" + nvcc + "' \"$@\"\n");
  nvcc = bin / "nvcc";
  fs::permissions(nvcc, fs::perms::owner_all);
  EXPECT_FALSE(cubin_for(90).empty());
  EXPECT_TRUE(fs::is_empty(cache.path()));
}

}  // namespace
}  // namespace halfcheck::verify
