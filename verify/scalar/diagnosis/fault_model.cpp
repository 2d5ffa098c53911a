#include "verify/scalar/diagnosis/fault_model.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/numbers/text.hpp"
#include "verify/scalar/diagnosis/small_format_faults.hpp"
#include "verify/scalar/tally/verdict.hpp"

namespace halfcheck::verify {
namespace {

using Saturation = Quirks::Saturation;
using RawOrder = Quirks::RawOrder;

std::uint64_t flushed(Format format, std::uint64_t bits) {
  return format.classify(bits) == PatternClass::subnormal ? format.with_sign(format.is_negative(bits), 0) : bits;
}

bool is_comparison(const Signature& signature) { return signature.result == Bool::type && signature.arity == 2; }

/// One pair of each basic relation: less, equal, greater, unordered.
std::array<Packed, 4> sample_pairs(Format format) {
  const Packed one = format.one();
  return {one, 0, one << 16, format.canonical_nan()};
}

/// Operands that stand to each other as the integers do that `input` is when its bits are read raw.
Packed in_raw_order(Format format, RawOrder order, Packed input) {
  const Packed flip = order == RawOrder::as_signed ? 0x8000 : 0;
  const Packed a = (input >> 16) ^ flip;
  const Packed b = (input & 0xffff) ^ flip;
  return sample_pairs(format).at((a >= b ? 1 : 0) + (a > b ? 1 : 0));
}

Packed quirky_input(const Signature& signature, const Quirks& quirks, Packed input) {
  const Format format = signature.operands[0].format;
  if (quirks.raw_order != RawOrder::none) return in_raw_order(format, quirks.raw_order, input);
  if (!quirks.flushes_operands) return input;
  Packed changed = 0;
  for (std::size_t k = 0; k < signature.arity; ++k) {
    changed |= flushed(format, signature.operand(input, k)) << signature.shift(k);
  }
  return changed;
}

std::uint64_t quirky_result(const Signature& signature, const Quirks& quirks, Packed input, std::uint64_t bits) {
  if (!signature.result.is_floating()) return bits;
  const Format format = signature.result.format;
  if (quirks.flushes_results) bits = flushed(format, bits);
  if (quirks.saturation == Saturation::none || format.classify(bits) != PatternClass::infinity) return bits;
  const Type operand = signature.operands[0];
  for (std::size_t k = 0; k < signature.arity && operand.is_floating(); ++k) {
    if (quirks.saturation == Saturation::of_overflow && !operand.format.is_finite(signature.operand(input, k)))
      return bits;
  }
  return bits - 1;
}

/// The double nearest to the exact result. `unrounded` is rounded to odd instead, which does no harm.
double in_double(const Operation& operation, const Rules& rules, Packed input, const Expectation& want) {
  const Signature& signature = operation.signature;
  const Type type = signature.operands[0];
  if (type == I64::type) return static_cast<double>(static_cast<std::int64_t>(input));
  if (type == U64::type) return static_cast<double>(input);
  if (signature.arity != 3) return want.unrounded;
  const auto operand = [&](std::size_t k) {
    const std::uint64_t bits = signature.operand(input, k);
    return to_double(type, rules.flush_subnormals ? flushed(type.format, bits) : bits);
  };
  return std::fma(operand(0), operand(1), operand(2));
}

std::uint32_t expect_batch_of(const FaultModel& model, const Batch& batch, Isa isa) {
  const Signature signature = model.operation->signature;
  const Quirks quirks = model.quirks;
  std::vector<Packed> inputs(batch.count);
  std::array<std::vector<std::byte>, max_operands> changed;
  constexpr std::array members{&Batch::a, &Batch::b, &Batch::c};
  Batch quirky = batch;
  for (std::size_t k = 0; k < signature.arity; ++k) {
    const int shift = signature.shift(k);
    with_word(signature.operands[0], [&]<class Word>(Word) {
      const auto* words = static_cast<const Word*>(batch.*members.at(k));
      for (std::size_t i = 0; i < batch.count; ++i) inputs[i] |= Packed{words[i]} << shift;
    });
  }
  if (quirks.narrows_a_double != nullptr || quirks.overflow || quirks.limit || quirks.last_step != nullptr) {
    // Floats that differ only in their last 12 bits have one result, but for the first of them.
    const bool has_runs = batch.consecutive && signature.operands[0] == F32::type;
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < batch.count; ++i) {
      if (!has_runs || i == 0 || inputs[i] % 4096 < 2) bits = model.expect(inputs[i]).bits;
      store_bits(signature.result, batch.results, i, bits);
    }
    return 0;
  }
  for (std::size_t k = 0; k < signature.arity && (quirks.flushes_operands || quirks.raw_order != RawOrder::none); ++k) {
    changed.at(k).resize(batch.count * signature.operands[0].bytes());
    for (std::size_t i = 0; i < batch.count; ++i) {
      store_bits(signature.operands[0], changed.at(k).data(), i,
                 signature.operand(quirky_input(signature, quirks, inputs[i]), k));
    }
    quirky.*members.at(k) = changed.at(k).data();
    quirky.consecutive = false;
  }
  const std::uint32_t error = model.operation->expect_batch(quirky, model.rules, isa);
  with_word(signature.result, [&]<class Word>(Word) {
    auto* words = static_cast<Word*>(batch.results);
    for (std::size_t i = 0; i < batch.count; ++i) {
      words[i] = static_cast<Word>(quirky_result(signature, quirks, inputs[i], words[i]));
    }
  });
  return error;
}

std::string rounding_fault(Rounding rounding) {
  constexpr std::array faults{"rounds to nearest even", "rounds ties away from zero", "truncates toward zero",
                              "rounds up", "rounds down"};
  return faults.at(static_cast<std::size_t>(rounding));
}

std::string other_operation_fault(const Operation& operation, const Operation& other) {
  if (other.name == operation.name + "u")
    return "acts unordered: true when an operand is NaN, as a negated comparison is";
  if (other.name + "u" == operation.name) return "acts ordered: false when an operand is NaN";
  const auto differ = [&](Packed pair) { return operation.expect(pair, {}).bits != other.expect(pair, {}).bits; };
  const bool negated = is_comparison(operation.signature) &&
                       std::ranges::all_of(sample_pairs(operation.signature.operands[0].format), differ);
  return fmt::format("computes {} instead{}", other.name, negated ? ", the negated comparison" : "");
}

using Kind = DepartureKind;

Kind of_rounding(const Signature& signature, const Rules& rules) {
  Kind kind;
  for (const Rounding rounding : all_roundings) {
    if (rounding == rules.rounding || signature.result == Bool::type) continue;
    kind.push_back({rounding_fault(rounding), [=](FaultModel& model) {
                      model.rules.rounding = rounding;
                      // Under a bound, any rounding would fit.
                      model.rules.max_ulp = model.rules.max_abs = 0;
                    }});
  }
  return kind;
}

Kind of_flushing(const Signature& signature, const Rules& rules) {
  Kind kind{{rules.flush_subnormals ? "keeps subnormals" : "flushes subnormals to zero",
             [=](FaultModel& model) { model.rules.flush_subnormals = !rules.flush_subnormals; }}};
  if (!signature.operands[0].is_floating() || !signature.result.is_floating()) return kind;
  const auto only = [](bool Quirks::* which) {
    return [which](FaultModel& model) {
      model.rules.flush_subnormals = false;
      model.quirks.*which = true;
    };
  };
  kind.push_back({"flushes subnormal operands, but not results", only(&Quirks::flushes_operands)});
  kind.push_back({"flushes subnormal results, but not operands", only(&Quirks::flushes_results)});
  return kind;
}

Kind of_rounding_twice(const Operation& operation, const Rules& rules) {
  const Signature& signature = operation.signature;
  const Type operand = signature.operands[0];
  const Operation* narrowing = find_operation("f64_to_" + name_of(signature.result));
  const bool is_function = operation.kind == OperationKind::math_function && narrowing != nullptr;
  Kind kind;
  if (rules.via_float) return kind;
  if (operand == F64::type || !operand.is_floating() || signature.arity == 3 || is_function) {
    kind.push_back({"rounds twice, by way of float", [=](FaultModel& model) {
                      model.rules.via_float = true;
                      if (is_function) model.quirks.narrows_a_double = narrowing;
                    }});
  }
  if (narrowing != nullptr && (operand == I64::type || operand == U64::type || operation.name.ends_with("_fma"))) {
    kind.push_back(
        {"rounds twice, by way of double", [=](FaultModel& model) { model.quirks.narrows_a_double = narrowing; }});
  }
  return kind;
}

Kind of_overflowing(const std::vector<Overflow>& overflows) {
  Kind kind;
  for (const Overflow& overflow : overflows)
    kind.push_back({overflow.name(), [=](FaultModel& model) { model.quirks.overflow = overflow; }});
  return kind;
}

std::vector<Kind> kinds_for(const Operation& operation, const Rules& rules) {
  const Signature& signature = operation.signature;
  std::vector<Kind> kinds{of_rounding(signature, rules), of_flushing(signature, rules),
                          of_rounding_twice(operation, rules)};
  // A flushed operand would leave the result open, and so would explain any.
  if (signature.result.format.is_positive && !rules.is_total) kinds[1].clear();
  if (signature.result.is_small_float() || signature.operands[0].is_small_float())
    add_small_format_faults(operation, rules, kinds);
  if (rules.saturates && !signature.result.is_small_float()) {
    kinds.push_back({{"does not saturate", [](FaultModel& model) { model.rules.saturates = false; }}});
  } else if (signature.result.is_floating() && !signature.result.is_small_float()) {
    kinds.push_back({{"mishandles overflow: it saturates",
                      [](FaultModel& model) { model.quirks.saturation = Saturation::of_overflow; }},
                     {"mishandles overflow: it saturates, and so does infinity",
                      [](FaultModel& model) { model.quirks.saturation = Saturation::of_infinity_too; }}});
  }
  if (operation.kind == OperationKind::min_max && !rules.keep_first) {
    kinds.push_back(
        {{"keeps the first operand on ties and NaN", [](FaultModel& model) { model.rules.keep_first = true; }}});
  }
  if (rules.canonical_nan) {
    kinds.push_back(
        {{"gives a NaN other than the canonical one", [](FaultModel& model) { model.rules.canonical_nan = false; }}});
  }
  return kinds;
}

void combine(const Kind& kind, std::size_t first, std::vector<FaultModel>& models) {
  for (std::size_t i = first, end = models.size(); i < end; ++i) {
    for (const Departure& departure : kind) {
      FaultModel model = models[i];
      departure.make(model);
      model.departures.push_back(departure.name);
      models.push_back(std::move(model));
    }
  }
}

}  // namespace

std::string FaultModel::name() const { return fmt::format("{}", fmt::join(departures, "; ")); }

Expectation FaultModel::expect(Packed input) const {
  const Signature& signature = operation->signature;
  const Packed taken = quirky_input(signature, quirks, input);
  Expectation want = operation->expect(taken, rules);
  if (quirks.last_step != nullptr) {
    Rules plain = rules;
    plain.saturates = plain.flush_subnormals = false;
    want.bits = quirks.last_step
                    ->expect(quirks.first_step != nullptr ? quirks.first_step->expect(taken, plain).bits : taken, rules)
                    .bits;
  }
  if (quirks.limit && std::abs(want.unrounded) >= quirks.limit->from &&
      !(quirks.limit->spares_infinity && std::isinf(want.unrounded)))
    want.bits = signature.result.format.with_sign(want.unrounded < 0, quirks.limit->to);
  if (quirks.narrows_a_double != nullptr) {
    const double value = in_double(*operation, rules, taken, want);
    if (!std::isnan(value)) want.bits = quirks.narrows_a_double->expect(std::bit_cast<Packed>(value), rules).bits;
  }
  want.bits = quirky_result(signature, quirks, input, want.bits);
  if (quirks.overflow && quirks.overflow->happens(signature.result.format, input))
    want.bits = quirks.overflow->result(signature.result.format, want.bits);
  return want;
}

bool FaultModel::accepts(Packed input, std::uint64_t result) const {
  return judge(operation->signature.result, rules, result, expect(input)).accepted;
}

Operation FaultModel::with_quirks() const {
  return {.name = name(),
          .signature = operation->signature,
          .expect = [this](Packed input, const Rules& /*rules*/) { return expect(input); },
          .expect_batch = [this](const Batch& batch, const Rules& /*rules*/,
                                 Isa isa) { return expect_batch_of(*this, batch, isa); }};
}

std::vector<FaultModel> fault_models(const Operation& operation, const Rules& rules,
                                     const std::vector<Overflow>& overflows) {
  std::vector<FaultModel> models{{&operation, rules}};
  combine(of_overflowing(overflows), 0, models);
  for (const Kind& kind : kinds_for(operation, rules)) combine(kind, 0, models);

  // Under a loose bound, almost any operation would fit.
  Rules tight = rules;
  tight.max_ulp = std::min(rules.max_ulp, 2.0);
  tight.max_abs = 0;
  const std::size_t first_other = models.size();
  for (const Operation& other : operations()) {
    if (other.signature != operation.signature || other.name == operation.name) continue;
    models.push_back({&other, tight, {}, {other_operation_fault(operation, other)}, true});
  }
  combine({of_flushing(operation.signature, rules).front()}, first_other, models);
  if (is_comparison(operation.signature)) {
    models.push_back({&operation, rules, {.raw_order = RawOrder::as_unsigned}, {"compares raw bits"}});
    models.push_back(
        {&operation, rules, {.raw_order = RawOrder::as_signed}, {"compares raw bits, as signed integers"}});
  }
  std::ranges::stable_sort(models, {}, [](const FaultModel& model) { return model.departures.size(); });
  return models;
}

}  // namespace halfcheck::verify
