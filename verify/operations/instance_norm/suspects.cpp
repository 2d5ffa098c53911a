#include "verify/operations/instance_norm/suspects.hpp"

#include <array>
#include <cfloat>

#include "verify/operations/instance_norm/evidence.hpp"

namespace halfcheck::verify::instance_norm {
namespace {

/// Faults of the last step, in which a right value is stored in the tensor's type.
Suspects storing_suspects(const Evidence& seen, Role role) {
  const Allowance allowance = seen.reference->allowance(role);
  // `widened(cell)` gives the reals that the faulty step would store as the cell's value.
  const auto fits = [&](auto widened) {
    return seen.everywhere([&](std::size_t i) {
      const Cell cell = seen.got.cell(seen.offset(i));
      const Cell outward = widened(Cell{std::abs(cell.value), std::min(std::abs(cell.low), std::abs(cell.high)),
                                        std::max(std::abs(cell.low), std::abs(cell.high))});
      const Cell signed_cell = std::signbit(cell.value) ? Cell{cell.value, -outward.high, -outward.low} : outward;
      return seen.reference->expected(role, seen.offset(i), seen.type, allowance).share(signed_cell) <= 1;
    });
  };
  const double largest = value_of(seen.type.format, seen.type.format.max_finite());
  const double normal = least_normal(seen.type);
  Suspects found;
  note(found, Fault::saturated_results,
       fits([&](const Cell& c) { return c.value == largest ? Cell{c.value, c.low, HUGE_VAL} : c; }));
  note(found, Fault::flushed_results, fits([&](const Cell& c) { return c.value == 0 ? Cell{0, -normal, normal} : c; }));
  note(found, Fault::truncated_results, fits([&](const Cell& c) {
         return Cell{c.value, c.value, c.value >= largest ? HUGE_VAL : 2 * c.high - c.value};
       }));
  return found;
}

/// How far a plane's sums of g and of g * z can move if each term passes through a few roundings to half.
struct Slack {
  double of_g = 0;
  double of_gz = 0;

  Slack(const Reference& reference, std::size_t plane) {
    const Problem& problem = reference.problem();
    const double roundings = 4 * rounding_error(half_of(problem), 1);
    const ForwardPlane model = reference.forward(plane, reference.allowance(Role::grad_input));
    for (std::size_t i = 0; i < problem.norm.plane_size(); ++i) {
      const double x = Values(problem.input)[problem.offset(plane, i)];
      const double g = model.gradient(x, Values(problem.grad_output)[problem.offset(plane, i)], F32::type).value;
      of_g += roundings * std::abs(g);
      of_gz += roundings * std::abs(g * model.standardiser().z(x));
    }
  }
};

Suspects grad_input_suspects(const Evidence& seen) {
  const Allowance allowance{Accuracy::float32, seen.reference->allowance(Role::grad_input).depth};
  const ForwardPlane forward = seen.reference->forward(seen.plane, allowance);
  const BackwardPlane model = seen.reference->backward(seen.plane, allowance);
  const auto fits_without = [&](double mean_g, double mean_gz) {
    return seen.everywhere([&](std::size_t i) {
      Expected expected = model.grad_input(seen.x(i), Values(seen.problem->grad_output)[seen.offset(i)]);
      const Standardiser& standardiser = forward.standardiser();
      expected.value += forward.scale() * standardiser.inverse * (mean_g + standardiser.z(seen.x(i)) * mean_gz);
      return std::isfinite(expected.value + expected.error) && expected.share(seen.got.cell(seen.offset(i))) <= 1;
    });
  };
  Suspects found;
  if (fits_without(0, 0)) return found;
  note(found, Fault::gradient_without_mean, fits_without(model.mean_g().value, 0));
  note(found, Fault::gradient_without_variance, fits_without(0, model.mean_gz().value));
  if (seen.size > longest_replay) return found;
  const Slack slack(*seen.reference, seen.plane);
  note(found, Fault::partial_sums_in_half, seen.everywhere([&](std::size_t i) {
    Expected expected = model.grad_input(seen.x(i), Values(seen.problem->grad_output)[seen.offset(i)]);
    const Standardiser& standardiser = forward.standardiser();
    expected.error += std::abs(forward.scale()) * standardiser.inverse / static_cast<double>(seen.size) *
                      (slack.of_g + std::abs(standardiser.z(seen.x(i))) * slack.of_gz);
    return expected.share(seen.got.cell(seen.offset(i))) <= 1;
  }));
  return found;
}

Suspects weight_suspects(const Reference& reference, Role role, std::size_t channel, const Tensor& gradient) {
  const Problem& problem = reference.problem();
  if (reference.terms(role) > longest_replay) return {};
  double sum = 0;
  Expected widened = reference.expected(role, channel, gradient.type(), reference.allowance(role));
  for (std::size_t plane = channel; plane < problem.norm.planes(); plane += problem.norm.channels) {
    const Slack slack(reference, plane);
    widened.error += role == Role::grad_scale ? slack.of_gz : slack.of_g;
    const ForwardPlane model = reference.forward(plane, reference.allowance(role));
    for (std::size_t i = 0; i < problem.norm.plane_size(); ++i) {
      const double x = Values(problem.input)[problem.offset(plane, i)];
      const double g = model.gradient(x, Values(problem.grad_output)[problem.offset(plane, i)], F32::type).value;
      sum = nearest(half_of(problem), sum + (role == Role::grad_scale ? g * model.standardiser().z(x) : g));
    }
  }
  Suspects found;
  note(found, Fault::gradient_in_half, sum == Values(gradient)[channel]);
  note(found, Fault::partial_sums_in_half, widened.share(Values(gradient).cell(channel)) <= 1);
  return found;
}

}  // namespace

std::string_view name_of(Fault fault) {
  constexpr std::array<std::string_view, fault_count> names{
      "a NaN or infinity that is lost",
      "overflow that saturates",
      "subnormal results flushed to zero",
      "subnormal inputs flushed to zero",
      "results truncated rather than rounded",
      "epsilon narrowed to half",
      "epsilon outside the root",
      "epsilon left out",
      "variance held in half",
      "a sum held in half",
      "variance divided by n - 1",
      "padding counted in the variance",
      "the statistics of another image",
      "the statistics of the whole batch",
      "the mean held in half",
      "a sum that overflows float32",
      "squares rounded to half",
      "the last elements of a plane dropped",
      "one-pass variance",
      "scale indexed by plane rather than by channel",
      "another slope below zero than the declared one",
      "arithmetic in half",
      "a gradient that leaves out the mean's term",
      "a gradient that leaves out the variance's term",
      "a gradient summed in half",
      "errors no larger than those of partial sums of gradients rounded to half"};
  return names.at(static_cast<std::size_t>(fault));
}

Suspects suspects_of(const Judge& judge, const Outputs& outputs, const Marks& marks, std::size_t k, std::size_t plane) {
  const Role role = judge.returned()[k].role;
  if (is_per_channel(role)) return weight_suspects(judge.reference(), role, plane, outputs[k]);
  const Evidence evidence(judge, outputs, marks, k, plane);
  return storing_suspects(evidence, role) |
         (role == Role::output ? forward_suspects(evidence) : grad_input_suspects(evidence));
}

}  // namespace halfcheck::verify::instance_norm
