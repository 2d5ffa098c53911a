// Known faults of the forward pass. Each is tried by judging the results against the numbers that it would have used.
#include <array>
#include <bit>

#include "verify/operations/instance_norm/evidence.hpp"

namespace halfcheck::verify::instance_norm {
namespace {

class ForwardSuspects {
 public:
  explicit ForwardSuspects(const Evidence& evidence)
      : seen_(&evidence),
        moments_(evidence.reference->moments(evidence.plane)),
        channel_(evidence.plane % evidence.problem->norm.channels),
        count_(static_cast<double>(evidence.size)),
        truth_{.mean = moments_.pivot + moments_.offset,
               .variance = moments_.variance,
               .epsilon = evidence.problem->norm.epsilon,
               .scale = Values(evidence.problem->scale)[channel_],
               .bias = Values(evidence.problem->bias)[channel_],
               .depth = evidence.reference->allowance(Role::output).depth,
               .length = evidence.size,
               .slope = evidence.problem->norm.negative_slope} {}

  bool is_finite() const { return std::isfinite(truth_.variance + truth_.scale + truth_.bias); }

  /// Those of the faults with a prediction for every plane that fit this one; or with `fitting` false, that do not.
  Suspects predicted(bool fitting) const {
    Suspects found;
    const auto test = [&](Fault fault, bool does_fit) { note(found, fault, does_fit == fitting); };
    const double variance = truth_.variance;
    const double epsilon = truth_.epsilon;
    const double mean = truth_.mean;
    const double rounded_mean = in_half(mean);
    test(Fault::epsilon_in_half, fits_with(mean, variance, in_half(epsilon)));
    test(Fault::epsilon_outside_root, fits_with(mean, variance, epsilon * (epsilon + 2 * std::sqrt(variance))));
    test(Fault::epsilon_left_out, fits_with(mean, variance, 0));
    test(Fault::variance_in_half, fits_with(mean, in_half(variance), epsilon) ||
                                      fits_with(mean, in_half(variance + epsilon), 0) ||
                                      fits_with(rounded_mean, in_half(variance_about(rounded_mean)), epsilon));
    test(Fault::sum_in_half, fits_sums_in_half());
    test(Fault::squares_in_half, fits_squares_in_half());
    test(Fault::sample_variance, fits_with(mean, variance * count_ / std::max(count_ - 1, 1.0), epsilon));
    test(Fault::padding_in_variance, fits_padding());
    test(Fault::mean_in_half,
         fits_with(rounded_mean, variance, epsilon) || fits_with(rounded_mean, variance_about(rounded_mean), epsilon));
    return found;
  }

  Suspects find() const {
    Suspects found;
    note(found, Fault::lost_nan, !is_finite());
    if (!is_finite() || fits(truth_)) return found;
    found = predicted(true);
    note(found, Fault::flushed_inputs, fits_flushed_inputs());
    const bool has_other_statistics = note_other_statistics(found);
    const double mean = truth_.mean;
    note(found, Fault::float_overflow,
         count_ * variance_about(0) > FLT_MAX && (fits_with(mean, HUGE_VAL, 0) || fits_with(NAN, 0, 0)));
    note(found, Fault::dropped_tail, fits_dropped_tail());
    note(found, Fault::one_pass_variance, fits_one_pass());
    note(found, Fault::scale_by_plane, !has_other_statistics && fits_another_scale());
    note(found, Fault::other_slope, fits_another_slope());
    note(found, Fault::half_arithmetic, fits_half_arithmetic());
    return found;
  }

 private:
  /// What a faulty kernel would have used.
  struct Guess {
    double mean;
    double variance;
    double epsilon;
    double scale;
    double bias;
    std::uint64_t depth;
    std::size_t length;  ///< Positions from here on are not compared.
    float slope;
    double slack = 0;        ///< A further relative error.
    double least_input = 0;  ///< Smaller ones are read as zero.

    double read(double x) const { return std::abs(x) < least_input ? 0 : x; }
  };

  double variance_about(double centre) const {
    return truth_.variance + (truth_.mean - centre) * (truth_.mean - centre);
  }
  double in_half(double value) const { return nearest(half_of(*seen_->problem), value); }
  double slack_of_a_fit() const { return 8 * rounding_error(seen_->type, 1); }

  bool fits(const Guess& guess) const {
    if (!std::isfinite(guess.mean) || !(guess.variance + guess.epsilon > 0)) {
      return seen_->everywhere([&](std::size_t i) { return !std::isfinite(seen_->result(i)); });
    }
    const bool overflowed = std::isinf(guess.variance);
    Moments moments = moments_;
    moments.offset = guess.mean - moments.pivot;
    moments.variance = overflowed ? 1 : guess.variance;
    InstanceNorm norm = seen_->problem->norm;
    norm.epsilon = overflowed ? 1 : guess.epsilon;
    norm.negative_slope = guess.slope;
    const ForwardPlane model(norm, moments, overflowed ? 0 : guess.scale, guess.bias, {Accuracy::float32, guess.depth});
    return seen_->everywhere([&](std::size_t i) {
      const double x = guess.read(seen_->x(i));
      Expected expected = model.output(x);
      if (guess.slack != 0) {
        expected.error +=
            guess.slack * (std::abs(guess.scale) * (1 + std::abs(model.standardiser().z(x))) + std::abs(guess.bias));
      }
      return i >= guess.length || (!expected.admits_anything() &&
                                   model.share(expected, x, seen_->got.cell(seen_->offset(i)), seen_->type) <= 1);
    });
  }

  bool fits_with(double mean, double variance, double epsilon) const {
    Guess guess = truth_;
    guess.mean = mean;
    guess.variance = variance;
    guess.epsilon = epsilon;
    return fits(guess);
  }

  bool fits_flushed_inputs() const {
    Guess guess = truth_;
    guess.least_input = least_normal(seen_->problem->input.type());
    double lost = 0;
    double lost_squares = 0;
    for (std::size_t i = 0; i < seen_->size; ++i) {
      const double flushed = seen_->x(i) - guess.read(seen_->x(i));
      lost += flushed / count_;
      lost_squares += flushed * flushed / count_;
    }
    guess.mean -= lost;
    guess.variance = std::max(truth_.variance - lost_squares + lost * (truth_.mean + guess.mean), 0.0);
    return fits(guess);
  }

  /// The slope is read from the lowest value before the activation.
  bool fits_another_slope() const {
    const ForwardPlane model = seen_->reference->forward(seen_->plane, {Accuracy::float32, truth_.depth});
    const auto before = [&](std::size_t i) { return model.before_activation(seen_->x(i)).value; };
    const std::size_t lowest = std::ranges::min(seen_->positions, {}, before);
    const double slope = seen_->result(lowest) / before(lowest);
    const bool positives_are_right = !seen_->everywhere([&](std::size_t i) {
      return before(i) <= 0;
    }) && seen_->everywhere([&](std::size_t i) { return before(i) <= 0 || !seen_->is_wrong(i); });
    if (!positives_are_right || !(std::abs(slope) < FLT_MAX && std::abs(slope - truth_.slope) > 1.0 / 256))
      return false;
    Guess guess = truth_;
    guess.slope = static_cast<float>(slope);
    guess.slack = slack_of_a_fit();
    return fits(guess);
  }

  /// Either total may have been rounded once, or after every term.
  bool fits_sums_in_half() const {
    const auto running = [&](auto term) {
      double sum = 0;
      for (std::size_t i = 0; i < std::min(seen_->size, longest_replay); ++i) sum = in_half(sum + term(seen_->x(i)));
      return sum / count_;
    };
    const double running_mean = running([](double x) { return x; });
    for (const double mean : {truth_.mean, in_half(truth_.mean * count_) / count_, running_mean}) {
      const double variance = variance_about(mean);
      if (fits_with(mean, variance, truth_.epsilon) ||
          fits_with(mean, in_half(variance * count_) / count_, truth_.epsilon) ||
          fits_with(mean, running([&](double x) { return (x - mean) * (x - mean); }), truth_.epsilon)) {
        return true;
      }
    }
    return false;
  }

  /// They are then added in float. The deviation may have been rounded first, or the mean taken off afterwards.
  bool fits_squares_in_half() const {
    std::array<double, 4> sums{};
    for (std::size_t i = 0; i < std::min(seen_->size, longest_replay); ++i) {
      const double x = seen_->x(i);
      const std::array roots{x - truth_.mean, in_half(x - truth_.mean), in_half(x - in_half(truth_.mean)), x};
      for (std::size_t k = 0; k < sums.size(); ++k) sums.at(k) += in_half(roots.at(k) * roots.at(k));
    }
    sums.back() -= truth_.mean * truth_.mean * count_;
    return std::ranges::any_of(sums, [&](double sum) { return fits_with(truth_.mean, sum / count_, truth_.epsilon); });
  }

  /// The zeros that fill the last block are a mean away from the mean, or are counted in n.
  bool fits_padding() const {
    for (std::size_t block = 2; block <= std::max<std::size_t>(std::bit_ceil(seen_->size), 4096); block *= 2) {
      const auto padding = static_cast<double>((block - seen_->size % block) % block);
      const double squares = truth_.variance * count_ + padding * truth_.mean * truth_.mean;
      if (fits_with(truth_.mean, squares / count_, truth_.epsilon) ||
          fits_with(truth_.mean, truth_.variance * count_ / (count_ + padding), truth_.epsilon)) {
        return true;
      }
    }
    return false;
  }

  /// Those of the same channel in the first, last or a neighbouring image; or in all, as a batch norm takes them.
  bool note_other_statistics(Suspects& found) const {
    const InstanceNorm& norm = seen_->problem->norm;
    const std::size_t own = seen_->plane / norm.channels;
    bool fits_another = false;
    double mean = 0;
    double mean_square = 0;
    for (std::size_t image = 0; image < norm.images; ++image) {
      const Moments& other = seen_->reference->moments(image * norm.channels + channel_);
      const double other_mean = other.pivot + other.offset;
      mean += other_mean / static_cast<double>(norm.images);
      mean_square += (other.variance + other_mean * other_mean) / static_cast<double>(norm.images);
      if (image == 0 || image + 1 == norm.images || image + 1 == own || image == own + 1)
        fits_another =
            fits_another || (std::isfinite(other.variance) && fits_with(other_mean, other.variance, truth_.epsilon));
    }
    const bool fits_all = std::isfinite(mean) && fits_with(mean, mean_square - mean * mean, truth_.epsilon);
    note(found, Fault::other_image, fits_another);
    note(found, Fault::whole_batch, fits_all);
    return fits_another || fits_all;
  }

  /// The last element, or what a loop over whole vectors leaves, is missing from the sums or from the output.
  bool fits_dropped_tail() const {
    const std::size_t size = seen_->size;
    Guess in_any_order = truth_;
    in_any_order.depth = size;
    if (fits(in_any_order)) return false;  // a few elements of a long plane move it no more than a long sum does
    for (std::size_t vector = 1; vector <= 1024; vector *= 2) {
      const std::size_t dropped = vector == 1 ? 1 : size % vector;
      if (dropped == 0 || dropped >= size) continue;
      Guess guess = truth_;
      guess.length = size - dropped;
      if (seen_->first_wrong == guess.length && seen_->is_wrong(size - 1)) return true;
      double tail = 0;
      for (std::size_t i = guess.length; i < size; ++i) tail += seen_->x(i);
      for (const double divisor : {count_, static_cast<double>(guess.length)}) {
        guess.mean = (truth_.mean * count_ - tail) / divisor;
        double squares = variance_about(guess.mean) * count_;
        for (std::size_t i = guess.length; i < size; ++i) squares -= std::pow(seen_->x(i) - guess.mean, 2);
        guess.variance = std::max(squares, 0.0) / divisor;
        if (fits(guess)) return true;
      }
    }
    return false;
  }

  /// The scale and bias with which the true statistics come nearest to the results, by least squares.
  Guess fitted() const {
    const double slope = seen_->problem->norm.negative_slope;
    const double inverse = 1 / std::sqrt(truth_.variance + truth_.epsilon);
    std::array<double, 5> sums{};
    auto& [n, sum_z, sum_y, sum_zz, sum_zy] = sums;
    for (const std::size_t i : seen_->positions) {
      const double result = seen_->result(i);
      if (!std::isfinite(result) || (slope <= 0 && result <= 0)) continue;
      const double y = result < 0 ? result / slope : result;
      const double z = (seen_->x(i) - truth_.mean) * inverse;
      sums = {n + 1, sum_z + z, sum_y + y, sum_zz + z * z, sum_zy + z * y};
    }
    Guess guess = truth_;
    guess.scale = (n * sum_zy - sum_z * sum_y) / (n * sum_zz - sum_z * sum_z);
    guess.bias = (sum_y - guess.scale * sum_z) / n;
    guess.slack = slack_of_a_fit();
    return guess;
  }

  /// E[x^2] - E[x]^2 depends on the order of its sums. So this asks whether some variance explains the results that
  /// cancellation could give, and that a stable method could not.
  bool fits_one_pass() const {
    if (truth_.mean * truth_.mean < 4 * truth_.variance) return false;
    Guess guess = truth_;
    guess.depth = std::max(guess.depth, static_cast<std::uint64_t>(std::sqrt(count_)));
    const double reach = 3 * Allowance{Accuracy::float32, guess.depth + seen_->size / 8}.of_mean() * variance_about(0);
    if (fits_with(NAN, 0, 0)) return reach >= truth_.variance + truth_.epsilon;
    if (fits(guess)) return false;
    const double divisor = (truth_.variance + truth_.epsilon) * std::pow(truth_.scale / fitted().scale, 2);
    guess.variance = 0;
    guess.epsilon = divisor;
    guess.slack = slack_of_a_fit();
    return std::abs(divisor - truth_.variance - truth_.epsilon) <= reach && fits(guess);
  }

  bool fits_another_scale() const {
    const InstanceNorm& norm = seen_->problem->norm;
    const std::size_t image = seen_->plane / norm.channels;
    const Guess guess = fitted();
    const auto is_near = [&](double scale) { return std::abs(guess.scale - scale) <= std::abs(scale) / 64; };
    const bool is_affine = std::isfinite(guess.scale) && !is_near(truth_.scale) && fits(guess);
    for (const std::size_t other : {image, seen_->plane / norm.images}) {
      if (is_affine && other < norm.channels && is_near(Values(seen_->problem->scale)[other])) return true;
    }
    // Beyond the first image, a plane's number reads past the weights, and may find anything.
    const bool first_image_is_right = seen_->everywhere(
        [&](std::size_t i) { return seen_->marks[seen_->problem->offset(channel_, i)] != Mark::wrong; });
    const bool overflowed = seen_->everywhere([&](std::size_t i) { return std::isinf(seen_->result(i)); });
    return image != 0 && first_image_is_right && (is_affine || overflowed);
  }

  /// Wrong statistics or weights leave the results on a line, and roundings along the way scatter them about it.
  bool is_noisy() const {
    if (seen_->size < 32) return true;  // too few to tell
    const Guess line = fitted();
    const double inverse = 1 / std::sqrt(truth_.variance + truth_.epsilon);
    const auto off = std::ranges::count_if(seen_->positions, [&](std::size_t i) {
      const double y = line.scale * (seen_->x(i) - truth_.mean) * inverse + line.bias;
      const double reach = rounding_error(seen_->type, std::abs(line.scale) + std::abs(line.bias)) / std::sqrt(count_);
      return Expected{y < 0 ? y * truth_.slope : y, reach}.share(seen_->got.cell(seen_->offset(i))) > 1;
    });
    return 16 * off > std::ssize(seen_->positions);
  }

  bool fits_half_arithmetic() const {
    Guess guess = truth_;
    guess.mean = in_half(truth_.mean);
    guess.variance = in_half(variance_about(guess.mean));
    guess.epsilon = in_half(truth_.epsilon);
    guess.slack = slack_of_a_fit();
    return seen_->type.bits == 16 && seen_->share_wrong() > 0.1 && fits(guess) && is_noisy();
  }

  const Evidence* seen_;
  Moments moments_;
  std::size_t channel_;
  double count_;
  Guess truth_;
};

}  // namespace

Suspects forward_suspects(const Evidence& evidence) { return ForwardSuspects(evidence).find(); }

Suspects forward_alibis(const Evidence& evidence) {
  const ForwardSuspects suspects(evidence);
  return suspects.is_finite() ? suspects.predicted(false) : Suspects{};
}

}  // namespace halfcheck::verify::instance_norm
