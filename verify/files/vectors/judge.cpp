#include "verify/files/vectors/judge.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "verify/files/vectors/stream.hpp"
#include "verify/numbers/text.hpp"
#include "verify/scalar/diagnosis/fault_model.hpp"
#include "verify/scalar/domain/levels.hpp"
#include "verify/scalar/tally/tally_report.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify {
namespace {

/// The oracle judges again every witness, this many first vectors, and a seeded one in this many of the rest.
constexpr std::uint64_t oracle_period = 1024;

struct Vector {
  Packed input = 0;
  std::uint64_t result = 0;
  std::uint64_t line = 0;
};

/// Judges vectors one at a time. A vector's index is its position among those of the file.
class VectorJudge {
 public:
  /// `unit` is what a vector's `line` counts.
  VectorJudge(const Operation& operation, const Contract& contract, std::uint64_t seed, std::string_view unit)
      : operation_(&operation),
        unit_(unit),
        type_(operation.signature.result),
        rules_(contract.rules),
        range_(contract.range),
        is_free_out_of_range_(contract.is_free_out_of_range),
        seed_(seed),
        models_(fault_models(operation, rules_)) {}

  /// Whether the contract speaks of its operands.
  bool takes(const Vector& vector) {
    const bool is_taken = is_in(range_, operation_->signature, vector.input);
    left_out_ += is_taken ? 0 : 1;
    return is_taken;
  }

  void add(std::uint64_t index, const Vector& vector) {
    // The position does not tell the inputs, and a waiver must not pass to others.
    tally_.region_digests.front() += digest_term(draw(index, vector.input), vector.result, type_.bits);
    const Expectation want = operation_->expect(vector.input, rules_);
    const Verdict verdict = judge(type_, rules_, vector.result, want);
    if (!verdict.accepted && is_left_open(vector)) {
      if (unjudged_++ == 0) first_unjudged_ = vector.line;
      return;
    }
    ++tally_.cases;
    if (!is_open(type_.format, rules_, want) && !std::exchange(has_canary_, true)) plant_canary(want);
    const bool is_witness = !verdict.accepted && witnesses_.size() < max_witnesses;
    if (is_witness || tally_.cases <= oracle_period || draw(seed_, index) % oracle_period == 0)
      confirm(vector, verdict);
    std::erase_if(models_, [&](const FaultModel& model) { return !model.accepts(vector.input, vector.result); });
    if (verdict.same) {
      tally_.rounding_error = std::max(tally_.rounding_error, want.error);
      return;
    }
    tally_.add_deviation({index, vector.result}, verdict, operation_->signature, vector.input, want);
    if (is_witness) witnesses_.push_back(witness(index, vector));
    if (tally_.worst && tally_.worst->index == index) worst_ = witness(index, vector);
  }

  void fill(Result& result) const {
    copy_counts(tally_, operation_->signature, result);
    if (!has_canary_ && tally_.cases != 0 && tally_.mismatches == 0)
      throw UsageError(fmt::format("every result is left open, since {} has no such values", name_of(type_)));
    result.unjudged = unjudged_;
    result.witnesses = witnesses_;
    result.worst = worst_;
    if (left_out_ != 0)
      result.notes.push_back(fmt::format("it judges only {}, and leaves out {}", describe(range_), left_out_));
    if (unjudged_ != 0) {
      result.notes.push_back(
          fmt::format("{} {} is unjudged: IEEE 754 does not say what integer NaN or a number out of range gives", unit_,
                      first_unjudged_));
    }
    if (tally_.mismatches == 0 || models_.empty()) return;
    // Among so many operations, some other one fits a few vectors by chance.
    constexpr std::uint64_t enough = 64;
    if (models_.front().operation == operation_ || tally_.mismatches >= enough)
      result.diagnosis = models_.front().name();
  }

 private:
  /// IEEE 754 does not say what NaN or a number out of range becomes in an integer type, and processors differ.
  bool is_left_open(const Vector& vector) const {
    return is_free_out_of_range_ && operation_->signature.arity == 1 &&
           !is_in_range(operation_->signature, vector.input, rules_.rounding);
  }

  void plant_canary(const Expectation& want) const {
    const bool is_nan = type_.is_floating() && type_.format.is_nan(want.bits);
    std::uint64_t wrong = is_nan ? 0 : want.bits ^ type_.top_bit();
    if (type_.is_small_float()) {
      wrong = want.bits | 0x100;  // a loose bound may admit every number of so small a format
      if (rules_.max_ulp + rules_.max_abs == 0) wrong = is_nan ? 0 : want.bits ^ 1;
    } else if (rules_.max_abs > 0 && type_.format.is_finite(want.bits)) {
      // A wrong sign may be within this bound, so the canary lies just outside it.
      const double bound = rules_.max_abs + std::ldexp(rules_.max_ulp + 2, ulp_exponent(type_.format, want.unrounded));
      wrong = nearest_bits(type_.format, want.unrounded + 1.125 * bound);
      if (rules_.flush_subnormals) wrong = type_.format.canonical_nan();
    }
    if (judge(type_, rules_, wrong, want).accepted) {
      throw std::logic_error("the canary planted among the vectors went unseen");
    }
  }

  void confirm(const Vector& vector, const Verdict& verdict) const {
    if (judge(type_, rules_, vector.result, operation_->oracle(vector.input, rules_)).accepted != verdict.accepted) {
      throw std::logic_error(
          fmt::format("halfcheck's own fault: the reference and the oracle disagree on {} {}", unit_, vector.line));
    }
  }

  Witness witness(std::uint64_t index, const Vector& vector) const {
    Witness found = describe_case(*operation_, rules_, vector.input, {index, vector.result});
    found.place = fmt::format("{} {}", unit_, vector.line);
    return found;
  }

  const Operation* operation_;
  std::string_view unit_;
  Type type_;
  Rules rules_;
  OperandRange range_;
  bool is_free_out_of_range_;
  bool has_canary_ = false;
  std::uint64_t left_out_ = 0;
  std::uint64_t seed_;
  std::vector<FaultModel> models_;  ///< Those that give every result so far.
  Tally tally_;
  std::uint64_t unjudged_ = 0;
  std::uint64_t first_unjudged_ = 0;
  std::vector<Witness> witnesses_;
  std::optional<Witness> worst_;
};

std::uint64_t hash_with(std::uint64_t hash, const Vector& vector) {
  return draw(draw(hash, vector.input), vector.result);
}

void judge_file(const Operation& operation, const Contract& contract, const std::string& path,
                const RunContext& context, Result& result) {
  const Signature& signature = operation.signature;
  const auto vector_of = [&](const Row& row) {
    Vector vector{.result = row.result, .line = row.line};
    for (std::size_t k = 0; k < signature.arity; ++k) vector.input |= row.operands[k] << signature.shift(k);
    return vector;
  };
  VectorJudge judge(operation, contract, context.options.seed, "line");
  const VectorReader reader{.hash_with =
                                [&](std::uint64_t hash, const Row& row) {
                                  const Vector vector = vector_of(row);
                                  return judge.takes(vector) ? std::optional(hash_with(hash, vector)) : std::nullopt;
                                },
                            .add = [&](std::uint64_t index, const Row& row) { judge.add(index, vector_of(row)); },
                            .fill = std::bind_front(&VectorJudge::fill, &judge),
                            .condition = contract.range.is_set ? " with " + describe(contract.range) : ""};
  const auto operands = std::span(signature.operands).first(signature.arity);
  judge_stream(path, {operation.name, {operands.begin(), operands.end()}, signature.result}, reader, context, result);
}

void judge_arrays(const Operation& operation, const Contract& contract, const std::vector<Tensor>& arrays,
                  const RunContext& context, Result& result) {
  const Signature& signature = operation.signature;
  VectorJudge judge(operation, contract, context.options.seed, "element");
  const std::size_t count = arrays.back().size();
  std::uint64_t taken = 0;
  std::uint64_t hash = 0;
  for (std::size_t i = 0; i < count && !context.is_interrupted(); ++i) {
    Vector vector{.result = arrays.back().bits(i), .line = i};
    for (std::size_t k = 0; k < signature.arity; ++k) vector.input |= arrays[k].bits(i) << signature.shift(k);
    if (!judge.takes(vector)) continue;
    hash = hash_with(hash, vector);
    judge.add(taken++, vector);
    if (i % 65536 == 0) context.report_progress(static_cast<double>(i) / static_cast<double>(count));
  }
  if (taken == 0 && !context.is_interrupted()) throw UsageError("no element has " + describe(contract.range));
  judge.fill(result);
  conclude_given(taken, hash, context, result);
}

Check described(const Operation& operation, const Contract& contract, std::string_view subject) {
  return {.id = fmt::format("{}/cpu/{}", operation.name, subject),
          .operation = operation.name,
          .family = family_of(operation.kind),
          .describe =
              [contract, type = operation.signature.result](Result& result) {
                result.contract =
                    describe(contract.rules, type) + (contract.range.is_set ? ", " + describe(contract.range) : "");
                result.contract_source = contract.source;
              },
          .cost = [](const RunOptions& /*options*/) { return 1.0; }};
}

}  // namespace

const Operation* find_vector_operation(std::string_view name, Rounding rounding) {
  const std::map<Rounding, std::string_view> to_whole{{Rounding::nearest_even, "rint"},
                                                      {Rounding::nearest_away, "round"},
                                                      {Rounding::toward_zero, "trunc"},
                                                      {Rounding::up, "ceil"},
                                                      {Rounding::down, "floor"}};
  // The quiet and signalling comparisons differ only in their flags.
  const std::map<std::string_view, std::string_view> spellings{{"mulAdd", "fma"}, {"roundToInt", to_whole.at(rounding)},
                                                               {"ui32", "u32"},   {"ui64", "u64"},
                                                               {"_quiet", ""},    {"_signaling", ""}};
  std::string ours(name);
  for (const auto& [theirs, replacement] : spellings) {
    if (const std::size_t at = ours.find(theirs); at != std::string::npos) ours.replace(at, theirs.size(), replacement);
  }
  return find_operation(ours);
}

Check check_of_vectors(const Operation& operation, const Contract& contract, const std::string& path) {
  Check check = described(operation, contract, "vectors");
  check.run = [&operation, contract, path](RunContext& context, Result& result) {
    judge_file(operation, contract, path, context, result);
  };
  check.splits = true;
  return check;
}

Check check_of_arrays(const Operation& operation, const Contract& contract, std::vector<Tensor> arrays) {
  Check check = described(operation, contract, "given");
  check.run = [&operation, contract, shared = std::make_shared<const std::vector<Tensor>>(std::move(arrays))](
                  RunContext& context, Result& result) { judge_arrays(operation, contract, *shared, context, result); };
  return check;
}

}  // namespace halfcheck::verify
