// The cache of code for a GPU, which can be compiled without one. cli/cache_test.py has the host's.
#include <cstdlib>
#include <iterator>

#include <gtest/gtest.h>

#include "verify/compilers/find_compiler.hpp"
#include "verify/scalar/operation/operation.hpp"
#include "verify/subjects/code/compile.hpp"

namespace halfcheck::verify {
namespace {

namespace fs = std::filesystem;

TEST(CompileCache, ACubinIsUsedAgainOnlyForItsOwnGpu) {
  if (!find_nvcc()) GTEST_SKIP() << "nvcc was not found";
  const ScratchFolder cache;
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
  const auto cubin_for = [](int capability) {
    const ScratchFolder folder;
    const Device gpu{.capability = capability};
    const Signature& signature = operation_named("f16_add").signature;
    return read_file(compile_expression({.expression = "a + b"}, {}, signature, &gpu, folder, {}).file).value();
  };
  const std::string first = cubin_for(90);
  const fs::path entry = fs::directory_iterator(cache / "halfcheck")->path();
  const auto stored = fs::last_write_time(entry);
  EXPECT_EQ(cubin_for(90), first);
  EXPECT_EQ(fs::last_write_time(entry), stored);
  EXPECT_EQ(std::distance(fs::directory_iterator(entry.parent_path()), {}), 1);
  EXPECT_NE(cubin_for(80), first);
  unsetenv("XDG_CACHE_HOME");  // NOLINT(concurrency-mt-unsafe)
}

}  // namespace
}  // namespace halfcheck::verify
