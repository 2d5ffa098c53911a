#include "verify/operations/instance_norm/judge.hpp"

#include <array>
#include <atomic>
#include <utility>

#include <fmt/format.h>

#include "verify/scalar/tally/verdict.hpp"
#include "verify/tensor/error_map.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::instance_norm {
namespace {

/// The cell of the number nearest to `value`. For zero it has both sides.
Cell cell_near(Type type, double value) {
  const Cell cell = cell_of(type, nearest_bits(type.format, value));
  return cell.value == 0 ? Cell{0, -rounding_error(type, 0), rounding_error(type, 0)} : cell;
}

/// Whether the bound admits `flat` on all `count` elements, although the rounded reference differs from it.
template <class ExpectedAt>
bool is_blind(const Cell& flat, std::size_t count, ExpectedAt expected_at) {
  bool differs = false;
  for (std::size_t i = 0; i < count; ++i) {
    const Expected expected = expected_at(i);
    if (!std::isfinite(expected.value) || expected.share(flat) > 1) return false;
    differs = differs || expected.gap_to(flat) != 0;
  }
  return differs;
}

Mark mark_of(double share, const Expected& expected, bool blind) {
  if (!(share <= 1)) return Mark::wrong;
  return blind || expected.admits_anything() ? Mark::unjudged : Mark::right;
}

/// The real errors, of unjudged elements too.
struct Extremes {
  double error = 0;
  double ulps = 0;
  double share = 0;
  std::array<std::uint64_t, histogram_bins> misrounded{};
  std::uint64_t not_finite = 0;

  void add(Type type, double got, double want, double used) {
    const double distance = std::abs(got - want);
    const double binade = std::bit_cast<double>(std::bit_cast<std::uint64_t>(want) & binary64.infinity());
    if (std::isfinite(used)) share = std::max(share, used);
    if (!std::isfinite(distance)) {
      misrounded.back() += used == 0 ? 0 : 1;
      not_finite += used <= 1 || std::isfinite(got) ? 0 : 1;
      return;
    }
    error = std::max(error, distance);
    const double ulp = 2 * rounding_error(type, binade);
    if (distance > ulps * ulp) ulps = distance / ulp;
    if (used != 0) ++misrounded.at(Verdict{.ulp = static_cast<float>(distance / ulp)}.bin());
  }
  void add(const Extremes& other) {
    error = std::max(error, other.error);
    ulps = std::max(ulps, other.ulps);
    share = std::max(share, other.share);
    std::ranges::transform(misrounded, other.misrounded, misrounded.begin(), std::plus{});
    not_finite += other.not_finite;
  }
};

struct Trial {
  Expected expected;
  Cell got;
  double share;
};

/// Returns `use(trial_at)`, where `trial_at(index)` tries an element of one plane of `got`, or one channel of it.
template <class Use>
auto with_trials(const Reference& reference, Role role, std::size_t plane, const Allowance& allowance,
                 const Tensor& got, Use use) {
  const Values x(reference.problem().input);
  const Values dy(reference.problem().grad_output);
  const Values results(got);
  const Type type = got.type();
  const auto plain = [&](const Expected& expected, std::size_t i) {
    const Cell cell = results.cell(i);
    return Trial{expected, cell, expected.share(cell)};
  };
  if (is_per_channel(role))
    return use([&](std::size_t i) { return plain(reference.expected(role, i, type, allowance), i); });
  if (role == Role::grad_input) {
    const BackwardPlane model = reference.backward(plane, allowance);
    return use([&](std::size_t i) { return plain(model.grad_input(x[i], dy[i]), i); });
  }
  const ForwardPlane model = reference.forward(plane, allowance);
  return use([&](std::size_t i) {
    const Expected expected = model.output(x[i]);
    const Cell cell = results.cell(i);
    return Trial{expected, cell, model.share(expected, x[i], cell, type)};
  });
}

}  // namespace

Judge::Judge(std::shared_ptr<const Problem> problem, const InstanceNormContract& contract,
             std::vector<Returned> returned, int threads)
    : problem_(std::move(problem)),
      reference_(*problem_, contract, threads),
      oracle_(*problem_),
      returned_(std::move(returned)),
      threads_(threads),
      firsts_{0},
      unjudged_(returned_.size()) {
  for (std::size_t k = 0; k < returned_.size(); ++k) {
    firsts_.push_back(firsts_.back() + problem_->count(returned_[k].role));
    find_unjudged_planes(k);
  }
}

void Judge::find_unjudged_planes(std::size_t k) {
  const Role role = returned_[k].role;
  const Type type = returned_[k].type;
  const Allowance allowance = reference_.allowance(role);
  const Values x(problem_->input);
  const Values dy(problem_->grad_output);
  const Cell zero = cell_near(type, 0);
  const std::size_t size = problem_->norm.plane_size();
  const std::size_t stride = problem_->stride();
  const auto blind = [&](std::size_t plane) {
    if (is_per_channel(role)) {
      return is_blind(zero, 1, [&](std::size_t) { return reference_.expected(role, plane, type, allowance); });
    }
    const std::size_t first = problem_->offset(plane, 0);
    if (role == Role::output) {
      const ForwardPlane model = reference_.forward(plane, allowance);
      return is_blind(cell_near(type, model.flat_output()), size,
                      [&](std::size_t i) { return model.output(x[first + i * stride]); });
    }
    const BackwardPlane model = reference_.backward(plane, allowance);
    return is_blind(zero, size,
                    [&](std::size_t i) { return model.grad_input(x[first + i * stride], dy[first + i * stride]); });
  };
  std::vector<std::uint8_t>& flags = unjudged_[k];
  flags.resize(is_per_channel(role) ? problem_->norm.channels : problem_->norm.planes());
  const std::size_t batch = std::max<std::size_t>(4096 / size, 1);
  parallel_for(threads_, (flags.size() + batch - 1) / batch, [&](std::uint64_t item) {
    for (std::size_t i = item * batch; i < std::min((item + 1) * batch, flags.size()); ++i) flags[i] = blind(i) ? 1 : 0;
  });
}

Marks Judge::marks(const Outputs& outputs) const {
  Marks marks{.elements = std::vector<Mark>(firsts_.back(), Mark::wrong),
              .shares = std::vector<std::uint8_t>(firsts_.back())};
  Extremes extremes;
  for (std::size_t k = 0; k < returned_.size(); ++k) {
    const Role role = returned_[k].role;
    const Type type = returned_[k].type;
    const Allowance allowance = reference_.allowance(role);
    const Tiles tiles(*problem_, role);
    std::vector<Extremes> by_tile(tiles.size());
    tiles.for_each(threads_, [&](std::size_t tile, const Stretch& stretch) {
      const bool blind = unjudged_[k][stretch.plane] != 0;
      Mark* const out = marks.elements.data() + firsts_[k];
      std::uint8_t* const shares = marks.shares.data() + firsts_[k];
      by_tile[tile].add(with_trials(reference_, role, stretch.plane, allowance, outputs[k], [=](auto trial_at) {
        Extremes local;
        for (std::size_t i = stretch.begin; i < stretch.end; i += stretch.stride) {
          const Trial trial = trial_at(i);
          local.add(type, trial.got.value, trial.expected.value, trial.share);
          out[i] = mark_of(trial.share, trial.expected, blind);
          if (trial.share > 0) shares[i] = share_code(trial.share);
        }
        return local;
      }));
    });
    for (const Extremes& part : by_tile) extremes.add(part);
  }
  marks.max_error = extremes.error;
  marks.max_ulp = extremes.ulps;
  marks.max_bound_used = extremes.share;
  marks.misrounded = {{extremes.misrounded.begin(), extremes.misrounded.end()}};
  marks.not_finite = extremes.not_finite;
  return marks;
}

Judge::Place Judge::place_of(std::size_t element) const {
  std::size_t k = 0;
  while (element >= firsts_[k + 1]) ++k;
  return {k, returned_[k].role, element - firsts_[k]};
}

Mark Judge::oracle_mark(const Outputs& outputs, std::size_t element) {
  const Place place = place_of(element);
  const Tensor& got = outputs[place.tensor];
  Expected expected = reference_.expected(place.role, place.index, got.type(), reference_.allowance(place.role));
  expected.value = oracle_.value(place.role, place.index).value_or(expected.value);
  const double share = reference_.share(place.role, place.index, got, expected, reference_.allowance(place.role));
  const std::size_t plane = is_per_channel(place.role) ? place.index : problem_->plane_at(place.index);
  return mark_of(share, expected, unjudged_[place.tensor][plane] != 0);
}

Witness Judge::describe(const Outputs& outputs, std::size_t element) const {
  constexpr std::array names{"output", "grad-input", "grad-scale", "grad-bias"};
  const auto [k, role, index] = place_of(element);
  const Type type = outputs[k].type();
  const Expected expected = reference_.expected(role, index, type, reference_.allowance(role));
  const auto shown = [](const Tensor& tensor, std::size_t at) { return show(tensor.type(), tensor.bits(at)); };
  Witness witness{.got = shown(outputs[k], index), .want = show(type, nearest_bits(type.format, expected.value))};
  const char* name = names.at(static_cast<std::size_t>(role));
  if (is_per_channel(role)) {
    witness.place = fmt::format("{} of channel {}", name, index);
  } else {
    const std::size_t plane = problem_->plane_at(index);
    const std::size_t channel = plane % problem_->norm.channels;
    witness.place = fmt::format("{} of image {}, channel {}, element {}", name, plane / problem_->norm.channels,
                                channel, problem_->position_at(index));
    witness.inputs = {shown(problem_->input, index), shown(problem_->scale, channel), shown(problem_->bias, channel)};
    if (role == Role::grad_input) witness.inputs.push_back(shown(problem_->grad_output, index));
  }
  if (std::isfinite(expected.value)) witness.place += fmt::format(", bound {:.2g}", expected.error);
  return witness;
}

std::size_t Judge::first_rejected(const Outputs& outputs, const Marks& marks, std::size_t k, const Stretch& stretch,
                                  const InstanceNormContract& contract) const {
  const Role role = returned_[k].role;
  const Allowance allowance = Allowance::of(contract, reference_.terms(role));
  const Mark* const marked = marks.elements.data() + firsts_[k];
  return with_trials(reference_, role, stretch.plane, allowance, outputs[k], [=](auto trial_at) {
    std::size_t i = stretch.begin;
    while (i < stretch.end && (marked[i] != Mark::wrong || trial_at(i).share <= 1)) i += stretch.stride;
    return i;
  });
}

bool Judge::admits_all(const Outputs& outputs, const Marks& marks, const InstanceNormContract& contract) const {
  std::atomic<bool> admitted = true;
  for (std::size_t k = 0; k < returned_.size(); ++k) {
    Tiles(*problem_, returned_[k].role).for_each(threads_, [&](std::size_t /*tile*/, const Stretch& stretch) {
      if (admitted && first_rejected(outputs, marks, k, stretch, contract) < stretch.end) admitted = false;
    });
  }
  return admitted;
}

std::optional<std::uint64_t> Judge::admitting_depth(const Outputs& outputs, const Marks& marks) const {
  const Accuracy accuracy = reference_.contract().accuracy;
  const std::uint64_t too_deep = reference_.terms(Role::grad_scale) + 1;
  // The bound grows with the depth, so the answer is the greatest that any element needs, in whatever order.
  std::atomic<std::uint64_t> needed = 0;
  for (std::size_t k = 0; k < returned_.size(); ++k) {
    Tiles(*problem_, returned_[k].role).for_each(threads_, [&](std::size_t /*tile*/, Stretch rest) {
      for (std::uint64_t depth = needed; depth != too_deep; depth = needed) {
        rest.begin = first_rejected(outputs, marks, k, rest, {accuracy, depth});
        if (rest.begin >= rest.end) return;
        Stretch one = rest;
        one.end = one.begin + 1;
        std::uint64_t enough = too_deep;
        while (enough - depth > 1) {
          const std::uint64_t middle = depth + (enough - depth) / 2;
          (first_rejected(outputs, marks, k, one, {accuracy, middle}) < one.end ? depth : enough) = middle;
        }
        while (depth < enough && !needed.compare_exchange_weak(depth, enough)) {
        }
      }
    });
  }
  return needed == too_deep ? std::nullopt : std::optional(needed.load());
}

}  // namespace halfcheck::verify::instance_norm
