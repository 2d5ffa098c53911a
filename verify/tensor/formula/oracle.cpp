#include "verify/tensor/formula/oracle.hpp"

#include <future>
#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>
#include <boost/multiprecision/cpp_bin_float.hpp>

#include "verify/numbers/exact.hpp"
#include "verify/numbers/value.hpp"
#include "verify/system/host_mode.hpp"
#include "verify/tensor/device_tensor.hpp"
#include "verify/tensor/formula/functions.hpp"

namespace halfcheck::verify::formula {
namespace {

using Quad = boost::multiprecision::cpp_bin_float_quad;

/// Boost raises errors at poles and outside domains, and is slow where a function has long since met its limit. There
/// the answer is plain, and a double has it.
template <class Real>
Real pointwise(Step step, const Real& a, const Real& b) {
  using std::abs, std::isfinite;
  const bool is_function = step >= Step::sqrt && step <= Step::cos;
  const bool saturates = step >= Step::exp && step <= Step::erf && step != Step::log && step != Step::log1p;
  const bool has_floor = is_function && !saturates && step < Step::sin;
  if ((is_function || step == Step::rint) &&
      (!isfinite(a) || (has_floor && a <= (step == Step::log1p ? -1 : 0)) || (saturates && abs(a) > 1e6)))
    return real_step(step, static_cast<double>(a), 0.0);
  return real_step(step, a, b);
}

double in_small_type(const Node& cast, double value) {
  const Format format = cast.type.format;
  const std::uint64_t bits =
      round_to_format(oracle::decode(F64::type, std::bit_cast<std::uint64_t>(value)), format, Rounding::nearest_even);
  if (!cast.saturates || format.is_finite(bits) || std::isnan(value)) return to_double(format, bits);
  return std::copysign(to_double(format, format.max_finite()), value);
}

/// The functions are slow, and a row of 16-bit numbers repeats its values. The threads of one row share this.
template <class Real>
class KnownValues {
 public:
  Real of(Step step, const Real& operand) {
    const std::uint64_t key = std::bit_cast<std::uint64_t>(static_cast<double>(operand)) % 65521;
    Shard& shard = shards_.at(key % shards_.size());
    const std::scoped_lock lock(shard.mutex);
    auto& [known_step, known_operand, value] = shard.values[key];
    if (known_step != step || known_operand != operand) value = pointwise(step, operand, Real(0));
    known_step = step;
    known_operand = operand;
    return value;
  }

 private:
  struct Shard {
    std::mutex mutex;
    std::unordered_map<std::uint64_t, std::tuple<Step, Real, Real>> values;
  };

  std::array<Shard, 512> shards_;
};

template <class Real>
class Evaluator {
 public:
  Evaluator(const Formula& formula, const std::vector<Tensor>& arguments, int threads)
      : formula_(&formula), arguments_(&arguments), threads_(threads), latest_(formula.nodes.size(), {SIZE_MAX, 0}) {}

  Real at(std::size_t id, std::size_t index) {
    const Node& node = formula_->nodes[id];
    if (latest_[id].first == index) return latest_[id].second;
    if (node.step == Step::contract) return (latest_[id] = {index, dot_product(node, index)}).second;
    if (!is_reduction(node.step) && node.step != Step::scatter)
      return (latest_[id] = {index, element(node, index)}).second;
    if (const auto known = reduced_.find({id, index}); known != reduced_.end()) return known->second;
    return reduced_[{id, index}] = node.step == Step::scatter ? scattered(node, index) : reduction(node, index);
  }

 private:
  Real reduction(const Node& node, std::size_t index) {
    const std::size_t length = formula_->nodes[node.operands[0]].shape.back();
    const bool runs = node.step == Step::running_sum;
    const std::size_t first = (runs ? index / length : index) * length;
    const std::size_t end = runs ? index + 1 : first + length;
    const Step step = node.step == Step::greatest ? Step::maximum : Step::add;
    // The first term works out what the whole row shares, so that the copies for other threads have that.
    Real total = at(node.operands[0], first);
    std::vector<Real> pieces((end - first + piece - 2) / piece);
    const auto fold = [&](Evaluator& evaluator, std::size_t k) {
      const std::size_t start = first + 1 + k * piece;
      pieces[k] = evaluator.at(node.operands[0], start);
      for (std::size_t i = start + 1; i < std::min(end, start + piece); ++i)
        pieces[k] = real_step(step, pieces[k], evaluator.at(node.operands[0], i));
    };
    // Not an OpenMP team, whose threads spin while they wait, and so hold up one that drives a GPU.
    const bool is_cheap_to_copy = sources_.empty() && rows_.empty() && reduced_.size() < piece;
    const std::size_t shares = is_cheap_to_copy ? std::clamp<std::size_t>(pieces.size() / 4, 1, threads_) : 1;
    const auto fold_share = [&](Evaluator& evaluator, std::size_t share) {
      for (std::size_t k = share; k < pieces.size(); k += shares) fold(evaluator, k);
    };
    std::vector<std::future<void>> others;
    for (std::size_t share = 1; share < shares; ++share) {
      others.push_back(std::async(std::launch::async, [&, share, copy = *this]() mutable {
        const HostModeScope mode;
        copy.threads_ = 1;
        fold_share(copy, share);
      }));
    }
    fold_share(*this, 0);
    for (std::future<void>& other : others) other.get();
    for (const Real& each : pieces) total = real_step(step, total, each);
    return node.step == Step::mean ? Real(total / static_cast<double>(length)) : total;
  }

  const std::vector<Real>& row_of(std::size_t id, std::size_t number) {
    std::vector<Real>& row = rows_[{id, number}];
    const Node& node = formula_->nodes[id];
    const std::size_t length = node.shape.back();
    row.reserve(length);
    if (row.empty() && rows_.size() <= most_prefetched) {
      std::vector<std::size_t> indices(length);
      std::iota(indices.begin(), indices.end(), number * length);
      prefetch_for(id, std::move(indices));
    }
    for (std::size_t i = number * length; row.size() < length; ++i)
      row.push_back(node.step == Step::argument ? Real(given(node, i)) : at(id, i));
    return row;
  }

  /// A column of a matrix on a GPU would otherwise bring the whole matrix to the host.
  void prefetch_for(std::size_t id, std::vector<std::size_t> indices) const {
    const Node& node = formula_->nodes[id];
    if (node.step == Step::argument) return prefetch(arguments_->at(node.number), indices);
    if (node.step != Step::view && !is_pointwise(node.step)) return;
    for (std::size_t& index : indices) index = node.step == Step::view ? source_of(node, index) : index;
    prefetch_for(node.operands[0], std::move(indices));
  }

  double given(const Node& node, std::size_t index) const {
    const std::uint64_t bits = bits_of(arguments_->at(node.number), index);
    return node.type.is_floating() ? value_of(node.type.format, bits) : to_double(node.type, bits);
  }

  Real dot_product(const Node& node, std::size_t index) {
    const std::size_t columns = node.shape.back();
    const std::size_t batch = index / columns / node.shape[node.shape.size() - 2];
    const std::vector<Real>& a = row_of(node.operands[0], index / columns);
    const std::vector<Real>& b = row_of(node.operands[1], batch * columns + index % columns);
    return std::inner_product(a.begin(), a.end(), b.begin(), Real(0));
  }

  Real scattered(const Node& node, std::size_t index) {
    auto& [first, next] = sources_[node.operands[1]];
    if (next.empty()) {
      first.resize(node.size(), none);
      next.resize(formula_->nodes[node.operands[1]].size(), none);
      Evaluator<double> of_integers(*formula_, *arguments_, 1);
      for (std::uint32_t i = 0; i < next.size(); ++i) {
        const double position = of_integers.at(node.operands[1], i);
        if (position >= 0 && position < static_cast<double>(first.size()))
          next[i] = std::exchange(first[static_cast<std::size_t>(position)], i);
      }
    }
    Real total = 0;
    for (std::uint32_t i = first[index]; i != none; i = next[i]) total += at(node.operands[0], i);
    return total;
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
      case Step::argument: return given(node, index);
      case Step::table: return node.values[index];
      case Step::view: return at(node.operands[0], source_of(node, index));
      case Step::concatenate: return joined(node, index);
      case Step::cast:
        return node.type.is_small_float() ? Real(in_small_type(node, static_cast<double>(operand(0)))) : operand(0);
      case Step::select: return operand(operand(0) != 0 ? 1 : 2);
      case Step::index: return operand(0) < 0 ? operand(0) + static_cast<double>(node.number) : operand(0);
      case Step::take: {
        const Real position = operand(1);
        return position >= 0 && position < static_cast<double>(formula_->nodes[node.operands[0]].size())
                   ? at(node.operands[0], static_cast<std::size_t>(position))
                   : Real(0);
      }
      default:
        return node.step >= Step::exp && node.step <= Step::cos ? functions_->of(node.step, operand(0))
                                                                : pointwise(node.step, operand(0), operand(1));
    }
  }

  /// The terms that go to each position, as linked lists.
  struct Sources {
    std::vector<std::uint32_t> first;
    std::vector<std::uint32_t> next;
  };
  static constexpr std::uint32_t none = UINT32_MAX;
  static constexpr std::size_t piece = 256;
  static constexpr std::size_t most_prefetched = 32;  ///< Rows. Past that, their neighbours will be wanted too.

  const Formula* formula_;
  std::map<std::size_t, Sources> sources_;
  const std::vector<Tensor>* arguments_;
  int threads_;
  std::vector<std::pair<std::size_t, Real>> latest_;
  std::map<std::pair<std::size_t, std::size_t>, Real> reduced_;
  std::shared_ptr<KnownValues<Real>> functions_ = std::make_shared<KnownValues<Real>>();
  std::map<std::pair<std::size_t, std::size_t>, std::vector<Real>> rows_;  ///< Of the contractions' operands.
};

template <class Real>
Oracle::Values values_in(const Formula& formula, const std::vector<Tensor>& arguments, int threads) {
  return [evaluator = Evaluator<Real>(formula, arguments, threads)](std::size_t node, std::size_t index) mutable {
    return static_cast<double>(evaluator.at(node, index));
  };
}

/// One element then depends on a whole matrix, for which 113 bits in software are too slow.
bool has_nested_contractions(const Formula& formula) {
  std::vector<bool> comes_of_one;
  for (const Node& node : formula.nodes) {
    const bool reads_one = std::ranges::any_of(node.operands, [&](std::size_t k) { return comes_of_one[k]; });
    if (reads_one && node.step == Step::contract) return true;
    comes_of_one.push_back(reads_one || node.step == Step::contract);
  }
  return false;
}

}  // namespace

Oracle::Oracle(const Formula& formula, const std::vector<Tensor>& arguments, int threads)
    : value_(has_nested_contractions(formula) ? values_in<long double>(formula, arguments, threads)
                                              : values_in<Quad>(formula, arguments, threads)) {}

void Oracle::confirm(std::size_t node, std::size_t index, Ball ball) {
  if (!ball.is_ordinary() && ball.radius != 0) return;
  const double exact = value(node, index);
  if (exact == ball.value || (std::isnan(exact) && std::isnan(ball.value)) ||
      std::abs(exact - ball.value) <= ball.radius)
    return;
  throw std::logic_error(fmt::format("halfcheck's own fault: the reference has {} within {} where the oracle has {}",
                                     ball.value, ball.radius, exact));
}

}  // namespace halfcheck::verify::formula
