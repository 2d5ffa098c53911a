#include "verify/operations/roi_pool/reference/reference.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>
#include <utility>

#include "verify/operations/roi_pool/reference/dyadic.hpp"
#include "verify/system/parallel.hpp"

namespace halfcheck::verify::roi_pool {
namespace {

/// A cell's rank above its index, so that the greatest key of a window is its winner, ties included.
template <class F>
class Keys {
 public:
  using Word = typename F::Word;
  using Key = std::conditional_t<F::bits == 64, Wide, std::uint64_t>;

  Keys(const Problem& problem, const Model& model)
      : problem_(&problem),
        faults_(model.faults),
        start_(start_of(model)),
        least_winner_(rank(start_) + (faults_.start_can_win ? 0 : 1)),
        nan_rank_(model.contract.nan == RoiNan::propagate ? F::type.mask() : 0),
        flip_(faults_.last_wins ? 0 : ~0U) {}

  Key of(std::size_t plane, std::uint32_t cell) const {
    const Word bits = read(plane + cell);
    if (faults_.drops_last_cell && cell + 1 == problem_->cells()) return 0;
    return Key{F::format.is_nan(bits) ? nan_rank_ : rank(bits)} << 32 | (cell ^ flip_);
  }

  Pooled winner(std::size_t plane, Key key) const {
    if (key >> 32 < least_winner_) return {start_, -1};
    const std::uint32_t cell = static_cast<std::uint32_t>(key) ^ flip_;
    const std::uint64_t bits = faults_.returns_flushed ? flushed(read(plane + cell)) : read(plane + cell);
    if (!faults_.index_in_half) return {bits, cell};
    const Dyadic held = Dyadic{cell}.rounded(binary16);
    return {bits, held.finite ? static_cast<std::int64_t>(held.floor()) : INT32_MAX};
  }

 private:
  static std::uint64_t start_of(const Model& model) {
    if (model.faults.starts_from_zero) return 0;
    return F::format.sign_mask() | (F::format.infinity() - (model.contract.no_winner == RoiNoWinner::lowest ? 1 : 0));
  }

  static std::uint64_t flushed(std::uint64_t bits) {
    return (bits & F::format.infinity()) == 0 ? bits & F::format.sign_mask() : bits;
  }

  std::uint64_t rank(std::uint64_t bits) const {
    const bool lowered = faults_.orders_zeros && F::format.is_negative(bits);
    return rank_of(F::format, faults_.compares_flushed ? flushed(bits) : bits) - (lowered ? 1 : 0);
  }

  Word read(std::size_t index) const {
    Word word = 0;
    std::memcpy(&word, problem_->input.data() + index * sizeof word, sizeof word);
    return word;
  }

  const Problem* problem_;
  Faults faults_;
  std::uint64_t start_;
  std::uint64_t least_winner_;
  std::uint64_t nan_rank_;
  std::uint32_t flip_;
};

/// The bands of one image. A band is a ROI's row of bins, or its column of bins if the plane is better transposed.
struct Bands {
  struct Band {
    int roi;
    int index;
  };

  bool transposed = false;
  /// Level k holds the bands that are from 2^k to 2^(k+1) - 1 lines thick.
  std::vector<std::vector<Band>> levels;

  std::span<const Span> bands_of(const Windows& windows, int roi) const {
    return transposed ? windows.columns(roi) : windows.rows(roi);
  }
  std::span<const Span> bins_of(const Windows& windows, int roi) const {
    return transposed ? windows.rows(roi) : windows.columns(roi);
  }
};

Bands bands_of(const Windows& windows, const std::vector<int>& rois) {
  const auto work = [](std::span<const Span> bands, std::span<const Span> bins) {
    double length = 0;
    for (const Span bin : bins) length += bin.size();
    return length * static_cast<double>(bands.size());
  };
  double upright = 0;
  double transposed = 0;
  for (const int roi : rois) {
    upright += work(windows.rows(roi), windows.columns(roi));
    transposed += work(windows.columns(roi), windows.rows(roi));
  }
  Bands bands{.transposed = 4 * transposed < upright};
  for (const int roi : rois) {
    for (int index = 0; const Span span : bands.bands_of(windows, roi)) {
      const auto levels = static_cast<std::size_t>(std::bit_width(static_cast<unsigned>(span.size())));
      if (levels > bands.levels.size()) bands.levels.resize(levels);
      if (levels != 0) bands.levels[levels - 1].push_back({roi, index});
      ++index;
    }
  }
  return bands;
}

/// At level k, line y of the table holds the greatest keys of lines y to y + 2^k - 1. Two such lines cover a band.
template <class F>
class PlanePooler {
 public:
  PlanePooler(const Problem& problem, const Model& model, const Bands& bands, Expected& expected)
      : problem_(&problem),
        keys_(problem, model),
        bands_(&bands),
        expected_(&expected),
        line_(bands.transposed ? problem.shape.height : problem.shape.width),
        table_(problem.cells()) {}

  void pool(int image, int channel) {
    const std::size_t plane = problem_->first_input(image, channel);
    const std::size_t row_step = bands_->transposed ? 1 : line_;
    const std::size_t column_step = bands_->transposed ? line_ : 1;
    std::uint32_t cell = 0;
    for (int row = 0; row < problem_->shape.height; ++row) {
      for (int column = 0; column < problem_->shape.width; ++column) {
        table_[row * row_step + column * column_step] = keys_.of(plane, cell++);
      }
    }
    for (std::size_t level = 0; level < bands_->levels.size(); ++level) {
      const std::size_t ahead = level == 0 ? table_.size() : line_ << (level - 1);
      for (std::size_t i = ahead; i < table_.size(); ++i) table_[i - ahead] = std::max(table_[i - ahead], table_[i]);
      for (const Bands::Band band : bands_->levels[level]) pool_band(band, std::size_t{1} << level, plane, channel);
    }
  }

 private:
  using Key = typename Keys<F>::Key;

  void pool_band(Bands::Band band, std::size_t thickness, std::size_t plane, int channel) {
    const Span lines = bands_->bands_of(expected_->windows, band.roi)[band.index];
    const Key* first = table_.data() + lines.begin * line_;
    const Key* last = table_.data() + (lines.end - thickness) * line_;
    const std::size_t columns = problem_->shape.pooled_width;
    std::size_t element = problem_->first_output(band.roi, channel) + band.index * (bands_->transposed ? 1 : columns);
    for (const Span bin : bands_->bins_of(expected_->windows, band.roi)) {
      Key best = 0;
      for (int i = bin.begin; i < bin.end; ++i) best = std::max(best, std::max(first[i], last[i]));
      if (bin.size() != 0) {
        const Pooled winner = keys_.winner(plane, best);
        store_bits(F::type, expected_->values.data(), element, winner.bits);
        store_bits(I32::type, expected_->argmax.data(), element, winner.argmax);
      }
      element += bands_->transposed ? columns : 1;
    }
  }

  const Problem* problem_;
  Keys<F> keys_;
  const Bands* bands_;
  Expected* expected_;
  std::size_t line_;
  std::vector<Key> table_;
};

template <class Function>
auto with_format(Type type, Function function) {
  if (type == F16::type) return function(F16{});
  if (type == BF16::type) return function(BF16{});
  return type == F32::type ? function(F32{}) : function(F64{});
}

}  // namespace

Expected expect(const Problem& problem, const Model& model, int threads) {
  Expected expected{Windows(problem, model, threads), Tensor(problem.input.type(), problem.outputs()),
                    Tensor(I32::type, problem.outputs())};
  // Every bin starts as an empty one: 0, and argmax -1.
  std::fill_n(expected.argmax.data(), expected.argmax.size_in_bytes(), std::byte{0xff});
  if (problem.inputs() == 0) return expected;

  std::vector<std::vector<int>> rois_of(problem.shape.images);
  for (int roi = 0; roi < problem.shape.rois; ++roi) {
    if (expected.windows.box(roi).image >= 0) rois_of[expected.windows.box(roi).image].push_back(roi);
  }
  std::vector<std::pair<int, Bands>> images;
  for (int image = 0; image < problem.shape.images; ++image) {
    Bands bands = bands_of(expected.windows, rois_of[image]);
    if (!bands.levels.empty()) images.emplace_back(image, std::move(bands));
  }

  // Runs of channels, so that two threads seldom write to one cache line.
  const std::int64_t channels = problem.shape.channels;
  const std::int64_t runs = std::min<std::int64_t>(channels, 4 * threads);
  parallel_for(threads, images.size() * runs, [&](std::uint64_t item) {
    const std::pair<int, Bands>& image = images[item / runs];
    const auto run = static_cast<std::int64_t>(item % runs);
    with_format(problem.input.type(), [&]<class F>(F) {
      PlanePooler<F> pooler(problem, model, image.second, expected);
      for (std::int64_t channel = run * channels / runs; channel < (run + 1) * channels / runs; ++channel) {
        pooler.pool(image.first, static_cast<int>(channel));
      }
    });
  });
  return expected;
}

Pooled expect(const Problem& problem, const Model& model, const Window& window, int channel) {
  if (window.is_empty()) return {};
  return with_format(problem.input.type(), [&]<class F>(F) {
    const Keys<F> keys(problem, model);
    const std::size_t plane = problem.first_input(window.image, channel);
    typename Keys<F>::Key best = 0;
    for (int row = window.rows.begin; row < window.rows.end; ++row) {
      for (int column = window.columns.begin; column < window.columns.end; ++column) {
        best = std::max(best, keys.of(plane, row * problem.shape.width + column));
      }
    }
    return keys.winner(plane, best);
  });
}

}  // namespace halfcheck::verify::roi_pool
