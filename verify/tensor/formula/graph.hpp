#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "verify/tensor/tensor.hpp"

// A kernel's mathematics at one shape, as a graph of a few primitives. docs/formulas.md is the guide.
namespace halfcheck::verify::formula {

enum class Step : std::uint8_t {
  // These hold data, or move it.
  argument,
  table,
  view,
  take,  ///< Its second operand has positions in the first, counted in C order.
  concatenate,
  scatter,  ///< Adds each element of its first operand at the position that its second has.
  /// The dot product of each row of its first operand with each of its second. A third is not added: it is what a
  /// kernel may have begun each sum with.
  contract,
  // These run along the last axis.
  sum,
  mean,
  running_sum,
  greatest,
  // These are pointwise, on operands of their own shape, and round.
  add,
  subtract,
  multiply,
  scale,  ///< A product with a constant.
  weigh,  ///< A product that a kernel may skip where a factor is zero, whatever the other is.
  divide,
  sqrt,
  rsqrt,
  exp,
  expm1,
  log,
  log1p,
  tanh,
  sigmoid,
  erf,
  sin,
  cos,
  // These are pointwise, and exact.
  negate,
  abs,
  floor,
  rint,
  maximum,
  less,
  equal,
  above,  ///< 1 or 0; and at a tie anything between them, as the slope at a kink is.
  select,
  reshape,
  detach,  ///< No gradient passes.
  cast,    ///< The kernel may round here.
  shift,   ///< Any value near this one gives the same results, so its error does not count.
  index,   ///< A position along an axis. A negative one counts from the end.
};

constexpr bool is_reduction(Step step) { return step >= Step::sum && step <= Step::greatest; }
constexpr bool is_pointwise(Step step) { return step >= Step::add; }
constexpr bool is_basic(Step step) { return step >= Step::add && step <= Step::divide; }
constexpr bool is_product(Step step) { return step >= Step::multiply && step <= Step::weigh; }
constexpr bool is_arithmetic(Step step) {
  return step >= Step::scatter && step < Step::negate && step != Step::greatest;
}

/// What a cast says of a kernel. A sum that surely rounds does so after each term.
enum class Rounds : std::uint8_t {
  never,
  maybe,
  at_any_scale,  ///< It may round some multiple of the value, as an online softmax does.
  surely,
};

struct Node {
  Step step = Step::table;
  Extents shape{};
  std::vector<std::size_t> operands{};
  /// An argument's position, a view's offset, the axis of a concatenation, or the extent that an index is into.
  std::size_t number = 0;
  std::vector<std::int64_t> strides{};  ///< Of a view, into its operand in C order.
  std::vector<double> values{};         ///< Of a table.
  Type type{};                          ///< Of an argument or a cast.
  Rounds rounds = Rounds::never;
  bool saturates = false;  ///< Of a cast to fp8.
  bool is_whole = false;   ///< It comes of integers and truth values alone, and is never rounded.
  bool is_constant = false;
  bool is_never_negative = false;  ///< In any evaluation, though its ball may reach below zero.
  std::string label{};             ///< The step as its author wrote it.

  std::size_t size() const { return std::reduce(shape.begin(), shape.end(), std::size_t{1}, std::multiplies()); }
};

struct Term;

/// A way in which kernels get one node wrong.
struct Fault {
  std::string label;
  std::size_t node;
  bool is_of_a_type = false;  ///< The narrow type's name completes the label.
  /// Each makes, of the right node, what one such kernel computes. They differ as in the size of a block.
  std::vector<std::function<Term(Term right, Type narrow)>> forms{};
};

/// Adds to the gradient of a node.
using Pass = std::function<void(Term to, Term gradient)>;

/// Each node comes after its operands. It is copied, so what it holds names nodes by their numbers.
struct Formula {
  std::vector<Node> nodes{};
  std::vector<std::size_t> results{};
  /// The last results may be gradients. These are their names.
  std::vector<std::string> gradients{};
  std::string label{};  ///< That of the nodes which are added next.
  bool has_contraction = false;
  std::vector<Fault> faults{};
  /// For the nodes that state their own.
  std::map<std::size_t, std::function<void(Term node, Term gradient, const Pass&)>> derivatives{};
};

/// A node of a formula that is being written. Operands are broadcast as in NumPy. Shapes that do not fit throw
/// UsageError.
struct Term {
  Formula* formula;
  std::size_t id;

  const Node& node() const { return formula->nodes[id]; }
  Extents shape() const { return node().shape; }
  Term operand(std::size_t k) const { return {formula, node().operands.at(k)}; }
};

Term argument(Formula& formula, std::size_t position, const TensorSpec& spec);
Term table(Formula& formula, Extents shape, std::vector<double> values);
Term view(Term source, Extents shape, std::vector<std::int64_t> strides, std::size_t offset = 0);
Term reshape(Term source, Extents shape);
Term broadcast(Term source, const Extents& shape);
/// The elements from `first` along one axis, a `step` apart.
Term slice(Term source, std::size_t axis, std::size_t first, std::size_t count, std::int64_t step = 1);
Term take(Term source, Term positions);
Term scatter(Term values, Term positions, Extents shape);
/// A table of 0, `step`, 2 `step` and so on, in C order.
Term counting(Formula& formula, const Extents& shape, std::size_t step = 1);
Term concatenate(const std::vector<Term>& parts, std::size_t axis);
Term cast(Term operand, Type type, Rounds rounds = Rounds::maybe);
/// From (..., rows, length) and (..., columns, length) to (..., rows, columns).
Term contract(Term a, Term b);
/// In order along the last axis, with a rounding after each term.
Term rounded_sum(Term terms, Type type);
Term index_into(Term operand, std::size_t extent);
/// A pointwise step; or one along the last axis, which a reduction leaves with one element.
Term apply(Step step, std::vector<Term> operands);

inline Term constant(Term beside, double value) { return table(*beside.formula, {}, {value}); }
inline Term operator-(Term a) { return apply(Step::negate, {a}); }
inline Term weigh(Term a, Term b) { return apply(Step::weigh, {a, b}); }
inline Term operator+(Term a, Term b) { return apply(Step::add, {a, b}); }
inline Term operator-(Term a, Term b) { return apply(Step::subtract, {a, b}); }
inline Term operator*(Term a, Term b) { return apply(Step::multiply, {a, b}); }
inline Term operator/(Term a, Term b) { return apply(Step::divide, {a, b}); }
inline Term operator+(Term a, double b) { return a + constant(a, b); }
inline Term operator-(double a, Term b) { return constant(b, a) - b; }
inline Term operator*(Term a, double b) { return a * constant(a, b); }
inline Term operator/(double a, Term b) { return constant(b, a) / b; }

/// Throws UsageError if it has no elements, or 2^`bits` or more.
void require_size(const Extents& shape, int bits = 31);

Extents common_shape(const std::vector<Extents>& shapes);
std::vector<std::int64_t> dense_strides(const Extents& shape);

/// Makes the last rounding of each small result a step, and gives all such casts their rule for overflow.
void add_small_casts(Formula& formula, const std::vector<Type>& result_types, bool saturates);

/// How many products the contractions have.
double products_in(const Formula& formula);

/// For each node up to `result`, whether that depends on it.
std::vector<bool> needed_for(const Formula& formula, std::size_t result);

/// Where element `index` of a view is in its operand.
std::size_t source_of(const Node& view, std::size_t index);

/// The least extent that an integer argument is an index into, or 0 if it is none.
std::size_t extent_indexed_by(const Formula& formula, std::size_t position);

}  // namespace halfcheck::verify::formula
