#include "properties/roi_pool_laws.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <halfcheck/generators.hpp>

#include "properties/patterns.hpp"
#include "verify/numbers/value.hpp"
#include "verify/operations/roi_pool/cases/cases.hpp"
#include "verify/operations/roi_pool/launches.hpp"
#include "verify/operations/roi_pool/reference/dyadic.hpp"
#include "verify/tensor/values.hpp"

namespace halfcheck::verify::roi_pool {

void showValue(const Problem& problem, std::ostream& stream) {
  const RoiPoolShape& shape = problem.shape;
  stream << "input " << shape.images << 'x' << shape.channels << 'x' << shape.height << 'x' << shape.width << " in "
         << shape.pooled_height << 'x' << shape.pooled_width << " bins at scale " << problem.scales.front() << ":";
  for (std::size_t i = 0; i < problem.inputs(); ++i) {
    stream << ' ' << properties::Pattern{problem.input.type(), problem.input.bits(i)};
  }
  for (std::size_t i = 0; i < problem.boxes.size(); ++i) {
    stream << (i % 5 == 0 ? "\nbox " : " ") << to_double(problem.boxes.type(), problem.boxes.bits(i));
  }
}

}  // namespace halfcheck::verify::roi_pool

namespace halfcheck::properties {
namespace {

using verify::Outputs;
using verify::Tensor;
using verify::to_double;
using verify::Type;
using verify::roi_pool::Problem;

Problem draw_problem(Type type) {
  const RoiPoolShape shape{pick(1, 2), pick(1, 2), pick(1, 6), pick(1, 16), pick(1, 4), pick(1, 3), pick(1, 7)};
  const double scale = *rc::gen::element(1.0, 0.5, 0.0625, 0.3, 2.0);
  std::vector<gen::Box> boxes(shape.rois);
  for (gen::Box& box : boxes) {
    box = *gen::box(shape.images, shape.height, shape.width);
    for (std::size_t corner = 1; corner < box.size(); ++corner) box.at(corner) /= scale;
  }
  Problem problem = verify::roi_pool::blank_problem("", type, shape, boxes);
  problem.scales = {scale};

  std::vector<std::uint64_t> palette(pick(1, 12));
  for (std::uint64_t& bits : palette) bits = (*any_pattern(type)).bits;
  for (std::size_t i = 0; i < problem.inputs(); ++i) {
    problem.input.set_bits(i, palette[pick(0, static_cast<int>(palette.size()) - 1)]);
  }
  return problem;
}

/// A forward pass and its results.
struct Pass {
  Problem problem;
  Outputs outputs;

  Pass(const RoiPoolSubject& subject, Problem given)
      : problem(std::move(given)), outputs(run_forward(subject.kernel, problem, *subject.context)) {}

  std::uint64_t bits(std::size_t element) const { return outputs[0].bits(element); }
  int argmax(std::size_t element) const {
    return outputs.size() == 1 ? -1 : static_cast<std::int32_t>(outputs[1].bits(element));
  }
  /// Any NaN of a window may win it, and with any bits.
  std::pair<std::uint64_t, int> result(std::size_t element) const {
    const Format format = problem.input.type().format;
    return format.is_nan(bits(element)) ? std::pair(format.canonical_nan(), 0)
                                        : std::pair(bits(element), argmax(element));
  }

  /// The index in the input of the cell that won `element`, or -1.
  std::int64_t winner(std::size_t element) const {
    if (argmax(element) == -1) return -1;
    RC_ASSERT(static_cast<std::size_t>(argmax(element)) < problem.cells());
    const verify::roi_pool::Bin bin = problem.bin_of(element);
    const auto image = static_cast<int>(to_double(problem.boxes.type(), problem.box_bits(bin.roi, 0)));
    return static_cast<std::int64_t>(problem.first_input(image, bin.channel)) + argmax(element);
  }
};

Law law_of(std::string name, const RoiPoolSubject& subject, void (*body)(const RoiPoolSubject&, const Pass&)) {
  return {std::move(name), [subject, body] { body(subject, Pass(subject, *roi_problem(subject.kernel.type))); }};
}

}  // namespace

rc::Gen<Problem> roi_problem(Type type) {
  return rc::gen::exec([type] { return draw_problem(type); });
}

Law output_is_its_winner(const RoiPoolSubject& subject) {
  return law_of("an output is its winner", subject, [](const RoiPoolSubject& tested, const Pass& pass) {
    const Format format = tested.kernel.type.format;
    const bool lowest = tested.kernel.model.contract.no_winner == RoiNoWinner::lowest;
    const std::uint64_t start = lowest ? format.lowest() : format.sign_mask() | format.infinity();
    for (std::size_t element = 0; element < pass.problem.outputs(); ++element) {
      const std::uint64_t bits = pass.bits(element);
      const std::int64_t winner = pass.winner(element);
      const std::uint64_t cell = winner >= 0 ? pass.problem.input.bits(winner) : (bits == 0 ? 0 : start);
      if (!format.is_nan(cell) || !format.is_nan(bits)) RC_ASSERT(bits == cell);
    }
  });
}

Law bins_cover_their_roi(const RoiPoolSubject& subject) {
  return law_of("bins cover their ROI", subject, [](const RoiPoolSubject& tested, const Pass& pass) {
    Problem in_one_bin = pass.problem;
    in_one_bin.shape.pooled_height = in_one_bin.shape.pooled_width = 1;
    const Pass whole(tested, in_one_bin);
    for (std::size_t plane = 0; plane < in_one_bin.outputs(); ++plane) {
      // Ordered by value, and then with the earlier cell as the greater.
      std::pair<double, int> best{-HUGE_VAL, 1};
      for (std::size_t i = plane * pass.problem.bins(); i < (plane + 1) * pass.problem.bins(); ++i) {
        if (pass.argmax(i) >= 0) best = std::max(best, {to_double(tested.kernel.type, pass.bits(i)), -pass.argmax(i)});
      }
      RC_ASSERT(whole.argmax(plane) == -best.second);
    }
  });
}

Law rois_are_independent(const RoiPoolSubject& subject) {
  return law_of("ROIs are independent", subject, [](const RoiPoolSubject& tested, const Pass& pass) {
    const int roi = pick(0, pass.problem.shape.rois - 1);
    Problem single = pass.problem;
    single.shape.rois = 1;
    single.boxes = Tensor(single.boxes.type(), 5);
    for (int field = 0; field < 5; ++field) single.boxes.set_bits(field, pass.problem.box_bits(roi, field));
    const Pass alone(tested, single);
    for (std::size_t i = 0; i < single.outputs(); ++i) {
      RC_ASSERT(alone.result(i) == pass.result(pass.problem.first_output(roi, 0) + i));
    }
  });
}

Law channels_are_independent(const RoiPoolSubject& subject) {
  return law_of("channels are independent", subject, [](const RoiPoolSubject& tested, const Pass& pass) {
    const Problem& whole = pass.problem;
    const int channel = pick(0, whole.shape.channels - 1);
    Problem single = whole;
    single.shape.channels = 1;
    single.input = Tensor(whole.input.type(), single.inputs());
    for (std::size_t i = 0; i < single.inputs(); ++i) {
      single.input.set_bits(
          i, whole.input.bits(whole.first_input(static_cast<int>(i / whole.cells()), channel) + i % whole.cells()));
    }
    const Pass alone(tested, single);
    for (std::size_t i = 0; i < single.outputs(); ++i) {
      RC_ASSERT(alone.result(i) ==
                pass.result(whole.first_output(static_cast<int>(i / whole.bins()), channel) + i % whole.bins()));
    }
  });
}

Law argmax_lies_inside_its_roi(const RoiPoolSubject& subject) {
  return law_of("an argmax lies inside its ROI", subject, [](const RoiPoolSubject& /*tested*/, const Pass& pass) {
    const Problem& problem = pass.problem;
    for (std::size_t element = 0; element < problem.outputs(); ++element) {
      if (pass.argmax(element) == -1) continue;
      const auto corner = [&](int field) {
        return to_double(problem.boxes.type(), problem.box_bits(problem.bin_of(element).roi, field)) *
               problem.scales[0];
      };
      // A product within a hair of a midpoint may have been rounded either way here.
      constexpr double reach = 0.5 + 0x1p-30;
      for (const auto& [index, field] : {std::pair{pass.argmax(element) % problem.shape.width, 1},
                                         {pass.argmax(element) / problem.shape.width, 2}}) {
        RC_ASSERT(index >= corner(field) - reach);
        RC_ASSERT(index <= std::max(corner(field), corner(field + 2)) + reach);
      }
    }
  });
}

Law gradient_is_conserved(const RoiPoolSubject& subject) {
  return law_of("gradient is conserved", subject, [](const RoiPoolSubject& tested, const Pass& pass) {
    const Type type = tested.kernel.type;
    Tensor ones(type, pass.problem.outputs());
    double sent = 0;
    for (std::size_t element = 0; element < ones.size(); ++element) {
      ones.set_bits(element, type.format.one());
      sent += pass.winner(element) >= 0 ? 1 : 0;
    }
    const Tensor result = run_backward(tested.kernel, pass.problem, ones, pass.outputs[1], *tested.context);
    double received = 0;
    for (std::size_t cell = 0; cell < result.size(); ++cell) received += to_double(type, result.bits(cell));
    RC_ASSERT(received == sent);
  });
}

Law raising_a_cell_changes_only_its_bins(const RoiPoolSubject& subject) {
  return law_of("raising a cell changes only its bins", subject, [](const RoiPoolSubject& tested, const Pass& pass) {
    const Format format = tested.kernel.type.format;
    const int cell = pick(0, static_cast<int>(pass.problem.inputs()) - 1);
    if (format.is_nan(pass.problem.input.bits(cell))) RC_DISCARD("a NaN has no order");
    Problem raised = pass.problem;
    raised.input.set_bits(cell, format.infinity());
    const Pass after(tested, raised);
    for (std::size_t element = 0; element < raised.outputs(); ++element) {
      if (after.winner(element) == cell) {
        RC_ASSERT(after.bits(element) == format.infinity());
      } else {
        RC_ASSERT(after.result(element) == pass.result(element));
      }
    }
  });
}

Law backward_is_the_transpose(const RoiPoolSubject& subject) {
  return law_of("backward is the transpose", subject, [](const RoiPoolSubject& tested, const Pass& pass) {
    const Type type = tested.kernel.type;
    const auto weight = [](std::int64_t cell) { return static_cast<double>(cell * cell + 1); };
    // At most 84 gradients meet on a cell, so every sum is exact.
    Tensor gradients(type, pass.problem.outputs());
    double over_bins = 0;
    for (std::size_t element = 0; element < gradients.size(); ++element) {
      const int gradient = pick(1, type == verify::BF16::type ? 3 : 8) * (element % 3 == 2 ? -1 : 1);
      gradients.set_bits(element, verify::nearest_bits(type.format, gradient));
      if (pass.winner(element) >= 0) over_bins += gradient * weight(pass.winner(element));
    }
    const Tensor result = run_backward(tested.kernel, pass.problem, gradients, pass.outputs[1], *tested.context);
    double over_cells = 0;
    for (std::size_t cell = 0; cell < result.size(); ++cell) {
      over_cells += to_double(type, result.bits(cell)) * weight(static_cast<std::int64_t>(cell));
    }
    RC_ASSERT(over_cells == over_bins);
  });
}

std::vector<Law> roi_pool_laws(const RoiPoolSubject& subject) {
  const verify::roi_pool::Kernel& kernel = subject.kernel;
  const RoiPoolContract& contract = kernel.model.contract;
  // They compare bits, and ask which cell won.
  if (!kernel.forward || contract.any_tied_zero || kernel.output_type.value_or(kernel.type) != kernel.type) return {};
  const bool is_exact =
      contract.geometry == RoiGeometry::exact && verify::roi_pool::edges_of(contract) == RoiGeometry::exact;
  std::vector<Law> laws{rois_are_independent(subject), channels_are_independent(subject)};
  if (!kernel.has_argmax) return laws;
  laws.insert(laws.end(), {output_is_its_winner(subject), raising_a_cell_changes_only_its_bins(subject)});
  if (is_exact && !contract.scale_via_float) laws.push_back(argmax_lies_inside_its_roi(subject));
  if (is_exact && contract.nan == RoiNan::ignore) laws.push_back(bins_cover_their_roi(subject));
  if (kernel.backward) laws.insert(laws.end(), {gradient_is_conserved(subject), backward_is_the_transpose(subject)});
  return laws;
}

}  // namespace halfcheck::properties
