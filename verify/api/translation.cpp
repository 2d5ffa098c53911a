#include "verify/api/translation.hpp"

#include <cmath>
#include <stdexcept>

#include <fmt/format.h>

#include <cfloat>
#include "verify/numbers/text.hpp"
#include "verify/scalar/domain/patterns_in_range.hpp"
#include "verify/subjects/abi.hpp"

namespace halfcheck::verify::api {
namespace {

template <class... Arguments>
void require(bool holds, fmt::format_string<Arguments...> message, Arguments&&... arguments) {
  if (!holds) throw std::invalid_argument(fmt::format(message, std::forward<Arguments>(arguments)...));
}

void require_suited(const Operation& operation, const char* role, Type type, halfcheck::detail::NativeType native) {
  require(native.bytes == type.bytes(),
          "{} of {} is {}, of {} bytes, and the function's has {}; none is ever converted", role, operation.name,
          name_of(type), type.bytes(), native.bytes);
  const bool is_signed_integer = native.is_integral && native.is_signed;
  require(type.is_floating() ? type.bits <= 16 || !is_signed_integer : native.is_integral,
          "{} of {} is {}, and the function's is of another kind", role, operation.name, name_of(type));
}

OperandRange range_of(const Operation& operation, const halfcheck::Contract& contract) {
  if (!contract.range && !contract.finite) return {};
  const auto [least, most] = contract.range.value_or(std::array{-HUGE_VAL, HUGE_VAL});
  require(least <= most, "a range goes from its lower end to its upper");
  const double limit = contract.finite ? DBL_MAX : HUGE_VAL;
  const OperandRange range{true, std::max(least, -limit), std::min(most, limit)};
  const double count = count_in_range(operation.signature, range);
  require(count != 0, "no operand of {} is in that range", operation.name);
  const bool leaves_out_none =
      !operation.signature.operands[0].is_floating() && range.holds(-0x1p63) && range.holds(0x1p64);
  return leaves_out_none ? OperandRange{} : range;
}

}  // namespace

Contract contract_for(const Operation& operation, const halfcheck::Contract& contract) {
  const Type result = operation.signature.result;
  require(std::isfinite(contract.max_ulp) && contract.max_ulp >= 0,
          "a bound in ULPs must be finite, and cannot be negative");
  require(contract.max_ulp == 0 || result.is_floating(), "a bound in ULPs is for floating results, and {} has none",
          operation.name);
  require(contract.rounding == Rounding::nearest_even || operation.kind != OperationKind::round_to_whole,
          "{} has a rounding of its own; choose among rint, round, trunc, floor and ceil instead", operation.name);
  require(std::isfinite(contract.max_abs) && contract.max_abs >= 0,
          "an absolute bound must be finite, and cannot be negative");
  require(contract.max_abs == 0 || result.is_floating(), "an absolute bound is for floating results, and {} has none",
          operation.name);
  require(!contract.saturate_overflow || result.is_floating(),
          "a rule for overflow is for floating results, and {} has none", operation.name);
  const OperandRange range = range_of(operation, contract);
  const Rules rules{.rounding = contract.rounding,
                    .max_ulp = contract.max_ulp,
                    .flush_subnormals = contract.flush_subnormals,
                    .keep_first = contract.keep_first,
                    .max_abs = contract.max_abs,
                    .saturates = contract.saturate_overflow,
                    .is_total = contract.saturate && (!result.format.has_nan || result.format.is_positive)};
  return {
      .rules = rules,
      .source = rules != Rules{} ? "the user" : (result.is_small_float() ? "the format" : "IEEE 754"),
      .fixed_mode = contract.fixed_host_mode,
      .is_free_out_of_range = !contract.saturate && operation.kind == OperationKind::to_integer && result != Bool::type,
      .range = range};
}

Subject subject_for(const Operation& operation, const halfcheck::detail::ErasedFunction& function) {
  const Signature& signature = operation.signature;
  require(function.arity == signature.arity, "{} takes {} operands, and the function {}", operation.name,
          signature.arity, function.arity);
  require_suited(operation, "the result", signature.result, function.result);
  for (std::size_t k = 0; k < signature.arity; ++k) {
    require_suited(operation, "an operand", signature.operands.at(k), function.operands.at(k));
  }
  Subject subject = abi::scalar_subject(function);
  if (function.dense == nullptr) return subject;
  subject.run_dense = [function](const halfcheck::detail::DenseBatch& batch) {
    function.dense(function.subject.context, batch, thread_stream());
  };
  subject.short_batches = 0;
  return subject;
}

Subject lane_for(const Operation& operation, const halfcheck::PackedSubject& packed, std::size_t lane) {
  Subject subject = subject_for(operation, packed.erased().at(lane)[0]);
  subject.run_beside_others = subject_for(operation, packed.erased().at(lane)[1]).run;
  return subject;
}

std::vector<instance_norm::NormSubject> subjects_of(const halfcheck::detail::ErasedInstanceNorm& kernel) {
  require(kernel.takes_channels_first || kernel.takes_channels_last, "the kernel takes neither layout");
  require(kernel.contract.sum_depth != 0, "sum_depth must be 1 or more");
  std::vector<instance_norm::NormSubject> subjects;
  for (const Layout layout : {Layout::channels_first, Layout::channels_last}) {
    if (!(layout == Layout::channels_first ? kernel.takes_channels_first : kernel.takes_channels_last)) continue;
    for (auto& subject : abi::instance_norm_subjects(kernel, "function", layout, kernel.contract))
      subjects.push_back(std::move(subject));
  }
  return subjects;
}

RunContext context_for(const Options& options, bool needs_gpu) {
  require(options.threads >= 0 && options.gpu >= 0, "threads and gpu cannot be negative");
  RunContext context;
  context.options.level = options.level.value_or(Level::full);
  context.options.seed = options.seed;
  if (options.threads != 0) context.options.threads = options.threads;
  if (needs_gpu) context.device = find_device(options.gpu);
  return context;
}

}  // namespace halfcheck::verify::api
