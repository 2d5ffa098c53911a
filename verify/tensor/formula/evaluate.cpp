#include "verify/tensor/formula/evaluate.hpp"

#include <array>
#include <span>

#include "verify/system/parallel.hpp"

namespace halfcheck::verify::formula {
namespace {

constexpr std::size_t chunk = 256;
constexpr std::size_t work_item = 1 << 15;

using Balls = std::vector<Ball>;

/// The steps that most formulas are made of get a loop of their own.
template <Step... Common>
void run_pointwise(Step step, const Ball* a, const Ball* b, std::span<Ball> out) {
  const auto loop = [&](auto known) {
    for (std::size_t i = 0; i < out.size(); ++i) out[i] = step_of(known, a[i], b[i]);
    return true;
  };
  if (!((step == Common && loop(std::integral_constant<Step, Common>{})) || ...)) loop(step);
}

/// The terms of one row, so far.
class Reduction {
 public:
  Reduction(const Node& node, std::uint64_t depth) : step_(node.step), is_whole_(node.is_whole), depth_(depth) {}

  std::size_t terms() const { return terms_; }

  void add(Ball ball) {
    if (step_ == Step::greatest) {
      top_ = terms_ == 0 ? ball : step_of(Step::maximum, top_, ball);
    } else {
      sum_.add(ball);
    }
    ++terms_;
  }

  Ball total() const {
    if (step_ == Step::greatest) return top_;
    const Ball sum = is_whole_ ? sum_.of_integers() : sum_.total(depth_);
    return step_ == Step::mean ? step_of(Step::divide, sum, {static_cast<double>(terms_), 0}) : sum;
  }

 private:
  Step step_;
  bool is_whole_;
  std::uint64_t depth_;
  std::size_t terms_ = 0;
  BallSum sum_;
  Ball top_;
};

bool is_position(Ball ball, std::size_t extent) {
  return ball.radius == 0 && ball.value >= 0 && ball.value < static_cast<double>(extent);
}

Ball position_along(std::size_t extent, Ball index) {
  if (index.value < 0) index.value += static_cast<double>(extent);
  return is_position(index, extent) ? index : Ball::unknown(-0x1p40);
}

class Evaluation {
 public:
  Evaluation(const Formula& formula, std::size_t result, const std::vector<Tensor>& arguments,
             const Precision& precision, Type stored_as, int threads)
      : nodes_(formula.nodes.data(), result + 1),
        arguments_(&arguments),
        precision_(precision),
        threads_(threads),
        stored_as_(stored_as),
        stored_(result + 1),
        is_read_unrounded_(result + 1, true) {
    const std::vector<bool> needed = needed_for(formula, result);
    std::vector<bool> is_stored(result + 1);
    is_stored[result] = true;
    for (std::size_t id = result + 1; id-- > 0;) {
      const Node& node = nodes_[id];
      if (!needed[id]) continue;
      if (node.step == Step::table || (node.step >= Step::concatenate && !is_pointwise(node.step)))
        is_stored[id] = true;
      const bool reads_out_of_order = node.step == Step::view || node.step == Step::take;
      if (reads_out_of_order && nodes_[node.operands[0]].step != Step::argument) is_stored[node.operands[0]] = true;
      // A rounding that only moves on into the result is the last one, which is judged exactly.
      const bool only_moves = (node.step <= Step::concatenate || node.step == Step::reshape ||
                               node.step == Step::detach || node.step == Step::select || node.step == Step::negate ||
                               (node.step == Step::cast && (node.type == stored_as || node.type.bits > 16))) &&
                              is_read_unrounded_[id];
      for (const std::size_t operand : node.operands)
        is_read_unrounded_[operand] = is_read_unrounded_[operand] && only_moves;
    }

    for (std::size_t id = 0; id <= result; ++id) {
      if (is_stored[id]) stored_[id] = whole_of(id);
    }
  }

  Balls result() && { return std::move(stored_.back()); }

 private:
  /// One thread's means to compute a node, a chunk at a time.
  class Reader {
   public:
    Reader(const Evaluation& owner, std::size_t root) : owner_(&owner), root_(root), chunks_(root + 1), at_(root + 1) {
      std::vector<bool> wanted(root + 1);
      wanted[root] = true;
      for (std::size_t id = root + 1; id-- > 0;) {
        if (!wanted[id]) continue;
        order_.insert(order_.begin(), id);
        const Node& node = owner.nodes_[id];
        if (!owner.stored_[id].empty()) continue;
        chunks_[id].resize(chunk);
        for (std::size_t k = is_pointwise(node.step) ? 0 : 1; k < node.operands.size(); ++k)
          wanted[node.operands[k]] = true;
      }
    }

    /// Calls `use(index, balls)` for each chunk of a range.
    template <class Use>
    void read(std::size_t first, std::size_t end, Use use) {
      for (; first < end; first += chunk) {
        const std::size_t count = std::min(chunk, end - first);
        for (const std::size_t id : order_) {
          at_[id] = chunks_[id].empty() ? owner_->stored_[id].data() + first : chunks_[id].data();
          if (!chunks_[id].empty()) owner_->compute(id, first, at_, std::span(chunks_[id]).first(count));
        }
        use(first, std::span(at_[root_], count));
      }
    }

   private:
    const Evaluation* owner_;
    std::size_t root_;
    std::vector<std::size_t> order_;
    std::vector<Balls> chunks_;
    std::vector<const Ball*> at_;
  };

  /// Shares a node's elements among the threads, in whole rows. Each piece gets a fresh `make_use()`.
  template <class MakeUse>
  void read_all(std::size_t id, std::size_t row, MakeUse make_use) const {
    const std::size_t size = nodes_[id].size();
    const std::size_t piece = std::max<std::size_t>(work_item / row, 1) * row;
    parallel_for(threads_, (size + piece - 1) / piece, [&](std::uint64_t item) {
      Reader(*this, id).read(item * piece, std::min(size, (item + 1) * piece), make_use());
    });
  }

  Balls whole_of(std::size_t id) const {
    const Node& node = nodes_[id];
    Balls balls(node.size());
    if (node.step == Step::table) {
      std::ranges::transform(node.values, balls.begin(),
                             [&](double value) { return of_constant(value, node.is_whole); });
    } else if (node.step == Step::concatenate) {
      join(node, balls);
    } else if (node.step == Step::scatter) {
      add_up(node, balls);
      finish(id, balls);
    } else if (is_reduction(node.step)) {
      reduce(node, balls);
      finish(id, balls);
    } else {
      read_all(id, 1, [&] {
        return [&](std::size_t first, std::span<const Ball> part) { std::ranges::copy(part, balls.data() + first); };
      });
    }
    return balls;
  }

  Ball of_constant(double value, bool is_whole) const {
    if (is_whole || !(std::abs(value) <= FLT_MAX)) return {value, 0};
    const Ball in_float = maybe_rounded({value, 0}, F32::type);
    const Ball narrower = maybe_rounded(in_float, precision_.stepwise.value_or(F32::type));
    return narrower.is_unknown() ? in_float : narrower;
  }

  void join(const Node& node, Balls& balls) const {
    const std::size_t inner = TensorSpec({}, node.shape).strides[node.number];
    std::size_t start = 0;
    for (const std::size_t operand : node.operands) {
      const std::size_t run = nodes_[operand].shape[node.number] * inner;
      read_all(operand, 1, [&] {
        return [&](std::size_t i, std::span<const Ball> part) {
          for (const Ball ball : part) {
            balls[i / run * node.shape[node.number] * inner + start + i % run] = ball;
            ++i;
          }
        };
      });
      start += run;
    }
  }

  void reduce(const Node& node, Balls& balls) const {
    const std::size_t length = nodes_[node.operands[0]].shape.back();
    read_all(node.operands[0], length, [&] {
      return [&, row = Reduction(node, precision_.depth)](std::size_t i, std::span<const Ball> part) mutable {
        for (const Ball ball : part) {
          row.add(ball);
          if (node.step == Step::running_sum) balls[i] = row.total();
          ++i;
          if (row.terms() != length) continue;
          if (node.step != Step::running_sum) balls[i / length - 1] = row.total();
          row = Reduction(node, precision_.depth);
        }
      };
    });
  }

  /// On one thread, since any two terms may meet. A term whose position is not known may be in any sum.
  void add_up(const Node& node, Balls& balls) const {
    std::vector<BallSum> sums(balls.size());
    bool is_open = false;
    Reader positions(*this, node.operands[1]);
    Reader(*this, node.operands[0]).read(0, nodes_[node.operands[0]].size(), [&](std::size_t first, auto terms) {
      positions.read(first, first + terms.size(), [&](std::size_t /*first*/, auto places) {
        for (std::size_t i = 0; i < terms.size(); ++i) {
          if (terms[i].reach() == 0) continue;
          if (is_position(places[i], sums.size())) {
            sums[static_cast<std::size_t>(places[i].value)].add(terms[i]);
          } else {
            is_open = true;
          }
        }
      });
    });
    std::ranges::transform(sums, balls.begin(), [&](const BallSum& sum) {
      const Ball total = sum.total(precision_.depth);
      return is_open ? Ball::unknown(total.value) : total;
    });
  }

  /// Elements of an argument or of a stored node, a stride apart.
  void gather(std::size_t id, std::size_t first, std::int64_t stride, std::span<Ball> out) const {
    const auto copy = [&](auto element) {
      for (std::size_t i = 0; i < out.size(); ++i) out[i] = element(first + i * stride);
    };
    if (nodes_[id].step != Step::argument)
      return copy([&, balls = stored_[id].data()](std::size_t i) { return balls[i]; });
    const Tensor& tensor = arguments_->at(nodes_[id].number);
    if (!tensor.type().is_floating() || tensor.type() == F64::type)
      return copy([&](std::size_t i) { return Ball{argument_value(tensor, i), 0}; });
    copy([values = Values(tensor)](std::size_t i) { return Ball{values[i], 0}; });
  }

  void gather_view(const Node& node, std::size_t first, std::span<Ball> out) const {
    const std::size_t row = node.shape.empty() ? 1 : node.shape.back();
    for (std::size_t i = 0, run = 0; i < out.size(); i += run) {
      run = std::min(row - (first + i) % row, out.size() - i);
      gather(node.operands[0], source_of(node, first + i), node.shape.empty() ? 0 : node.strides.back(),
             out.subspan(i, run));
    }
  }

  Ball element_of(std::size_t id, std::size_t size, Ball position) const {
    Ball element = Ball::unknown(0);
    if (is_position(position, size)) gather(id, static_cast<std::size_t>(position.value), 0, {&element, 1});
    return element;
  }

  void compute(std::size_t id, std::size_t first, const std::vector<const Ball*>& at, std::span<Ball> out) const {
    static const Balls zeros(chunk);
    const Node& node = nodes_[id];
    const auto operand = [&](std::size_t k) { return k < node.operands.size() ? at[node.operands[k]] : zeros.data(); };
    const auto each = [&](auto ball_at) {
      for (std::size_t i = 0; i < out.size(); ++i) out[i] = ball_at(i);
    };
    const Ball* const a = operand(0);
    const Ball* const b = operand(1);
    switch (node.step) {
      case Step::argument: gather(id, first, 1, out); break;
      case Step::view: gather_view(node, first, out); break;
      case Step::take:
        each([&, size = nodes_[node.operands[0]].size()](std::size_t i) {
          return element_of(node.operands[0], size, b[i]);
        });
        break;
      case Step::index: each([&](std::size_t i) { return position_along(node.number, a[i]); }); break;
      case Step::select: each([&, c = operand(2)](std::size_t i) { return selected(a[i], b[i], c[i]); }); break;
      case Step::shift: each([&](std::size_t i) { return a[i].is_ordinary() ? Ball{a[i].value, 0} : a[i]; }); break;
      case Step::sqrt:
        each([&, is_safe = nodes_[node.operands[0]].is_never_negative](std::size_t i) {
          return is_safe ? root_of_square(a[i]) : step_of(Step::sqrt, a[i], {});
        });
        break;
      case Step::reshape:
      case Step::detach:
      case Step::cast: each([&](std::size_t i) { return a[i]; }); break;
      default:
        if (node.is_whole && is_arithmetic(node.step))
          return each([&](std::size_t i) { return whole_step(node.step, a[i], b[i]); });
        run_pointwise<Step::add, Step::subtract, Step::multiply, Step::scale, Step::weigh, Step::divide, Step::exp>(
            node.step, a, b, out);
    }
    finish(id, out);
  }

  /// The roundings that come after a step's own.
  void finish(std::size_t id, std::span<Ball> balls) const {
    const Node& node = nodes_[id];
    const auto change = [&](auto changed) { std::ranges::transform(balls, balls.begin(), changed); };

    if (node.is_whole && is_arithmetic(node.step)) return;
    if (precision_.rounded && precision_.rounded->first == id)
      return change([&](Ball ball) { return surely_rounded(ball, precision_.rounded->second); });
    std::optional<Type> type = is_arithmetic(node.step) ? precision_.stepwise : std::nullopt;
    if (node.step == Step::cast && node.type != F64::type) type = node.type;
    if (type && !(is_read_unrounded_[id] && (type == stored_as_ || type->bits > 16)))
      change([&](Ball ball) { return maybe_rounded(ball, *type); });
  }

  std::span<const Node> nodes_;

  const std::vector<Tensor>* arguments_;
  Precision precision_;
  int threads_;
  Type stored_as_;
  std::vector<Balls> stored_;
  std::vector<bool> is_read_unrounded_;
};

}  // namespace

double argument_value(const Tensor& tensor, std::size_t index) {
  const Type type = tensor.type();
  return type.is_floating() ? value_of(type.format, tensor.bits(index)) : to_double(type, tensor.bits(index));
}

std::vector<Ball> evaluate(const Formula& formula, std::size_t result, const std::vector<Tensor>& arguments,
                           const Precision& precision, Type stored_as, int threads) {
  return Evaluation(formula, result, arguments, precision, stored_as, threads).result();
}

}  // namespace halfcheck::verify::formula
