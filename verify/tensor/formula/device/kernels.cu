#include "verify/tensor/formula/device/kernels.hpp"

#include "verify/run/device/warp.cuh"

#if HALFCHECK_WITH_CUDA
namespace halfcheck::verify::formula::device {
namespace {

constexpr std::uint32_t warp = 32;
constexpr std::uint32_t piece = 2048;  ///< The terms that one warp adds up.
/// The elements that a thread takes through each instruction together, so that their loads overlap.
constexpr std::uint32_t batch = 4;

__device__ std::uint32_t thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ std::uint32_t thread_count() { return gridDim.x * blockDim.x; }

/// With `threads` or fewer, so a kernel loops over its work.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), std::size_t threads, std::size_t slots, Arguments... arguments) {
  const std::size_t block = warp * std::clamp<std::size_t>(Program::most_slots / 2 / slots, 1, 4);
  const std::size_t bytes = block * slots * batch * sizeof(Ball);
  if (slots > Program::most_slots / 2) {  // past what a kernel gets unasked
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         warp * Program::most_slots * batch * sizeof(Ball));
  }
  const auto blocks = static_cast<unsigned>(std::min<std::size_t>(threads / block + 1, 1 << 14));
  kernel<<<blocks, static_cast<unsigned>(block), bytes, cudaStreamPerThread>>>(arguments...);
}

__device__ std::uint64_t word_at(const void* data, int bits, std::uint32_t index) {
  if (bits == 16) return static_cast<const std::uint16_t*>(data)[index];
  if (bits == 32) return static_cast<const std::uint32_t*>(data)[index];
  return bits == 64 ? static_cast<const std::uint64_t*>(data)[index] : static_cast<const std::uint8_t*>(data)[index];
}

/// Calls `use` with the type as a constant, if it is a 16-bit float.
template <class Use>
__device__ auto with_type(const Type& type, Use use) {
  constexpr Type half = F16::type;
  constexpr Type bfloat = BF16::type;
  if (type.bits != 16 || !type.is_floating()) return use(type);
  return type.format.fraction_bits == half.format.fraction_bits ? use(half) : use(bfloat);
}

using Places = std::array<std::uint32_t, batch>;
using Balls = std::array<Ball, batch>;

template <class Use>
__device__ void for_batch(Use use) {
#pragma unroll
  for (std::uint32_t j = 0; j < batch; ++j) use(j);
}

// These are out of line, so that they do not cost every step their registers.
[[gnu::noinline]] __device__ Ball any_step(const Pointwise& step, Ball a, Ball b, Ball c) { return step(a, b, c); }
[[gnu::noinline]] __device__ Ball rounded(const LaterRounding& rounding, Ball ball) { return rounding(ball); }
[[gnu::noinline]] __device__ Ball any_element(const Source& source, std::uint32_t index) {
  if (source.holds_balls) return static_cast<const Ball*>(source.data)[index];
  const std::uint64_t bits = word_at(source.data, source.type.bits, index);
  return {source.type.is_floating() && source.type.bits > 8 ? number_of(source.type.format, bits)
                                                            : to_double(source.type, bits),
          0};
}

__device__ Balls read_view(const Instruction& view, Places index) {
  Places places;
  for_batch([&](std::uint32_t j) { places[j] = view.offset; });
  for (std::uint32_t k = 0; k < view.rank; ++k) {
    for_batch([&, axis = view.axes[k]](std::uint32_t j) {
      const auto outer = static_cast<std::uint32_t>(__umul64hi(index[j], axis.reciprocal));
      places[j] += (index[j] - outer * axis.extent) * axis.step;
      index[j] = outer;
    });
  }
  const Source& source = view.source;
  Balls balls;
  if (source.holds_balls) {
    for_batch([&](std::uint32_t j) { balls[j] = static_cast<const Ball*>(source.data)[places[j]]; });
  } else if (source.type.bits == 16 && source.type.is_floating()) {
    for_batch([&](std::uint32_t j) { places[j] = static_cast<const std::uint16_t*>(source.data)[places[j]]; });
    with_type(source.type, [&](const Type& type) {
      for_batch([&](std::uint32_t j) { balls[j] = {number_of(type.format, places[j]), 0}; });
    });
  } else {
    for_batch([&](std::uint32_t j) { balls[j] = any_element(source, places[j]); });
  }
  return balls;
}

/// The calling thread's balls, in shared memory.
struct Slot {
  std::uint32_t number;

  __device__ double2& held(std::uint32_t j) const {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays, cppcoreguidelines-avoid-non-const-global-variables): CUDA's form
    extern __shared__ double2 slots[];
    return slots[(number * batch + j) * blockDim.x + threadIdx.x];
  }
  __device__ Ball operator[](std::uint32_t j) const {
    const double2 both = held(j);
    return {both.x, both.y};
  }
};

__device__ Balls execute(const Instruction& at, const Places& index) {
  if (at.pointwise.step == Step::view) return read_view(at, index);
  const Slot a{at.a};
  const Slot b{at.b};
  Balls balls;
  if (at.pointwise.step == Step::take) {
    for_batch([&](std::uint32_t j) {
      balls[j] = is_position(b[j], at.source.size) ? any_element(at.source, static_cast<std::uint32_t>(b[j].value))
                                                   : Ball::unknown(0);
    });
  } else if (!at.pointwise.if_common(
                 [&](auto known) { for_batch([&](std::uint32_t j) { balls[j] = step_of(known, a[j], b[j]); }); })) {
    for_batch([&](std::uint32_t j) { balls[j] = any_step(at.pointwise, a[j], b[j], Slot{at.c}[j]); });
  }
  return balls;
}

/// Calls `use(index, ball)` for the elements from `first` up to `end`, a `step` apart.
template <class Use>
__device__ void run(const Program& program, std::uint32_t first, std::uint32_t end, std::uint32_t step, Use use) {
  for_batch([](std::uint32_t j) { Slot{0}.held(j) = {0, 0}; });
  const Slot result{program.code[program.length - 1].result};
  for (; first < end; first += batch * step) {
    Places index;
    for_batch([&](std::uint32_t j) { index[j] = std::min(first + j * step, end - 1); });
    for (const Instruction* at = program.code; at != program.code + program.length; ++at) {
      Balls balls = execute(*at, index);
      if (at->rounding.kind != Rounds::never)
        for_batch([&](std::uint32_t j) { balls[j] = rounded(at->rounding, balls[j]); });
      for_batch([&, slot = Slot{at->result}](std::uint32_t j) { slot.held(j) = {balls[j].value, balls[j].radius}; });
    }
#pragma unroll 1
    for (std::uint32_t j = 0; j < batch && first + j * step < end; ++j) use(first + j * step, result[j]);
  }
}

/// The calling thread's share of the elements from `first` on.
template <class Use>
__device__ void run(const Program& program, std::uint32_t first, Use use) {
  run(program, first + thread_number(), program.elements, thread_count(), use);
}

/// Doubles that are not negative have the order of their bits.
__device__ void raise(double& total, double value) {
  if (value > total) atomicMax(reinterpret_cast<long long*>(&total), std::bit_cast<long long>(value));
}

__device__ void add_up(std::uint64_t& total, std::uint64_t count) {
  auto sum = static_cast<unsigned>(count);  // a result has fewer than 2^31 elements
  for (int distance = warp / 2; distance != 0; distance /= 2) sum += from_above(sum, distance);
  if (threadIdx.x % warp == 0 && sum != 0) atomicAdd(reinterpret_cast<unsigned long long*>(&total), sum);
}

__global__ void store_each(Program program, std::uint32_t first, Ball* out, std::uint32_t length,
                           std::uint32_t period) {
  run(program, first,
      [&](std::uint32_t i, Ball ball) { out[(i - first) / length * period + (i - first) % length] = ball; });
}

/// One thread to a row.
template <bool IsRunning, class Row>
__global__ void reduce_rows(Program terms, std::uint32_t length, Row empty, LaterRounding rounding, Ball* out) {
  for (std::uint32_t row = thread_number(); row < terms.elements / length; row += thread_count()) {
    Row sum = empty;
    run(terms, row * length, (row + 1) * length, 1, [&](std::uint32_t i, Ball term) {
      sum.add(term);
      if (IsRunning) out[i] = rounding(sum.total());
    });
    if (!IsRunning) out[row] = rounding(sum.total());
  }
}

__global__ void __launch_bounds__(4 * warp, 4)
    reduce_pieces(Program terms, std::uint32_t length, Reduction empty, Reduction* partial) {
  const std::uint32_t pieces = (length + piece - 1) / piece;
  for (std::uint32_t k = thread_number() / warp; k < terms.elements / length * pieces; k += thread_count() / warp) {
    const std::uint32_t first = k % pieces * piece;
    const std::uint32_t row_start = k / pieces * length;
    Reduction sum = empty;
    run(terms, row_start + first + threadIdx.x % warp, row_start + std::min(length, first + piece), warp,
        [&](std::uint32_t /*i*/, Ball term) { sum.add(term); });
    for (int distance = warp / 2; distance != 0; distance /= 2) sum.merge(from_above(sum, distance));
    if (threadIdx.x % warp == 0) partial[k] = sum;
  }
}

__global__ void merge_pieces(const Reduction* partial, std::uint32_t rows, std::uint32_t pieces, LaterRounding rounding,
                             Ball* out) {
  for (std::uint32_t row = thread_number(); row < rows; row += thread_count()) {
    Reduction sum = partial[row * pieces];
    for (std::uint32_t k = 1; k < pieces; ++k) sum.merge(partial[row * pieces + k]);
    out[row] = rounding(sum.total());
  }
}

/// A term whose position is not known may be in any sum, which the last one records.
__global__ void scatter_terms(Program terms, const Ball* positions, std::uint32_t size, BallSum* sums) {
  run(terms, 0, [&](std::uint32_t i, Ball term) {
    if (term.reach() == 0) return;
    const Ball place = positions[i];
    BallSum one{.is_open = !is_position(place, size)};
    BallSum& sum = sums[one.is_open ? size : static_cast<std::uint32_t>(place.value)];
    one.add(term);
    for (const auto field : {&BallSum::terms, &BallSum::value, &BallSum::radius, &BallSum::magnitude, &BallSum::zeros,
                             &BallSum::radius_of_zeros})
      atomicAdd(&(sum.*field), one.*field);
    if (one.has_nan) sum.has_nan = true;
    if (one.is_open) sum.is_open = true;
  });
}

__global__ void total_sums(const BallSum* sums, std::uint32_t size, std::uint64_t depth, LaterRounding rounding,
                           Ball* out) {
  for (std::uint32_t i = thread_number(); i < size; i += thread_count()) {
    const Ball total = sums[i].total(depth);
    out[i] = rounding(sums[size].is_open ? Ball::unknown(total.value) : total);
  }
}

__global__ void __launch_bounds__(4 * warp, 4) mark_each(Marking marking, Tally* total) {
  Tally tally;
  std::array<std::uint32_t, histogram_bins> misrounded{};  // apart, so that the rest stays in registers
  run(marking.program, marking.first, [&](std::uint32_t i, Ball ball) {
    const double largest = marking.largest == nullptr ? 0 : marking.largest[i / marking.row];
    const Mark mark = with_type(marking.type, [&](const Type& type) {
      const Cell got = cell_of(type, word_at(marking.got, type.bits, i - marking.first));
      const double share = share_of(ball, got, type, marking.is_gradient);
      const Mark own = mark_of(ball, got, share, mark_if_inside(ball, largest, type.format));
      tally.errors.add(type.format, ball, got.value, share, own, misrounded);
      return own;
    });
    tally.wrong += mark == Mark::wrong ? 1 : 0;
    tally.unjudged += mark == Mark::unjudged ? 1 : 0;
    tally.wide += mark == Mark::unjudged && !ball.is_unknown() ? 1 : 0;
    if (marking.marks != nullptr) marking.marks[i - marking.first] = mark;
  });
  raise(total->errors.absolute, tally.errors.absolute);
  raise(total->errors.ulps, tally.errors.ulps);
  raise(total->errors.share, tally.errors.share);
  add_up(total->errors.pinned, tally.errors.pinned);
  add_up(total->errors.not_finite, tally.errors.not_finite);
  add_up(total->wrong, tally.wrong);
  add_up(total->unjudged, tally.unjudged);
  add_up(total->wide, tally.wide);
  for (std::size_t bin = 0; bin < histogram_bins; ++bin) add_up(total->errors.misrounded[bin], misrounded[bin]);
}

__global__ void raise_rows(Program program, std::uint32_t row, double* largest) {
  run(program, 0, [&](std::uint32_t i, Ball ball) { raise(largest[i / row], size_in_row(ball)); });
}

}  // namespace

void store(Program program, std::uint32_t first, Ball* out, std::uint32_t run, std::uint32_t period) {
  launch(store_each, (program.elements - first) / batch, program.slots, program, first, out, run, period);
}

std::size_t partial_reductions(std::size_t elements, std::size_t length) {
  return length <= warp ? 0 : elements / length * ((length + piece - 1) / piece);
}

void reduce(Program terms, std::uint32_t length, const Reduction& empty, LaterRounding rounding, Reduction* partial,
            Ball* out) {
  const std::uint32_t rows = terms.elements / length;
  const std::size_t pieces = partial_reductions(terms.elements, length);
  if (pieces == 0) return launch(reduce_rows<false, Reduction>, rows, terms.slots, terms, length, empty, rounding, out);
  launch(reduce_pieces, pieces * warp, terms.slots, terms, length, empty, partial);
  launch(merge_pieces, rows, 1, partial, rows, static_cast<std::uint32_t>(pieces / rows), rounding, out);
}

void running_sums(Program terms, std::uint32_t length, const Reduction& empty, LaterRounding rounding, Ball* out) {
  launch(reduce_rows<true, Reduction>, terms.elements / length, terms.slots, terms, length, empty, rounding, out);
}

void rounded_sums(Program terms, std::uint32_t length, const RoundedSum& empty, Ball* out) {
  launch(reduce_rows<false, RoundedSum>, terms.elements / length, terms.slots, terms, length, empty, LaterRounding{},
         out);
}

void scatter(Program terms, const Ball* positions, std::uint32_t size, std::uint64_t depth, LaterRounding rounding,
             BallSum* sums, Ball* out) {
  launch(scatter_terms, terms.elements / batch, terms.slots, terms, positions, size, sums);
  launch(total_sums, size, 1, sums, size, depth, rounding, out);
}

void mark(const Marking& marking, Tally* tally) {
  launch(mark_each, (marking.program.elements - marking.first) / 64, marking.program.slots, marking, tally);
}

void find_largest(Program program, std::uint32_t row, double* largest) {
  launch(raise_rows, program.elements / batch, program.slots, program, row, largest);
}

}  // namespace halfcheck::verify::formula::device
#endif
