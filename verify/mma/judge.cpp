#include "verify/mma/judge.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "verify/files/vectors/stream.hpp"
#include "verify/mma/diagnosis.hpp"
#include "verify/mma/oracle.hpp"
#include "verify/run/digest.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify::mma {
namespace {

/// A cause must give this many of the first wrong vectors, and as many of the first right ones.
constexpr std::size_t most_kept = 1024;

Columns columns_of(const Instruction& instruction) {
  const std::size_t depth = instruction.depth();
  Columns columns{instruction.name, std::vector(2 * depth, instruction.operand), instruction.accumulator, depth};
  columns.operands.push_back(instruction.accumulator);
  return columns;
}

std::uint64_t hash_with(std::uint64_t hash, std::span<const std::uint64_t> fields) {
  return std::accumulate(fields.begin(), fields.end(), hash, draw);
}

class Judge {
 public:
  Judge(const Instruction& instruction, const Architecture& architecture)
      : instruction_(instruction), architecture_(architecture) {}

  void add(std::uint64_t index, const Row& row) {
    const std::size_t depth = instruction_.depth();
    Observed seen{{.c = row.operands.back()}, row.result};
    std::copy_n(row.operands.begin(), depth, seen.operands.a.begin());
    std::copy_n(row.operands.begin() + depth, depth, seen.operands.b.begin());
    const Type type = instruction_.accumulator;
    const std::uint64_t want = result_of(instruction_, architecture_.model, seen.operands);
    if (tally_.cases++ == 0 && is_same(instruction_, type.format.is_nan(want) ? 0 : want ^ 1, want))
      throw std::logic_error("the canary planted among the vectors went unseen");
    // The position does not tell the inputs, and a waiver must not pass to others.
    tally_.digest += digest_term(hash_with(index, row.operands), row.result, type.bits);
    all_fit_in_half_ = all_fit_in_half_ && (seen.operands.c | row.result) <= F16::type.mask();

    const bool is_right = is_same(instruction_, row.result, want);
    if (std::vector<Observed>& kept = is_right ? right_ : wrong_; kept.size() < most_kept) kept.push_back(seen);
    if (is_right) return;
    ++tally_.mismatches;
    if (!type.format.is_finite(row.result)) ++tally_.not_finite;
    if (tally_.witnesses.size() == max_witnesses) return;
    tally_.witnesses.push_back(witness_of(instruction_, index, seen, want));
    tally_.witnesses.back().place = fmt::format("line {}", row.line);
  }

  void fill(Result& result) const {
    result.add(tally_);
    if (!architecture_.was_measured)
      result.notes.push_back(fmt::format("the model of {} on {} is from publications, and has not been run",
                                         instruction_.name, architecture_.name));
    if (wrong_.empty()) return;
    if (all_fit_in_half_ && instruction_.accumulator == F32::type)
      result.notes.emplace_back("every c and result has only 16 bits, and they are read as floats");
    name_cause(result);
    const Witness& first = tally_.witnesses.front();
    result.notes.push_back(
        fmt::format("{}, step by step: {}", first.place, explain_command(instruction_, architecture_, first)));
  }

 private:
  void name_cause(Result& result) const {
    if (wrong_.size() < fewest_for_a_cause) return;
    std::vector<Observed> kept = wrong_;
    kept.insert(kept.end(), right_.begin(), right_.end());
    result.diagnosis = model_that_fits(instruction_, architecture_.model, kept);
    if (result.diagnosis.empty() || kept.size() == tally_.cases) return;
    result.notes.push_back(fmt::format("that was tried on the first {} wrong vectors and the first {} right ones",
                                       grouped(wrong_.size()), grouped(right_.size())));
  }

  Instruction instruction_;
  Architecture architecture_;
  Result tally_;
  std::vector<Observed> right_;
  std::vector<Observed> wrong_;
  bool all_fit_in_half_ = true;
};

}  // namespace

Check check_of_vectors(const Instruction& instruction, const Architecture& architecture, const std::string& path) {
  const auto run = [=](RunContext& context, Result& result) {
    Judge judge(instruction, architecture);
    const VectorReader reader{
        .hash_with = [](std::uint64_t hash, const Row& row) { return draw(hash_with(hash, row.operands), row.result); },
        .add = std::bind_front(&Judge::add, &judge),
        .fill = std::bind_front(&Judge::fill, &judge)};
    judge_stream(path, columns_of(instruction), reader, context, result);
  };
  return {.id = fmt::format("{}/cpu/vectors", instruction.name),
          .operation = std::string(instruction.name),
          .family = "tensor cores",
          .describe = [architecture](Result& result) { describe(architecture, result); },
          .run = run,
          .cost = [](const RunOptions& /*options*/) { return 1.0; },
          .splits = true};
}

}  // namespace halfcheck::verify::mma
