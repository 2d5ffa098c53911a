#include "verify/operations/roi_pool/judge/gradient_faults.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "verify/numbers/seeded.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

/// What "half" means in a fault's name.
Format half_of(Format format) { return format == bfloat16 ? bfloat16 : binary16; }

class Predictions {
 public:
  Predictions(Format format, const WrongCell& cell) : format_(format), got_(value_of(format, cell.got)) {
    for (const std::uint64_t term : cell.terms) terms_.push_back(value_of(format, term));
  }

  /// Atomics add in an order of their own, so it tries many.
  bool is_sum_in_half() const {
    const auto in_half = [half = half_of(format_)](double value) { return value_of(half, nearest_bits(half, value)); };
    std::vector<double> order = terms_;
    Draws draws(0);
    for (std::size_t work = 0; work < std::size_t{1} << 14 && !order.empty(); work += order.size()) {
      double sum = 0;
      for (const double term : order) sum = in_half(sum + in_half(term));
      if (gives(sum)) return true;
      for (std::size_t i = order.size(); i > 1; --i) std::swap(order[i - 1], order[draws.below(i)]);
    }
    return false;
  }

  bool is_one_term() const {
    return std::ranges::any_of(terms_, [&](double term) { return gives(term); });
  }

  /// All but one, the first or the last few, every second, or of a few terms any.
  bool is_sum_of_some() const {
    const std::size_t count = terms_.size();
    const auto sums = [&](auto keeps) {
      double sum = 0;
      for (std::size_t i = 0; i < count; ++i) sum += keeps(i) ? terms_[i] : 0;
      return gives(sum);
    };
    for (std::size_t subset = 0; count <= 6 && subset < std::size_t{1} << count; ++subset) {
      if (sums([&](std::size_t i) { return (subset >> i) % 2 != 0; })) return true;
    }
    const double whole = std::accumulate(terms_.begin(), terms_.end(), 0.0);
    double head = 0;
    for (const double term : terms_) {
      if (gives(head) || gives(whole - head) || gives(whole - term)) return true;
      head += term;
    }
    return sums([](std::size_t i) { return i % 2 == 0; }) || sums([](std::size_t i) { return i % 2 == 1; });
  }

 private:
  bool gives(double sum) const {
    return std::isnan(sum) ? std::isnan(got_) : value_of(format_, nearest_bits(format_, sum)) == got_;
  }

  Format format_;
  double got_;
  std::vector<double> terms_;
};

}  // namespace

GradientFaults GradientFaults::of(Format format, const std::vector<WrongCell>& cells) {
  GradientFaults faults;
  std::size_t not_in_half = 0;
  for (const WrongCell& cell : cells) {
    const Predictions predictions(format, cell);
    not_in_half += predictions.is_sum_in_half() ? 0 : 1;
    faults.stored = faults.stored && predictions.is_one_term();
    faults.dropped = faults.dropped && !cell.terms.empty() && predictions.is_sum_of_some();
    faults.not_cleared = faults.not_cleared && cell.terms.empty();
  }
  faults.in_half = 4 * not_in_half <= cells.size();  // the orders that it tries are not all
  return faults;
}

void GradientFaults::narrow_to(const GradientFaults& other) {
  *this = {in_half && other.in_half, stored && other.stored, dropped && other.dropped,
           not_cleared && other.not_cleared};
}

std::string GradientFaults::text(Format format) const {
  if (in_half) return std::string("consistent with gradients summed in ") + (format == bfloat16 ? "bfloat16" : "half");
  if (stored) return "consistent with gradients stored instead of added";
  if (dropped) return "consistent with gradients dropped";
  return not_cleared ? "cells that won no window are not zero" : "";
}

}  // namespace halfcheck::verify::roi_pool
