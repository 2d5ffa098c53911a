#include "verify/operations/roi_pool/judge/diagnosis.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <vector>

#include <fmt/format.h>

namespace halfcheck::verify::roi_pool {
namespace {

struct Departure {
  std::string_view name;
  void (*apply)(Model&);
};

template <RoiGeometry Geometry, bool ViaFloat = false>
void use_geometry(Model& model) {
  model.contract.geometry = Geometry;
  model.contract.edges.reset();
  model.contract.scale_via_float = ViaFloat;
}

template <RoiGeometry Geometry>
void use_corners(Model& model) {
  model.contract.edges = edges_of(model.contract);
  model.contract.geometry = Geometry;
}

template <RoiGeometry Geometry>
void use_edges(Model& model) {
  model.contract.edges = Geometry;
}

template <bool Faults::*... Chosen>
void with_faults(Model& model) {
  ((model.faults.*Chosen = true), ...);
}

// The likelier comes first, since the first that fits is named.
constexpr auto departures = std::to_array<Departure>({
    {"half geometry", use_geometry<RoiGeometry::half>},
    {"float32 geometry", use_geometry<RoiGeometry::float32>},
    {"exact geometry", use_geometry<RoiGeometry::exact>},
    {"half geometry with the scale narrowed by way of float", use_geometry<RoiGeometry::half, true>},
    {"float32 corners", use_corners<RoiGeometry::float32>},
    {"half corners", use_corners<RoiGeometry::half>},
    {"exact corners", use_corners<RoiGeometry::exact>},
    {"float32 edges", use_edges<RoiGeometry::float32>},
    {"half edges", use_edges<RoiGeometry::half>},
    {"exact edges", use_edges<RoiGeometry::exact>},
    {"float64 geometry", use_geometry<RoiGeometry::float64>},
    {"float64 corners", use_corners<RoiGeometry::float64>},
    {"float64 edges", use_edges<RoiGeometry::float64>},
    {"a maximum that starts from lowest()", [](Model& model) { model.contract.no_winner = RoiNoWinner::lowest; }},
    {"a maximum that starts from -inf", [](Model& model) { model.contract.no_winner = RoiNoWinner::minus_infinity; }},
    {"a maximum that starts from 0", with_faults<&Faults::starts_from_zero>},
    {"the NaN rule 'propagate'", [](Model& model) { model.contract.nan = RoiNan::propagate; }},
    {"the NaN rule 'ignore'", [](Model& model) { model.contract.nan = RoiNan::ignore; }},
    {"the last maximum winning instead of the first", with_faults<&Faults::last_wins>},
    {"an argmax for a window with no winner", with_faults<&Faults::start_can_win>},
    {"the last maximum winning instead of the first, as with >=",
     with_faults<&Faults::last_wins, &Faults::start_can_win>},
    {"+0 winning over -0", with_faults<&Faults::orders_zeros>},
    {"either zero winning a tie", [](Model& model) { model.contract.any_tied_zero = true; }},
    {"subnormals flushed to zero", with_faults<&Faults::compares_flushed, &Faults::returns_flushed>},
    {"subnormals compared as zero", with_faults<&Faults::compares_flushed>},
    {"subnormal results flushed to zero", with_faults<&Faults::returns_flushed>},
    {"an index held in half", with_faults<&Faults::index_in_half>},
    {"the last element of each plane dropped", with_faults<&Faults::drops_last_cell>},
    {"the last row of each window dropped", with_faults<&Faults::drops_last_row>},
    {"the last column of each window dropped", with_faults<&Faults::drops_last_column>},
    {"corners truncated instead of rounded", with_faults<&Faults::truncates_corners>},
    {"corners whose ties are rounded to even", with_faults<&Faults::corners_to_even>},
    {"ROIs that leave out their last row and column", with_faults<&Faults::excludes_end>},
    {"bins that end at the floor instead of the ceiling", with_faults<&Faults::floors_edges>},
    {"every ROI read from image 0", with_faults<&Faults::first_image_only>},
});

/// A full trial costs as much as the verdict did, so only a model that explains the probes gets one. Trials and
/// the cells that probes read are both rationed, so the time stays linear in the size of the tensors.
class Search {
 public:
  Search(const ForwardJudge& judge, const Outputs& outputs, int trials)
      : judge_(&judge),
        outputs_(&outputs),
        cells_left_(16 * static_cast<std::int64_t>(judge.problem().inputs()) + (1 << 26)),
        trials_left_(trials) {
    const std::vector<Mark> marks = judge.marks(outputs).elements;
    for (const Mark wanted : {Mark::wrong, Mark::right}) {
      for (std::size_t part = 0; part < parts; ++part) {
        const auto end = marks.begin() + static_cast<std::ptrdiff_t>((part + 1) * marks.size() / parts);
        const auto found =
            std::find(marks.begin() + static_cast<std::ptrdiff_t>(part * marks.size() / parts), end, wanted);
        if (found != end) probes_.push_back(found - marks.begin());
      }
    }
    unjudged_ = std::ranges::count(marks, Mark::unjudged);
  }

  std::size_t first_wrong() const { return probes_.front(); }

  bool fits(const Model& model) {
    const Problem& problem = judge_->problem();
    const auto explains = [&](std::size_t element) {
      const Bin bin = problem.bin_of(element);
      const Window window = window_of(problem, model, bin);
      cells_left_ -= std::int64_t{window.rows.size()} * window.columns.size();
      return judge_->mark(*outputs_, element, window, expect(problem, model, window, bin.channel)) == Mark::right;
    };
    if (trials_left_ == 0 || cells_left_ < 0 || !std::ranges::all_of(probes_, explains)) return false;
    --trials_left_;
    const std::vector<Mark> marks = judge_->under(model).marks(*outputs_).elements;
    const auto wrong = std::ranges::find(marks, Mark::wrong);
    if (wrong == marks.end()) return std::ranges::count(marks, Mark::unjudged) <= unjudged_;
    probes_.push_back(wrong - marks.begin());
    return false;
  }

 private:
  static constexpr std::size_t parts = 32;
  const ForwardJudge* judge_;
  const Outputs* outputs_;
  std::int64_t cells_left_;
  int trials_left_;
  std::vector<std::size_t> probes_;
  std::ptrdiff_t unjudged_ = 0;
};

/// Where the two models disagree on the window of `element`, the line that made the difference.
std::string misread_line(const ForwardJudge& judge, const Model& model, std::size_t element) {
  const Problem& problem = judge.problem();
  const int width = problem.shape.width;
  const Bin bin = problem.bin_of(element);
  const Window right = judge.expected().windows.at(bin);
  const Window used = window_of(problem, model, bin);
  const auto outside = [&](std::string_view verb, const Window& window, std::int64_t cell) -> std::string {
    if (cell < 0 || cell >= static_cast<std::int64_t>(problem.cells()) || window.holds(cell, width)) return "";
    const bool is_row = window.columns.holds(cell % width);
    return fmt::format("; ROI {}, bin {} {} {} {}", bin.roi, is_row ? bin.row : bin.column, verb,
                       is_row ? "row" : "column", is_row ? cell / width : cell % width);
  };
  Model true_index = model;
  true_index.faults.index_in_half = false;
  const std::string read = outside("read", right, expect(problem, true_index, used, bin.channel).argmax);
  return read.empty() ? outside("missed", used, judge.expected().at(element).argmax) : read;
}

}  // namespace

std::vector<Explanation> explanations(const ForwardJudge& judge, const Outputs& outputs, std::size_t most) {
  Search search(judge, outputs, static_cast<int>(most) + 5);
  std::vector<Explanation> found;
  const auto consider = [&](const Model& model, std::string_view names) {
    if (found.size() == most || !search.fits(model)) return;
    const std::string& name = judge.problem().name;
    found.push_back({model, fmt::format("matches {} on every element{}{}{}", names, name.empty() ? "" : " of case ",
                                        name, misread_line(judge, model, search.first_wrong()))});
  };
  for (const Departure& departure : departures) {
    Model model = judge.model();
    departure.apply(model);
    consider(model, departure.name);
  }
  if (!found.empty()) return found;
  for (std::size_t first = 0; first < departures.size(); ++first) {
    for (std::size_t second = first + 1; second < departures.size(); ++second) {
      Model model = judge.model();
      departures.at(first).apply(model);
      departures.at(second).apply(model);
      consider(model, fmt::format("{} and {}", departures.at(first).name, departures.at(second).name));
    }
  }
  return found;
}

std::string diagnose(const ForwardJudge& judge, const Outputs& outputs) {
  const std::vector<Explanation> found = explanations(judge, outputs, 1);
  return found.empty() ? "" : found.front().text;
}

}  // namespace halfcheck::verify::roi_pool
