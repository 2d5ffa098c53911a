#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <halfcheck/detail/vocabulary.hpp>

#include "verify/tensor/formula/contraction.hpp"
#include "verify/tensor/formula/slabs.hpp"

// What the evaluations on the host and on the device share: which nodes take memory, and what each step does.
namespace halfcheck::verify::formula {

/// The evaluations of a formula that count as right.
struct Precision {
  std::optional<Type> stepwise{};  ///< Every step may also round to this type.
  std::uint64_t depth = any_order;
  /// For a diagnosis: this node does round to this type.
  std::optional<std::pair<std::size_t, Type>> rounded{};
  bool has_short_accumulator = false;  ///< As Hopper's tensor cores have for fp8.
};

/// The rounding that comes after a step's own.
struct LaterRounding {
  Rounds kind = Rounds::never;
  Type type{};
  bool saturates = false;

  HALFCHECK_HOST_DEVICE Ball operator()(Ball ball) const {
    if (kind == Rounds::never) return ball;
    if (type.is_small_float()) return rounded_to_small(ball, type.format, saturates);
    if (kind == Rounds::at_any_scale) return maybe_rounded_at_any_scale(ball, type);
    return kind == Rounds::maybe ? maybe_rounded(ball, type) : surely_rounded(ball, type);
  }
};

HALFCHECK_HOST_DEVICE inline bool is_position(Ball ball, std::size_t extent) {
  return ball.radius == 0 && ball.value >= 0 && ball.value < static_cast<double>(extent);
}

/// A pointwise node.
struct Pointwise {
  Step step = Step::table;
  bool is_exact = false;  ///< Arithmetic on integers.
  bool is_of_never_negative = false;
  bool meets_a_floor = false;  ///< Or a `rint`. A tie must then be seen to be one.
  std::size_t extent = 0;      ///< That of an index.

  /// An operand that it lacks is zero.
  HALFCHECK_HOST_DEVICE Ball operator()(Ball a, Ball b, Ball c) const {
    switch (step) {
      case Step::index:
        if (a.value < 0) a.value += static_cast<double>(extent);
        return is_position(a, extent) ? a : Ball::unknown(-0x1p40);
      case Step::select: return selected(a, b, c);
      case Step::shift: return a.is_ordinary() ? Ball{a.value, 0} : a;
      case Step::reshape:
      case Step::detach:
      case Step::cast: return a;
      default:
        if (step == Step::sqrt && is_of_never_negative) return root_of_square(a);
        if (meets_a_floor && !is_exact) return exact_if_possible(step, a, b);
        return is_exact && step != Step::sqrt ? whole_step(step, a, b) : step_of(step, a, b);
    }
  }

  /// Calls `use` with the step as a constant, if it is one of those that most formulas are made of.
  template <class Use>
  [[gnu::always_inline]] HALFCHECK_HOST_DEVICE bool if_common(Use use) const {
    const auto used = [&](auto known) { return use(known), true; };
    switch (is_exact || meets_a_floor ? Step::table : step) {
      case Step::add: return used(std::integral_constant<Step, Step::add>{});
      case Step::subtract: return used(std::integral_constant<Step, Step::subtract>{});
      case Step::multiply: return used(std::integral_constant<Step, Step::multiply>{});
      case Step::scale: return used(std::integral_constant<Step, Step::scale>{});
      case Step::weigh: return used(std::integral_constant<Step, Step::weigh>{});
      case Step::divide: return used(std::integral_constant<Step, Step::divide>{});
      case Step::exp: return used(std::integral_constant<Step, Step::exp>{});
      default: return false;
    }
  }
};

/// For one result. Pointwise steps are fused into whatever reads them, so only reductions and what is read out of
/// order are stored. The formula must outlive it.
class Plan {
 public:
  Plan(const Formula& formula, std::size_t result, const Precision& precision, Type stored_as);

  /// If it stores a node that is larger than the result and every argument, as attention's scores are, this one has
  /// that in slabs of `most` elements. Its nodes have other numbers. Throws UsageError if 2^31 elements stay together.
  Plan in_slabs(std::size_t most) const;

  std::size_t result() const { return result_; }
  const Node& node(std::size_t id) const { return formula_->nodes[id]; }
  std::uint64_t depth() const { return precision_.depth; }
  bool is_stored(std::size_t id) const { return is_stored_[id]; }

  /// For each stored node and the result, the stored nodes that nothing reads once it is computed.
  std::vector<std::vector<std::size_t>> last_reads() const;
  /// The nodes that each element of `root` passes through, operands first. Those below `ready` that are stored are
  /// read, and not computed.
  std::vector<std::size_t> order_for(std::size_t root, std::size_t ready) const;
  Pointwise pointwise(std::size_t id) const;
  LaterRounding rounding_after(std::size_t id) const;
  std::vector<Ball> table(std::size_t id) const;
  /// `stored` gives the balls of each of its operands.
  Contraction contraction(std::size_t id, const std::function<const Ball*(std::size_t)>& stored) const;

 private:
  void find_stored();
  std::size_t origin(std::size_t id) const { return slabs_ ? slabs_->origins[id] : id; }

  const Formula* formula_;
  std::shared_ptr<const Slabs> slabs_;
  std::size_t result_;
  Precision precision_;
  Type stored_as_;
  std::vector<bool> is_stored_;
  // These two go by a node's origin.
  std::vector<bool> is_read_unrounded_;
  std::vector<bool> meets_a_floor_;
};

}  // namespace halfcheck::verify::formula
