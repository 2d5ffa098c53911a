#include "verify/tensor/formula/oracle.hpp"

#include <map>

#include <boost/multiprecision/cpp_bin_float.hpp>

#include "verify/numbers/value.hpp"
#include "verify/tensor/formula/functions.hpp"

namespace halfcheck::verify::formula {
namespace {

using Real = boost::multiprecision::cpp_bin_float_quad;

/// Boost raises errors at poles and outside domains, and is slow where a function has long since met its limit. There
/// the answer is plain, and a double has it.
Real pointwise(Step step, const Real& a, const Real& b) {
  const bool is_function = step >= Step::sqrt && step <= Step::cos;
  const bool saturates = step >= Step::exp && step <= Step::erf && step != Step::log && step != Step::log1p;
  const bool has_floor = is_function && !saturates && step < Step::sin;
  if ((is_function || step == Step::rint) &&
      (!isfinite(a) || (has_floor && a <= (step == Step::log1p ? -1 : 0)) || (saturates && abs(a) > 1e6)))
    return real_step(step, a.convert_to<double>(), 0.0);
  return real_step(step, a, b);
}

}  // namespace

class Oracle::Elements {
 public:
  Elements(const Formula& formula, const std::vector<Tensor>& arguments)
      : formula_(&formula), arguments_(&arguments), latest_(formula.nodes.size(), {SIZE_MAX, 0}) {}

  Real at(std::size_t id, std::size_t index) {
    const Node& node = formula_->nodes[id];
    if (latest_[id].first == index) return latest_[id].second;
    if (!is_reduction(node.step)) return (latest_[id] = {index, element(node, index)}).second;
    const auto known = reduced_.find({id, index});
    return known != reduced_.end() ? known->second : reduced_[{id, index}] = reduction(node, index);
  }

 private:
  Real reduction(const Node& node, std::size_t index) {
    const std::size_t length = formula_->nodes[node.operands[0]].shape.back();
    const bool runs = node.step == Step::running_sum;
    const std::size_t first = (runs ? index / length : index) * length;
    Real total = at(node.operands[0], first);
    for (std::size_t i = first + 1; i < (runs ? index + 1 : first + length); ++i)
      total = real_step(node.step == Step::greatest ? Step::maximum : Step::add, total, at(node.operands[0], i));
    return node.step == Step::mean ? total / length : total;
  }

  Real joined(const Node& node, std::size_t index) {
    const std::size_t inner = TensorSpec({}, node.shape).strides[node.number];
    std::size_t along = index / inner % node.shape[node.number];
    const auto* part = node.operands.data();
    for (; along >= formula_->nodes[*part].shape[node.number]; ++part)
      along -= formula_->nodes[*part].shape[node.number];
    const std::size_t outer = index / inner / node.shape[node.number];
    return at(*part, (outer * formula_->nodes[*part].shape[node.number] + along) * inner + index % inner);
  }

  Real element(const Node& node, std::size_t index) {
    const auto operand = [&](std::size_t k) {
      return k < node.operands.size() ? at(node.operands[k], index) : Real(0);
    };
    switch (node.step) {
      case Step::argument: return to_double(node.type, arguments_->at(node.number).bits(index));
      case Step::table: return node.values[index];
      case Step::view: return at(node.operands[0], source_of(node, index));
      case Step::concatenate: return joined(node, index);
      case Step::select: return operand(operand(0) != 0 ? 1 : 2);
      case Step::index: return operand(0) < 0 ? operand(0) + node.number : operand(0);
      case Step::take: {
        const Real position = operand(1);
        return position >= 0 && position < formula_->nodes[node.operands[0]].size()
                   ? at(node.operands[0], position.convert_to<std::size_t>())
                   : Real(0);
      }
      default: return pointwise(node.step, operand(0), operand(1));
    }
  }

  const Formula* formula_;
  const std::vector<Tensor>* arguments_;
  std::vector<std::pair<std::size_t, Real>> latest_;
  std::map<std::pair<std::size_t, std::size_t>, Real> reduced_;
};

Oracle::Oracle(const Formula& formula, const std::vector<Tensor>& arguments)
    : elements_(std::make_shared<Elements>(formula, arguments)) {}

double Oracle::value(std::size_t node, std::size_t index) { return elements_->at(node, index).convert_to<double>(); }

}  // namespace halfcheck::verify::formula
