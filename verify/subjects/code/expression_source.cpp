#include "verify/subjects/code/expression_source.hpp"

#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/dense_text.hpp"
#include "verify/scalar/sweep/staged_sweep.hpp"

namespace halfcheck::verify {
namespace {

constexpr std::string_view common = R"(#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

{space} static inline auto halfcheck_expression({parameters}) {{ return (
#line 1 "{label}"
{expression}
#line 1 "halfcheck"
); }}

template <class To, class From> {space} static inline To halfcheck_bits(const From& from) {{
  To to;
  memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof to);
  return to;
}}

{space} static inline void halfcheck_case(const void* a, const void* b, const void* c, void* results, std::size_t i) {{
  (void)b, (void)c;
  const auto result = halfcheck_expression({arguments});
  using Result = std::remove_cv_t<decltype(result)>;
  static_assert({is_suited}, "the expression must give {wanted}; halfcheck never converts a result");
  static_cast<{word}*>(results)[i] = {stored};
}}
)";

constexpr std::string_view on_device = R"(
extern "C" __global__ void halfcheck_run(const void* a, const void* b, const void* c, void* results, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) halfcheck_case(a, b, c, results, i);
}
)";

constexpr std::string_view dense_kernel = R"(
extern "C" __global__ void halfcheck_run_dense(halfcheck::detail::DenseBatch batch) {{
  halfcheck::detail::run_dense<{operand}, {arity}, {word}>(
      batch, [](const void* a, const void* b, const void* c, void* result) {{ halfcheck_case(a, b, c, result, 0); }});
}}
)";

constexpr std::string_view on_host = R"(
template <class T> static bool halfcheck_limits_of(int*, std::false_type) { return false; }
template <class T> static bool halfcheck_limits_of(int* limits, std::true_type) {
  using L = std::numeric_limits<T>;
  const T values[] = {(L::min)(), (L::max)(), L::lowest(), L::epsilon(), L::denorm_min(), L::infinity(), L::quiet_NaN()};
  for (const T& value : values) *limits++ = halfcheck_bits<std::uint16_t>(value);
  limits[0] = L::digits, limits[1] = L::min_exponent, limits[2] = L::max_exponent;
  return true;
}
template <class T, class... Operands> static bool halfcheck_limits_of(int* limits, T (*)(Operands...)) {
  using L = std::numeric_limits<T>;
  return halfcheck_limits_of<T>(limits, std::integral_constant<bool, sizeof(T) == 2 && L::is_specialized && !L::is_integer>{});
}

#pragma GCC visibility push(default)
extern "C" bool halfcheck_limits(int* limits) { return halfcheck_limits_of(limits, &halfcheck_expression); }
extern "C" void halfcheck_run(const void* a, const void* b, const void* c, void* results, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) halfcheck_case(a, b, c, results, i);
}
#pragma GCC visibility pop
)";

std::string word_of(Type type) { return fmt::format("std::uint{}_t", 8 * type.bytes()); }

std::string native_of(Type type, const std::string& half) {
  if (!type.is_floating()) return type.is_signed_integer() ? fmt::format("std::int{}_t", type.bits) : word_of(type);
  if (type.bits <= 16) return half;
  return type.bits == 32 ? "float" : "double";
}

struct ResultRule {
  std::string is_suited;
  std::string wanted;
  std::string stored;
};

ResultRule rule_for(Type type) {
  if (type == Bool::type) {
    return {"std::is_integral<Result>::value", "a bool or an integer",
            "result == Result(0) ? 0 : (result == Result(1) ? 1 : 0xff)"};
  }
  ResultRule rule{fmt::format("sizeof(Result) == {}", type.bytes()), fmt::format("a type of {} bytes", type.bytes()),
                  fmt::format("halfcheck_bits<{}>(result)", word_of(type))};
  if (type.is_floating()) return rule;
  rule.is_suited += " && std::is_integral<Result>::value";
  rule.wanted = fmt::format("an integer of {} bits", type.bits);
  return rule;
}

}  // namespace

std::string expression_source(const std::string& expression, const std::string& label, const Signature& signature,
                              const std::string& half, Target target) {
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (std::size_t k = 0; k < signature.arity; ++k) {
    const Type type = signature.operands.at(k);
    const auto name = static_cast<char>('a' + k);
    parameters.push_back(fmt::format("__attribute__((unused)) {} {}", native_of(type, half), name));
    arguments.push_back(
        fmt::format("halfcheck_bits<{}>(static_cast<const {}*>({})[i])", native_of(type, half), word_of(type), name));
  }
  const bool is_host = target == Target::cpu;
  const ResultRule rule = rule_for(signature.result);
  std::string source =
      fmt::format(common, fmt::arg("space", is_host ? "" : "__device__"), fmt::arg("label", label),
                  fmt::arg("expression", expression), fmt::arg("parameters", fmt::join(parameters, ", ")),
                  fmt::arg("arguments", fmt::join(arguments, ", ")), fmt::arg("is_suited", rule.is_suited),
                  fmt::arg("wanted", rule.wanted), fmt::arg("word", word_of(signature.result)),
                  fmt::arg("stored", rule.stored))
          .append(is_host ? on_host : on_device);
  if (is_host || !fits_slabs(signature)) return source;
  return source + dense_text +
         fmt::format(dense_kernel, fmt::arg("operand", word_of(signature.operands[0])),
                     fmt::arg("arity", signature.arity), fmt::arg("word", word_of(signature.result)));
}

}  // namespace halfcheck::verify
