#include "verify/tensor/formula/plan.hpp"

namespace halfcheck::verify::formula {

Plan::Plan(const Formula& formula, std::size_t result, const Precision& precision, Type stored_as)
    : formula_(&formula),
      result_(result),
      precision_(precision),
      stored_as_(stored_as),
      is_read_unrounded_(result + 1, true),
      meets_a_floor_(result + 1) {
  const std::vector<bool> needed = needed_for(formula, result);
  for (std::size_t id = result + 1; id-- > 0;) {
    const Node& own = node(id);
    if (!needed[id]) continue;
    const bool leads_to_floor = own.step == Step::floor || own.step == Step::rint ||
                                (meets_a_floor_[id] && (is_basic(own.step) || !is_arithmetic(own.step)));
    // A rounding that only moves on into the result is the last one, which is judged exactly.
    const bool only_moves = (own.step <= Step::concatenate || own.step == Step::reshape || own.step == Step::detach ||
                             own.step == Step::select || own.step == Step::negate ||
                             (own.rounds == Rounds::maybe && (own.type == stored_as || own.type.bits > 16))) &&
                            is_read_unrounded_[id];
    for (const std::size_t operand : own.operands) {
      is_read_unrounded_[operand] = is_read_unrounded_[operand] && only_moves;
      meets_a_floor_[operand] = meets_a_floor_[operand] || leads_to_floor;
    }
  }
  find_stored();
}

void Plan::find_stored() {
  const std::vector<bool> needed = needed_for(*formula_, result_);
  is_stored_.assign(result_ + 1, false);
  for (std::size_t id = 0; id <= result_; ++id) {
    const Node& own = node(id);
    if (!needed[id]) continue;
    if (own.step == Step::table || (own.step >= Step::concatenate && !is_pointwise(own.step))) is_stored_[id] = true;
    const bool reads_out_of_order = own.step == Step::view || own.step == Step::take;
    if (reads_out_of_order && node(own.operands[0]).step != Step::argument) is_stored_[own.operands[0]] = true;
    for (const std::size_t operand : own.operands)
      is_stored_[operand] = is_stored_[operand] || own.step == Step::contract;
  }
}

Plan Plan::in_slabs(std::size_t most) const {
  require_size(node(result_).shape);
  std::size_t held = std::max(most, node(result_).size());
  std::size_t largest = 0;
  for (std::size_t id = 0; id <= result_; ++id) {
    if (node(id).operands.empty()) held = std::max(held, node(id).size());
    if (is_stored(id) || node(id).size() > INT32_MAX) largest = std::max(largest, node(id).size());
  }
  Plan made = *this;
  if (largest <= held) return made;
  made.slabs_ = std::make_shared<const Slabs>(formula::in_slabs(*formula_, result_, most, held));
  made.formula_ = &made.slabs_->formula;
  made.result_ = made.formula_->results.front();
  made.find_stored();
  return made;
}

std::vector<std::vector<std::size_t>> Plan::last_reads() const {
  std::vector<std::vector<std::size_t>> done_after(result_ + 1);
  std::vector<std::size_t> last_reader(result_ + 1);  // 0 for a node that is not needed
  for (std::size_t id = result_ + 1; id-- > 0;) {
    if (is_stored(id) && id != result_) done_after[last_reader[id]].push_back(id);
    const std::size_t computed_at = is_stored(id) || id == result_ ? id : last_reader[id];
    for (const std::size_t operand : node(id).operands)
      last_reader[operand] = std::max(last_reader[operand], computed_at);
  }
  return done_after;
}

std::vector<std::size_t> Plan::order_for(std::size_t root, std::size_t ready) const {
  std::vector<std::size_t> order;
  std::vector<bool> wanted(root + 1);
  wanted[root] = true;
  for (std::size_t id = root + 1; id-- > 0;) {
    if (!wanted[id]) continue;
    order.insert(order.begin(), id);
    if (id < ready && is_stored(id)) continue;
    for (std::size_t k = is_pointwise(node(id).step) ? 0 : 1; k < node(id).operands.size(); ++k)
      wanted[node(id).operands[k]] = true;
  }
  return order;
}

Pointwise Plan::pointwise(std::size_t id) const {
  const Node& own = node(id);
  return {own.step, own.is_whole && is_arithmetic(own.step),
          !own.operands.empty() && node(own.operands[0]).is_never_negative,
          meets_a_floor_[origin(id)] && is_basic(own.step), own.number};
}

LaterRounding Plan::rounding_after(std::size_t id) const {
  const Node& own = node(id);
  if (own.is_whole && is_arithmetic(own.step)) return {};
  if (precision_.rounded && precision_.rounded->first == origin(id))
    return {Rounds::surely, precision_.rounded->second};
  if (own.rounds > Rounds::maybe) return {own.rounds, own.type, own.saturates};
  std::optional<Type> type = is_arithmetic(own.step) ? precision_.stepwise : std::nullopt;
  if (own.step == Step::cast && own.type != F64::type) type = own.type;
  if (!type || (is_read_unrounded_[origin(id)] && (type == stored_as_ || type->bits > 16))) return {};
  return {Rounds::maybe, *type};
}

Contraction Plan::contraction(std::size_t id, const std::function<const Ball*(std::size_t)>& stored) const {
  const Node& own = node(id);
  const std::size_t rows = own.shape[own.shape.size() - 2];
  double least_normal = flush;
  for (const Type type : {F16::type, E5M2::type, E4M3::type}) {
    if (std::ranges::count(formula_->nodes, type, &Node::type) != 0) least_normal = two_to(type.format.min_exponent());
  }
  return {.a = stored(own.operands[0]),
          .b = stored(own.operands[1]),
          .starts = own.operands.size() > 2 ? stored(own.operands[2]) : nullptr,
          .batches = own.size() / rows / own.shape.back(),
          .rows = rows,
          .columns = own.shape.back(),
          .length = node(own.operands[0]).shape.back(),
          .depth = depth(),
          .least_normal = least_normal,
          .has_short_accumulator = precision_.has_short_accumulator};
}

std::vector<Ball> Plan::table(std::size_t id) const {
  std::vector<Ball> balls(node(id).size());
  std::ranges::transform(node(id).values, balls.begin(), [&](double value) -> Ball {
    if (node(id).is_whole || !(std::abs(value) <= FLT_MAX)) return {value, 0};
    const Ball in_float = maybe_rounded({value, 0}, F32::type);
    const Ball narrower = maybe_rounded(in_float, precision_.stepwise.value_or(F32::type));
    return narrower.is_unknown() ? in_float : narrower;
  });
  return balls;
}

}  // namespace halfcheck::verify::formula
