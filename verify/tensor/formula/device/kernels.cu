#include "verify/tensor/formula/device/kernels.hpp"

#if HALFCHECK_WITH_CUDA
namespace halfcheck::verify::formula::device {
namespace {

constexpr std::uint32_t warp = 32;
constexpr std::uint32_t piece = 2048;  ///< The terms that one warp adds up.

__device__ std::uint32_t thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ std::uint32_t thread_count() { return gridDim.x * blockDim.x; }

/// With `threads` or fewer, so a kernel loops over its work.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), std::size_t threads, std::size_t slots, Arguments... arguments) {
  const std::size_t block = warp * std::min<std::size_t>(Program::most_slots / slots, 4);
  const auto blocks = static_cast<unsigned>(std::min<std::size_t>(threads / block + 1, 1 << 14));
  kernel<<<blocks, static_cast<unsigned>(block), block * slots * sizeof(Ball), cudaStreamPerThread>>>(arguments...);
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

__device__ Ball element_of(const Source& source, std::uint32_t index) {
  if (source.holds_balls) return static_cast<const Ball*>(source.data)[index];
  return with_type(source.type, [&](const Type& type) {
    const std::uint64_t bits = word_at(source.data, type.bits, index);
    return Ball{type.is_floating() ? number_of(type.format, bits) : to_double(type, bits), 0};
  });
}

__device__ std::uint32_t place_in_view(const Instruction& view, std::uint32_t index) {
  std::uint32_t place = view.offset;
  for (std::uint32_t k = 0; k < view.rank; ++k) {
    const Stride axis = view.axes[k];
    const std::uint32_t outer = k + 1 == view.rank ? 0 : index / axis.extent;
    place += (index - outer * axis.extent) * axis.step;
    index = outer;
  }
  return place;
}

// These two are out of line, so that they do not cost every step their registers.
[[gnu::noinline]] __device__ Ball any_step(const Pointwise& step, Ball a, Ball b, Ball c) { return step(a, b, c); }
[[gnu::noinline]] __device__ Ball rounded(const LaterRounding& rounding, Ball ball) { return rounding(ball); }

__device__ Ball run(const Program& program, std::uint32_t index) {
  extern __shared__ double2 slots[];  // NOLINT(modernize-avoid-c-arrays): CUDA's form
  const auto slot = [](std::uint32_t number) -> double2& { return slots[number * blockDim.x + threadIdx.x]; };
  const auto operand = [&](std::uint32_t number) {
    const double2 held = slot(number);
    return Ball{held.x, held.y};
  };
  slot(0) = {0, 0};
  Ball ball;
  for (const Instruction* at = program.code; at != program.code + program.length; ++at) {
    const Step step = at->pointwise.step;
    if (step == Step::view) {
      ball = element_of(at->source, place_in_view(*at, index));
    } else if (step == Step::take) {
      const Ball position = operand(at->b);
      ball = is_position(position, at->source.size) ? element_of(at->source, static_cast<std::uint32_t>(position.value))
                                                    : Ball::unknown(0);
    } else {
      const Ball a = operand(at->a);
      const Ball b = operand(at->b);
      if (!at->pointwise.if_common([&](auto known) { ball = step_of(known, a, b); }))
        ball = any_step(at->pointwise, a, b, operand(at->c));
    }
    if (at->rounding.kind != Rounds::never) ball = rounded(at->rounding, ball);
    slot(at->result) = {ball.value, ball.radius};
  }
  return ball;
}

/// That of the lane `distance` higher.
template <class Value>
__device__ Value from_above(Value value, int distance) {
  std::array<unsigned, sizeof(Value) / sizeof(unsigned)> words{};
  memcpy(&words, &value, sizeof value);
  for (unsigned& word : words) word = __shfl_down_sync(~0U, word, distance);
  memcpy(static_cast<void*>(&value), &words, sizeof value);
  return value;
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
  for (std::uint32_t i = thread_number(); first + i < program.elements; i += thread_count())
    out[i / length * period + i % length] = run(program, first + i);
}

/// One thread to a row.
template <bool IsRunning, class Row>
__global__ void reduce_rows(Program terms, std::uint32_t length, Row empty, LaterRounding rounding, Ball* out) {
  for (std::uint32_t row = thread_number(); row < terms.elements / length; row += thread_count()) {
    Row sum = empty;
    for (std::uint32_t i = row * length; i < (row + 1) * length; ++i) {
      sum.add(run(terms, i));
      if (IsRunning) out[i] = rounding(sum.total());
    }
    if (!IsRunning) out[row] = rounding(sum.total());
  }
}

__global__ void reduce_pieces(Program terms, std::uint32_t length, Reduction empty, Reduction* partial) {
  const std::uint32_t pieces = (length + piece - 1) / piece;
  for (std::uint32_t k = thread_number() / warp; k < terms.elements / length * pieces; k += thread_count() / warp) {
    const std::uint32_t first = k % pieces * piece;
    const std::uint32_t row_start = k / pieces * length;
    Reduction sum = empty;
    for (std::uint32_t i = first + threadIdx.x % warp; i < std::min(length, first + piece); i += warp)
      sum.add(run(terms, row_start + i));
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
__global__ void scatter_terms(Program terms, Program positions, std::uint32_t size, BallSum* sums) {
  for (std::uint32_t i = thread_number(); i < terms.elements; i += thread_count()) {
    const Ball term = run(terms, i);
    if (term.reach() == 0) continue;
    const Ball place = run(positions, i);
    BallSum one{.is_open = !is_position(place, size)};
    BallSum& sum = sums[one.is_open ? size : static_cast<std::uint32_t>(place.value)];
    one.add(term);
    for (const auto field : {&BallSum::terms, &BallSum::value, &BallSum::radius, &BallSum::magnitude, &BallSum::zeros, &BallSum::radius_of_zeros})
      atomicAdd(&(sum.*field), one.*field);
    if (one.has_nan) sum.has_nan = true;
    if (one.is_open) sum.is_open = true;
  }
}

__global__ void total_sums(const BallSum* sums, std::uint32_t size, std::uint64_t depth, LaterRounding rounding,
                           Ball* out) {
  for (std::uint32_t i = thread_number(); i < size; i += thread_count()) {
    const Ball total = sums[i].total(depth);
    out[i] = rounding(sums[size].is_open ? Ball::unknown(total.value) : total);
  }
}

__global__ void mark_each(Marking marking, Tally* total) {
  Tally tally;
  for (std::uint32_t i = marking.first + thread_number(); i < marking.program.elements; i += thread_count()) {
    const Ball ball = run(marking.program, i);
    const double largest = marking.largest == nullptr ? 0 : marking.largest[i / marking.row];
    const Mark mark = with_type(marking.type, [&](const Type& type) {
      const Cell got = cell_of(type, word_at(marking.got, type.bits, i - marking.first));
      const double share = share_of(ball, got, type, marking.is_gradient);
      const Mark own = mark_of(ball, got, share, mark_if_inside(ball, largest, type.format));
      tally.errors.add(type.format, ball, got.value, share, own);
      return own;
    });
    tally.wrong += mark == Mark::wrong ? 1 : 0;
    tally.unjudged += mark == Mark::unjudged ? 1 : 0;
    tally.wide += mark == Mark::unjudged && !ball.is_unknown() ? 1 : 0;
    if (marking.marks != nullptr) marking.marks[i - marking.first] = mark;
  }
  for (const auto field : {&Errors::absolute, &Errors::ulps, &Errors::share})
    raise(total->errors.*field, tally.errors.*field);
  for (const auto field : {&Errors::pinned, &Errors::not_finite}) add_up(total->errors.*field, tally.errors.*field);
  for (const auto field : {&Tally::wrong, &Tally::unjudged, &Tally::wide}) add_up(total->*field, tally.*field);
  for (std::size_t bin = 0; bin < histogram_bins; ++bin)
    add_up(total->errors.misrounded[bin], tally.errors.misrounded[bin]);
}

__global__ void raise_rows(Program program, std::uint32_t row, double* largest) {
  for (std::uint32_t i = thread_number(); i < program.elements; i += thread_count())
    raise(largest[i / row], size_in_row(run(program, i)));
}

}  // namespace

void store(Program program, std::uint32_t first, Ball* out, std::uint32_t run, std::uint32_t period) {
  launch(store_each, program.elements - first, program.slots, program, first, out, run, period);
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
  launch(reduce_rows<false, RoundedSum>, terms.elements / length, terms.slots, terms, length, empty, LaterRounding{}, out);
}

void scatter(Program terms, Program positions, std::uint32_t size, std::uint64_t depth, LaterRounding rounding,
             BallSum* sums, Ball* out) {
  launch(scatter_terms, terms.elements, std::max(terms.slots, positions.slots), terms, positions, size, sums);
  launch(total_sums, size, 1, sums, size, depth, rounding, out);
}

void mark(const Marking& marking, Tally* tally) {
  launch(mark_each, (marking.program.elements - marking.first) / 64, marking.program.slots, marking, tally);
}

void find_largest(Program program, std::uint32_t row, double* largest) {
  launch(raise_rows, program.elements, program.slots, program, row, largest);
}

}  // namespace halfcheck::verify::formula::device
#endif
