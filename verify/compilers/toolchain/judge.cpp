#include "verify/compilers/toolchain/judge.hpp"

#include <algorithm>
#include <utility>

#include "verify/run/device/guarded_buffer.hpp"
#include "verify/run/digest.hpp"
#include "verify/scalar/operation/operation.hpp"

namespace halfcheck::verify::toolchain {
namespace {

/// All that a subexpression may legally be.
struct Forms {
  std::vector<Column> rounded{};
  std::vector<std::pair<Column, Column>> factors{};  ///< Of a product that a sum may take unrounded.
};

class Evaluator {
 public:
  explicit Evaluator(const Kernel& kernel) : kernel_(&kernel), rest_(kernel.expression.prefix) {}

  Forms next() {
    const char symbol = rest_.at(0);
    rest_.remove_prefix(1);
    if (symbol >= 'a') return {.rounded = {kernel_->column(symbol - 'a')}};
    Forms x = next();
    if (symbol == 'N') return negated(std::move(x));
    if (symbol == 'A') return magnitude(std::move(x));
    Forms y = next();
    if (symbol == 'F') return fused(x, y, next());
    if (symbol == '-' || symbol == 'S') y = negated(std::move(y));
    const bool is_product = symbol == '*' || symbol == 'T';
    const char* const sum_or_product = is_product ? "mul" : "add";
    Forms forms;
    for (const Column& left : x.rounded) {
      for (const Column& right : y.rounded) {
        forms.rounded.push_back(reference(symbol == 'M' ? "max" : sum_or_product, left, &right));
        if (symbol == '*') forms.factors.emplace_back(left, right);
      }
    }
    if (symbol == '+' || symbol == '-') {
      add_fusings(x, y, forms);
      add_fusings(y, x, forms);
    }
    return forms;
  }

 private:
  Column reference(const char* name, const Column& a, const Column* b = nullptr, const Column* c = nullptr) const {
    Column results(a.size());
    const Batch batch{.a = a.data(),
                      .b = b != nullptr ? b->data() : nullptr,
                      .c = c != nullptr ? c->data() : nullptr,
                      .results = results.data(),
                      .count = a.size()};
    operation_named(std::string(row_of(kernel_->format).name) + "_" + name).expect_batch(batch, {}, best_isa());
    return results;
  }

  Forms negated(Forms forms) const {
    for (Column& column : forms.rounded) column = reference("neg", column);
    for (auto& pair : forms.factors) pair.first = reference("neg", pair.first);
    return forms;
  }

  Forms magnitude(Forms forms) const {
    for (Column& column : forms.rounded) column = reference("abs", column);
    for (auto& pair : forms.factors) pair = {reference("abs", pair.first), reference("abs", pair.second)};
    return forms;
  }

  void add_fusings(const Forms& product, const Forms& addend, Forms& forms) const {
    for (const auto& [a, b] : product.factors) {
      for (const Column& c : addend.rounded) forms.rounded.push_back(reference("fma", a, &b, &c));
    }
  }

  Forms fused(const Forms& x, const Forms& y, const Forms& addend) const {
    Forms product;
    for (const Column& a : x.rounded) {
      for (const Column& b : y.rounded) product.factors.emplace_back(a, b);
    }
    Forms forms;
    add_fusings(product, addend, forms);
    return forms;
  }

  const Kernel* kernel_;
  std::string_view rest_;
};

constexpr unsigned doubled(std::byte fill) { return std::to_integer<unsigned>(fill) * 0x101U; }

WrongOutput wrong_output(std::size_t index, std::uint16_t got, const std::vector<Column>& legal) {
  WrongOutput wrong{index, got};
  for (const Column& column : legal) {
    if (std::ranges::count(wrong.legal, column[index]) == 0) wrong.legal.push_back(column[index]);
  }
  return wrong;
}

}  // namespace

std::vector<Column> legal_results(const Kernel& kernel) { return Evaluator(kernel).next().rounded; }

Outcome judge(const Kernel& kernel, const Observed& observed) {
  constexpr std::size_t most_kept = 32;
  const auto& [first, second] = observed.runs;
  if (first.size() != kernel.outputs() || second.size() != kernel.outputs())
    return {.message = "the outputs of " + kernel.name() + " did not come back"};
  const std::vector<Column> legal = legal_results(kernel);
  const auto infinity = static_cast<unsigned>(kernel.format.infinity());
  const auto is_nan = [&](std::uint16_t bits) { return (bits & 0x7fffU) > infinity; };
  const auto is_legal = [&](std::size_t i, std::uint16_t got) {
    return std::ranges::any_of(legal,
                               [&](const Column& want) { return want[i] == got || (is_nan(want[i]) && is_nan(got)); });
  };

  Outcome outcome;
  std::vector<std::size_t> wrong;
  for (std::size_t i = 0; i < first.size(); ++i) {
    ++outcome.cases;
    outcome.digest += digest_term((std::uint64_t{patterns} * 2 * kernel.number) + i, first[i], 16);
    const bool unwritten = first[i] == doubled(first_fill) && second[i] == doubled(second_fill);
    if (!unwritten && is_legal(i, first[i]) && (second[i] == first[i] || is_legal(i, second[i]))) continue;
    wrong.push_back(i);
    if (unwritten) ++outcome.unwritten;
  }
  outcome.mismatches = wrong.size();
  const std::size_t kept = std::min(most_kept, wrong.size());
  for (std::size_t k = 0; k < kept; ++k) {
    const std::size_t i = wrong[k * wrong.size() / kept];
    outcome.samples.push_back(wrong_output(i, is_legal(i, first[i]) ? second[i] : first[i], legal));
  }
  if (observed.overran) outcome.message = "writes outside its outputs";
  outcome.kind = outcome.mismatches != 0 || observed.overran ? Outcome::Kind::wrong : Outcome::Kind::right;
  return outcome;
}

}  // namespace halfcheck::verify::toolchain
