// The source of an expression for a GPU, which can be compiled without one.
#include <gmock/gmock.h>

#include "verify/compilers/find_compiler.hpp"
#include "verify/scalar/operation/operation.hpp"
#include "verify/subjects/code/compile.hpp"
#include "verify/subjects/code/expression_source.hpp"

namespace halfcheck::verify {
namespace {

TEST(ExpressionSource, IsCpp14AndHasTheDenseKernelWhereItsDomainIsLarge) {
  if (!find_nvcc()) GTEST_SKIP() << "nvcc was not found";
  const Device gpu{.capability = 90};
  for (const auto& [operation, expression, is_large] : {std::tuple{"f16_gt", "a > b", true},
                                                        {"f32_to_f16", "__half(a)", true},
                                                        {"f16_fma", "a * b + c", true},
                                                        {"f16_neg", "-a", false}}) {
    const ScratchFolder folder;
    const Compiled compiled =
        compile_expression({.expression = expression}, {.flags = {"-std=c++14", "-Werror=all-warnings"}},
                           operation_named(operation).signature, &gpu, folder, {});
    EXPECT_EQ(read_file(compiled.file).value().find(dense_symbol) != std::string::npos, is_large) << operation;
  }
}

}  // namespace
}  // namespace halfcheck::verify
