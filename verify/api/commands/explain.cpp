#include <algorithm>
#include <cctype>
#include <cmath>

#include <fmt/format.h>

#include <ostream>
#include "verify/api/commands/commands.hpp"
#include "verify/catalogue/catalogue.hpp"
#include "verify/mma/explain.hpp"
#include "verify/numbers/parse.hpp"
#include "verify/numbers/text.hpp"
#include "verify/operations/operation.hpp"
#include "verify/scalar/domain/levels.hpp"
#include "verify/scalar/sweep/sweep.hpp"
#include "verify/system/names.hpp"

namespace halfcheck::verify {
namespace {

std::string both(Type type, std::uint64_t bits) {
  return fmt::format("{} ({})", value_text(type, bits), hex_text(type, bits));
}

ParsedNumber read_operand(Type type, const std::string& text) {
  try {
    return parse_number(type, text);
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
}

std::string operand_text(Type type, const ParsedNumber& number, const std::string& typed) {
  std::string text = both(type, number.bits);
  if (type.is_floating()) text += fmt::format(", {}", name_of(type.format.classify(number.bits)));
  return number.rounded ? text + ", the nearest " + name_of(type) + " to " + typed : text;
}

void explain_pattern(const std::string& typed, std::ostream& out) {
  constexpr Format format = binary16;
  const ParsedNumber number = read_operand(F16::type, typed);
  const std::uint64_t bits = number.bits;
  const std::uint64_t magnitude = bits & format.magnitude_mask();
  out << fmt::format("f16       {}\n", operand_text(F16::type, number, typed));
  out << fmt::format("fields    sign {}, exponent {:05b}, fraction {:010b}\n", bits >> 15,
                     magnitude >> format.fraction_bits, bits & format.fraction_mask());
  if (format.is_nan(bits)) {
    out << fmt::format("payload   {:#05x}, {}\n", bits & 0x1ff, (bits & 0x200) != 0 ? "quiet" : "signalling");
    return;
  }
  out << fmt::format("as f32    {}\n", hex_text(F32::type, operation_named("f16_to_f32").oracle(bits, {}).bits));
  if (!format.is_finite(bits)) return;
  const double value = to_double(format, bits);
  const std::uint64_t inward = magnitude == 0 ? (bits ^ format.sign_mask()) + 1 : bits - 1;
  out << fmt::format("exactly   {:.24g} = {:a}\n", value, value);
  out << fmt::format("one ULP   2^{}\n", std::max(std::ilogb(value), format.min_exponent()) - format.fraction_bits);
  out << fmt::format("between   {} and {}\n", both(F16::type, format.is_negative(bits) ? bits + 1 : inward),
                     both(F16::type, format.is_negative(bits) ? inward : bits + 1));
}

void show_right_results(const Operation& operation, Packed input, std::ostream& out) {
  const Type type = operation.signature.result;
  const Expectation nearest = operation.oracle(input, {});
  const auto in_mode = [&](Rounding rounding) { return operation.oracle(input, {.rounding = rounding}).bits; };
  if (std::ranges::all_of(all_roundings, [&](Rounding rounding) { return in_mode(rounding) == nearest.bits; })) {
    out << fmt::format("{:<13} {}\n", "result", both(type, nearest.bits));
    return;
  }
  out << fmt::format("{:<13} {}\n", "unrounded", nearest.unrounded);
  for (const Rounding rounding : all_roundings) {
    const std::uint64_t bits = in_mode(rounding);
    const bool has_error = type.is_floating() && type.format.is_finite(bits);
    out << fmt::format("{:<13} {}{}\n", name_of(rounding), both(type, bits),
                       has_error ? fmt::format(", off by {:.6g} ULP",
                                               ulp_distance(type.format, to_double(type, bits), nearest.unrounded))
                                 : "");
  }
}

/// What one built-in subject gives, and whether that is right under its own contract.
Status show_subject(const ScalarCheck& check, Packed input, const RunContext& context, std::ostream& out) {
  const Operation& operation = *check.operation;
  const Type type = operation.signature.result;
  const auto line = [&](Status status, const std::string& text) {
    out << fmt::format("{:<7} {:<40} {}\n", name_of(status), check.id(), text);
    return status;
  };
  if (check.subject.target == Target::cuda && !context.device.is_ready()) {
    return line(context.device.state == Device::State::absent ? Status::skipped : Status::error,
                context.device.problem);
  }
  if (!check.subject.unavailable.empty()) return line(Status::skipped, check.subject.unavailable);
  if (check.contract.in_range_only && !is_in_range(operation.signature, input))
    return line(Status::skipped, "undefined out of range");

  const std::uint64_t got = run_alone(operation, check.subject, input, context);
  const auto meets = [&](const Rules& rules) {
    return judge(type, rules, got, operation.oracle(input, rules)).accepted;
  };
  if (meets(check.contract.rules)) return line(Status::pass, both(type, got));
  const std::string wrong =
      both(type, got) + ", want " + both(type, operation.oracle(input, check.contract.rules).bits);
  return line(check.known_deviation && meets(check.known_deviation->rules) ? Status::waived : Status::fail, wrong);
}

ExitStatus explain_case(const Operation& operation, const std::vector<std::string>& typed, const DeviceChoice& device,
                        std::ostream& out) {
  const Signature& signature = operation.signature;
  if (typed.size() != signature.arity) {
    throw UsageError(fmt::format("{} takes {} operand{}, not {}", operation.name, signature.arity,
                                 signature.arity == 1 ? "" : "s", typed.size()));
  }
  Packed input = 0;
  std::string operands;
  for (std::size_t k = 0; k < signature.arity; ++k) {
    const ParsedNumber number = read_operand(signature.operands.at(k), typed[k]);
    input |= number.bits << signature.shift(k);
    operands += fmt::format("{:<13} {}\n", static_cast<char>('a' + k),
                            operand_text(signature.operands.at(k), number, typed[k]));
  }
  const RunContext context{.device = device.find()};
  const std::optional<Target> target = device.target;
  if (target == Target::cuda && !context.device.is_ready()) throw std::runtime_error(context.device.problem);

  out << operation.name << '\n' << operands;
  if (is_open(signature.result.format, {}, operation.oracle(input, {}))) {
    out << fmt::format("{:<13} left open, since {} has no such value\n", "result", name_of(signature.result));
  } else {
    show_right_results(operation, input, out);
  }
  const std::uint64_t saturated = operation.oracle(input, {.saturates = true}).bits;
  if (signature.result.is_small_float() && saturated != operation.oracle(input, {}).bits)
    out << fmt::format("{:<13} {}\n", "saturating", both(signature.result, saturated));
  out << '\n';
  ExitStatus worst = ExitStatus::ok;
  for (const ScalarCheck& check : scalar_catalogue()) {
    if (check.operation != &operation || (target && target != check.subject.target)) continue;
    const Status status = show_subject(check, input, context, out);
    if (status == Status::fail) worst = std::max(worst, ExitStatus::failed);
    if (status == Status::error) worst = ExitStatus::not_done;
  }
  return worst;
}

bool looks_like_number(const std::string& word) {
  return word == "inf" || word == "nan" || (!word.empty() && std::isalpha(static_cast<unsigned char>(word[0])) == 0);
}

}  // namespace

ExitStatus explain(const std::vector<std::string>& words, const std::optional<std::string>& model,
                   const DeviceChoice& device, std::ostream& out) {
  if (words.empty()) throw UsageError("explain needs a half pattern, as in 0x3c01, or an operation and its operands");
  if (const mma::Instruction* instruction = mma::find_instruction(words[0])) {
    out << mma::explain(*instruction, architecture_for(*instruction, model), std::span(words).subspan(1));
    return ExitStatus::ok;
  }
  if (model) throw UsageError("--model is an option of tensor cores, not of " + words[0]);
  if (words.size() == 1 && looks_like_number(words[0])) {
    explain_pattern(words[0], out);
    return ExitStatus::ok;
  }
  if (const Operation* operation = find_operation(words[0])) {
    return explain_case(*operation, {words.begin() + 1, words.end()}, device, out);
  }
  if (std::ranges::count(tensor_operations(), words[0], &TensorOperation::name) != 0) {
    throw UsageError(fmt::format("explain takes a scalar operation; run audit --filter '{}*' instead", words[0]));
  }
  std::vector<std::string> names;
  for (const Operation& operation : operations()) names.push_back(operation.name);
  for (const mma::Instruction& instruction : mma::instructions) names.emplace_back(instruction.name);
  throw unknown("operation", words[0], names);
}

}  // namespace halfcheck::verify
