#include "verify/tensor/formula/evaluate.hpp"

#include <memory>
#include <span>

#include <sys/mman.h>

#include "verify/system/isa.hpp"
#include "verify/system/parallel.hpp"
#include "verify/tensor/formula/reduction.hpp"

namespace halfcheck::verify::formula {
namespace {

constexpr std::size_t chunk = 256;
constexpr std::size_t work_item = 1 << 15;

using Balls = std::vector<Ball>;

/// In huge pages, as NumPy's arrays are, which all threads fault in. Otherwise that takes as long as a simple formula.
Balls zero_balls(std::size_t count, int threads) {
  constexpr std::size_t huge_page = 1 << 21;
  Balls balls;
  balls.reserve(count);
  void* start = balls.data();
  std::size_t bytes = count * sizeof(Ball);
  if (std::align(huge_page, huge_page, start, bytes) != nullptr) {
    madvise(start, bytes, MADV_HUGEPAGE);
    parallel_for(threads, bytes / huge_page,
                 [&](std::uint64_t page) { static_cast<volatile std::byte*>(start)[page * huge_page] = {}; });
  }
  balls.resize(count);
  return balls;
}

/// Says whether every operand was ordinary, as it must be for the results to count.
template <Step Known>
bool finite_steps(const Ball* __restrict a, const Ball* __restrict b, Ball* __restrict out, std::size_t count) {
  std::size_t ordinary = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Ball one{a[i].value, a[i].radius};
    const Ball other{b[i].value, b[i].radius};
    const Ball found = finite_step(Known, one, other);
    out[i].value = found.value;
    out[i].radius = found.radius;
    ordinary += one.reach() + other.reach() <= FLT_MAX ? 1 : 0;
  }
  return ordinary == count;
}

/// The greatest, if all are exact. The others then add nothing to a maximum.
std::span<const Ball> contenders(std::span<const Ball> balls) {
  if (!std::ranges::all_of(balls, [](Ball ball) { return ball.radius == 0 && ball.is_ordinary(); })) return balls;
  return {std::ranges::max_element(balls, {}, &Ball::value), 1};
}

/// By value, so that the row stays in registers.
template <class Row>
Row with_terms(Row row, Step step, std::span<const Ball> terms) {
  for (const Ball ball : step == Step::greatest ? contenders(terms) : terms) row.add(ball);
  return row;
}

class Evaluation {
 public:
  Evaluation(const Plan& plan, const std::vector<Tensor>& arguments, int threads)
      : nodes_(&plan.node(0), plan.result() + 1),
        plan_(plan),
        arguments_(&arguments),
        threads_(threads),
        stored_(nodes_.size()) {
    const std::vector<std::vector<std::size_t>> last_reads = plan_.last_reads();
    for (std::size_t id = 0; id < nodes_.size(); ++id) {
      if (plan_.is_stored(id) || id == plan_.result()) stored_[id] = whole_of(id);
      for (const std::size_t done : last_reads[id]) stored_[done] = Balls();
      ready_ = id + 1;
    }
  }

  Balls result() && { return std::move(stored_.back()); }

 private:
  /// One thread's means to compute a node, a chunk at a time.
  class Reader {
   public:
    Reader(const Evaluation& owner, std::size_t root)
        : owner_(&owner),
          root_(root),
          order_(owner.plan_.order_for(root, owner.ready_)),
          chunks_(root + 1),
          at_(root + 1) {
      for (const std::size_t id : order_) chunks_[id].resize(owner.stored_[id].empty() ? chunk : 0);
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
    if (node.step == Step::table) return plan_.table(id);
    Balls balls = zero_balls(node.size(), threads_);
    if (node.step == Step::concatenate) {
      join(node, balls);
    } else if (node.step == Step::scatter) {
      add_up(node, balls);
      finish(id, balls);
    } else if (node.step == Step::contract) {
      contract(plan_.contraction(id, [&](std::size_t k) { return stored_[k].data(); }), threads_, balls.data());
      finish(id, balls);
    } else if (is_reduction(node.step)) {
      node.rounds == Rounds::surely ? reduce(node, RoundedSum{node.type}, balls)
                                    : reduce(node, Reduction(node, plan_.depth()), balls);
      finish(id, balls);
    } else {
      read_all(id, 1, [&] {
        return [&](std::size_t first, std::span<const Ball> part) { std::ranges::copy(part, balls.data() + first); };
      });
    }
    return balls;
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

  template <class Row>
  void reduce(const Node& node, const Row& empty, Balls& balls) const {
    const std::size_t length = nodes_[node.operands[0]].shape.back();
    read_all(node.operands[0], length, [&] {
      return [&, row = empty, left = length](std::size_t i, std::span<const Ball> part) mutable {
        while (!part.empty()) {
          const std::span<const Ball> run =
              part.first(node.step == Step::running_sum ? 1 : std::min(left, part.size()));
          row = with_terms(row, node.step, run);
          if (node.step == Step::running_sum) balls[i] = row.total();
          part = part.subspan(run.size());
          i += run.size();
          left -= run.size();
          if (left != 0) continue;
          left = length;
          if (node.step != Step::running_sum) balls[i / length - 1] = row.total();
          row = empty;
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
      const Ball total = sum.total(plan_.depth());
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
      default: {
        const Pointwise pointwise = plan_.pointwise(id);
        const auto common = [&]<Step Known>(std::integral_constant<Step, Known>) {
          if (!vectorised<finite_steps<Known>>(isa_, a, b, out.data(), out.size()))
            each([&](std::size_t i) { return step_of(Known, a[i], b[i]); });
        };
        if (!pointwise.if_common(common))
          each([&, c = operand(2)](std::size_t i) { return pointwise(a[i], b[i], c[i]); });
      }
    }
    finish(id, out);
  }

  void finish(std::size_t id, std::span<Ball> balls) const {
    const LaterRounding rounding = plan_.rounding_after(id);
    if (rounding.kind != Rounds::never) std::ranges::transform(balls, balls.begin(), rounding);
  }

  std::span<const Node> nodes_;
  Plan plan_;
  const std::vector<Tensor>* arguments_;
  int threads_;
  Isa isa_ = best_isa();
  std::vector<Balls> stored_;
  std::size_t ready_ = 0;
};

}  // namespace

double argument_value(const Tensor& tensor, std::size_t index) {
  const Type type = tensor.type();
  return type.is_floating() ? value_of(type.format, tensor.bits(index)) : to_double(type, tensor.bits(index));
}

std::vector<Ball> evaluate(const Plan& plan, const std::vector<Tensor>& arguments, int threads) {
  return Evaluation(plan, arguments, threads).result();
}

}  // namespace halfcheck::verify::formula
