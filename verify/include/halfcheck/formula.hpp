#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <halfcheck/subject.h>
#include <halfcheck/report.hpp>

// Checks any kernel against its formula. docs/formulas.md is the guide. Wrong usage throws std::invalid_argument.
namespace halfcheck {

namespace verify::formula {
struct Formula;
}

/// A tensor in a formula. It has a shape and no values. Terms and numbers are broadcast as in NumPy.
class Term {
 public:
  Term(double number) : number_(number) {}  // NOLINT(google-explicit-constructor): a number is a term

  std::vector<std::size_t> shape() const;

 private:
  friend struct TermAccess;
  verify::formula::Formula* formula_ = nullptr;
  std::size_t node_ = 0;
  double number_ = 0;
};

Term operator+(Term a, Term b);
Term operator-(Term a, Term b);
Term operator*(Term a, Term b);
Term operator/(Term a, Term b);
Term operator-(Term a);
Term operator<(Term a, Term b);
inline Term operator>(Term a, Term b) { return b < a; }
Term maximum(Term a, Term b);
inline Term minimum(Term a, Term b) { return -maximum(-a, -b); }
Term where(Term condition, Term chosen, Term other);

Term abs(Term x);
Term floor(Term x);
Term sqrt(Term x);
Term rsqrt(Term x);
Term exp(Term x);
Term expm1(Term x);
Term log(Term x);
Term log1p(Term x);
Term tanh(Term x);
Term sigmoid(Term x);
Term erf(Term x);
Term sin(Term x);
Term cos(Term x);

// These run along the last axis. The first three leave it with one element.
Term sum(Term x);
Term mean(Term x);
Term amax(Term x);
Term cumsum(Term x);
Term softmax(Term x);
Term log_softmax(Term x);

/// As in NumPy, for operands of two axes or more.
Term matmul(Term a, Term b);

Term reshape(Term x, const std::vector<std::size_t>& shape);
Term transpose(Term x, std::size_t axis, std::size_t other_axis);
Term slice(Term x, std::size_t axis, std::size_t first, std::size_t count);
Term concatenate(const std::vector<Term>& parts, std::size_t axis);
/// For each row, the element that an integer argument names. `indices` has the shape of `x` without its last axis.
Term take_in_rows(Term x, Term indices);
/// The kernel may round to HALFCHECK_F16 or HALFCHECK_BF16 here.
Term rounded(Term x, std::uint32_t type);
/// The same term, under the name by which a failure will call it.
Term named(const std::string& name, Term x);

/// An example of an argument. Axes of equal length vary together.
struct Argument {
  std::string name;
  std::uint32_t type;  ///< HALFCHECK_F16 and so on. An integer must be an index.
  std::vector<std::size_t> shape;
  bool has_gradient = true;  ///< An integer never has one.
};

struct Reference {
  std::string name;
  std::vector<Argument> arguments;
  std::vector<std::uint32_t> result_types;
  /// It is called for each case, on several threads at once. It refuses a shape by throwing std::invalid_argument.
  std::function<std::vector<Term>(const std::vector<Term>& arguments)> formula;
};

/// Each pass finds its tensors by name: the arguments', "output", "output_1" and so on, and "grad_" before any of them.
/// It is called from one thread at a time, and refuses a shape or a view by throwing std::invalid_argument.
struct TensorKernel {
  Target target = Target::cpu;
  std::function<void(const halfcheck_call& call)> forward{};
  std::function<void(const halfcheck_call& call)> backward{};  ///< Optional.
  bool is_stepwise = false;                                    ///< Every step may round to the tensors' type.
  std::optional<std::uint64_t> sum_depth{};                    ///< By default, sums may be in any order.
  bool saturate_overflow = false;                              ///< Its casts to fp8 saturate.
  bool has_short_accumulator = false;                          ///< It adds products as Hopper adds those of fp8.
};

/// Each of `options.shapes` has an extent for each axis that varies, in the order in which the arguments show them.
[[nodiscard]] Report sweep(const Reference& reference, const TensorKernel& kernel, const Options& options = {});

/// A built-in tensor operation, such as "rms_norm", on tensors of one type.
[[nodiscard]] Report sweep(const std::string& operation, std::uint32_t type, const TensorKernel& kernel,
                           const Options& options = {});

}  // namespace halfcheck
