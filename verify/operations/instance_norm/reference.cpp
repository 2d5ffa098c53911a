#include "verify/operations/instance_norm/reference.hpp"

#include <array>

#include "verify/operations/instance_norm/tiles.hpp"

namespace halfcheck::verify::instance_norm {
namespace {

/// For each plane, the means of the `Count` terms that `terms_of(plane)(offset)` gives.
template <std::size_t Count, class TermsOf>
std::vector<std::array<double, Count>> plane_means(const Problem& problem, int threads, TermsOf terms_of) {
  using Sums = std::array<double, Count>;
  const auto add = [](Sums& sums, const Sums& terms) {
    for (std::size_t k = 0; k < Count; ++k) sums[k] += terms[k];
  };
  const Tiles tiles(problem);
  std::vector<Sums> sums(problem.norm.planes() * tiles.chunks());
  tiles.for_each(threads, [&](std::size_t /*tile*/, const Stretch& stretch) {
    const auto terms = terms_of(stretch.plane);
    Sums partial{};
    for (std::size_t i = stretch.begin; i < stretch.end; i += stretch.stride) add(partial, terms(i));
    sums[stretch.plane * tiles.chunks() + stretch.chunk] = partial;
  });
  for (std::size_t plane = 0; plane < problem.norm.planes(); ++plane) {
    Sums total{};
    for (std::size_t chunk = 0; chunk < tiles.chunks(); ++chunk) add(total, sums[plane * tiles.chunks() + chunk]);
    for (double& sum : total) sum /= static_cast<double>(problem.norm.plane_size());
    sums[plane] = total;
  }
  sums.resize(problem.norm.planes());
  return sums;
}

}  // namespace

Reference::Reference(const Problem& problem, const InstanceNormContract& contract, int threads)
    : problem_(&problem), contract_(contract), moments_(problem.norm.planes()) {
  find_moments(threads);
  if (problem.has_backward()) find_gradient_moments(threads);
}

void Reference::find_moments(int threads) {
  const Values x(problem_->input);
  auto means = plane_means<2>(*problem_, threads, [&](std::size_t /*plane*/) {
    return [x](std::size_t i) { return std::array{x[i], std::abs(x[i])}; };
  });
  for (std::size_t plane = 0; plane < means.size(); ++plane) {
    // A float, so that the inputs near it are subtracted exactly.
    moments_[plane] = {.pivot = static_cast<float>(means[plane][0]), .mean_magnitude = means[plane][1]};
  }
  const auto offsets = plane_means<1>(*problem_, threads, [&](std::size_t plane) {
    return [x, pivot = moments_[plane].pivot](std::size_t i) { return std::array{x[i] - pivot}; };
  });
  means = plane_means<2>(*problem_, threads, [&](std::size_t plane) {
    return [x, pivot = moments_[plane].pivot, offset = offsets[plane][0]](std::size_t i) {
      const double deviation = x[i] - pivot - offset;
      return std::array{deviation * deviation, std::abs(deviation)};
    };
  });
  for (std::size_t plane = 0; plane < means.size(); ++plane) {
    moments_[plane].offset = offsets[plane][0];
    moments_[plane].variance = means[plane][0];
    moments_[plane].mean_deviation = means[plane][1];
  }
}

void Reference::find_gradient_moments(int threads) {
  const Values x(problem_->input);
  const Values dy(problem_->grad_output);
  const Type type = problem_->input.type();
  const auto means = plane_means<6>(*problem_, threads, [&](std::size_t plane) {
    return [x, dy, type, model = forward(plane, allowance(Role::output))](std::size_t i) {
      const double z = model.standardiser().z(x[i]);
      const auto [g, e] = model.gradient(x[i], dy[i], type);
      return std::array{g, g * z, std::abs(g), std::abs(g * z), e, std::abs(e * z)};
    };
  });
  gradient_moments_.reserve(means.size());
  for (const auto& [g, gz, magnitude_g, magnitude_gz, e, magnitude_ez] : means) {
    gradient_moments_.push_back({g, gz, magnitude_g, magnitude_gz, e, magnitude_ez});
  }
}

std::uint64_t Reference::terms(Role role) const {
  return problem_->norm.plane_size() * (is_per_channel(role) ? problem_->norm.images : 1);
}

ForwardPlane Reference::forward(std::size_t plane, const Allowance& allowance) const {
  const std::size_t channel = plane % problem_->norm.channels;
  return {problem_->norm, moments_[plane], Values(problem_->scale)[channel], Values(problem_->bias)[channel],
          allowance};
}

BackwardPlane Reference::backward(std::size_t plane, const Allowance& allowance) const {
  return {forward(plane, allowance), gradient_moments_[plane], allowance, problem_->input.type()};
}

Expected Reference::weight_gradient(Role role, std::size_t channel, Type type, const Allowance& allowance) const {
  const InstanceNorm& norm = problem_->norm;
  const auto size = static_cast<double>(norm.plane_size());
  Expected total{0, 0};
  for (std::size_t image = 0; image < norm.images; ++image) {
    const BackwardPlane plane = backward(image * norm.channels + channel, allowance);
    const Expected mean = role == Role::grad_scale ? plane.mean_gz() : plane.mean_g();
    total.value += size * mean.value;
    total.error += size * mean.error;
    // A framework that treats the images as further channels stores each one's share before it adds them.
    if (norm.images > 1) total.error += rounding_error(type, size * (std::abs(mean.value) + mean.error));
  }
  return total;
}

Expected Reference::expected(Role role, std::size_t index, Type type, const Allowance& allowance) const {
  if (is_per_channel(role)) return weight_gradient(role, index, type, allowance);
  const std::size_t plane = problem_->plane_at(index);
  const double x = Values(problem_->input)[index];
  if (role == Role::output) return forward(plane, allowance).output(x);
  return backward(plane, allowance).grad_input(x, Values(problem_->grad_output)[index]);
}

double Reference::share(Role role, std::size_t index, const Tensor& got, const Expected& expected,
                        const Allowance& allowance) const {
  const Cell cell = Values(got).cell(index);
  if (role != Role::output || problem_->norm.negative_slope == 1) return expected.share(cell);
  return forward(problem_->plane_at(index), allowance)
      .share(expected, Values(problem_->input)[index], cell, got.type());
}

}  // namespace halfcheck::verify::instance_norm
