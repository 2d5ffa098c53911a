#pragma once

#include "verify/tensor/formula/marking.hpp"
#include "verify/tensor/formula/plan.hpp"
#include "verify/tensor/formula/reduction.hpp"

// The kernels that evaluate a formula. Each runs a program for each element, so that pointwise steps take no memory.
// All pointers are to device memory, and each function only enqueues its work.
namespace halfcheck::verify::formula::device {

/// An axis of a view.
struct Stride {
  std::uint32_t extent;
  std::int32_t step;
  std::uint64_t reciprocal = 0;  ///< 2^64 / extent, rounded up. It is 0 for the outermost.
};

/// The elements of an argument, or the balls of a stored node.
struct Source {
  const void* data = nullptr;
  std::uint32_t size = 0;
  bool holds_balls = false;
  Type type{};
};

/// One node. A stored one is read as a view.
struct Instruction {
  Pointwise pointwise{};
  LaterRounding rounding{};
  /// The slots of the operands and of the result. Slot 0 holds zero.
  std::uint16_t a = 0, b = 0, c = 0, result = 0;
  Source source{};
  std::uint32_t offset = 0;
  std::uint32_t rank = 0;
  const Stride* axes = nullptr;  ///< The innermost first.
};

/// It gives the result of its last instruction.
struct Program {
  static constexpr std::uint32_t most_slots = 48;  ///< A warp's balls must fit in shared memory.

  const Instruction* code;
  std::uint32_t length;
  std::uint32_t slots;
  std::uint32_t elements;
};

/// Writes the elements from `first` up to `program.elements`, in runs of `run` that lie `period` apart.
void store(Program program, std::uint32_t first, Ball* out, std::uint32_t run, std::uint32_t period);

/// How many Reductions `reduce` needs room for.
std::size_t partial_reductions(std::size_t elements, std::size_t length);
void reduce(Program terms, std::uint32_t length, const Reduction& empty, LaterRounding rounding, Reduction* partial,
            Ball* out);
void running_sums(Program terms, std::uint32_t length, const Reduction& empty, LaterRounding rounding, Ball* out);
void rounded_sums(Program terms, std::uint32_t length, const RoundedSum& empty, Ball* out);

/// `factors` has room for each row of both operands.
void contract(const Contraction& contraction, LaterRounding rounding, Factors* factors, Ball* out);

/// `sums` has room for `size` and one more, and is zero.
void scatter(Program terms, const Ball* positions, std::uint32_t size, std::uint64_t depth, LaterRounding rounding,
             BallSum* sums, Ball* out);

struct Tally {
  Errors errors;
  std::uint64_t wrong = 0;
  std::uint64_t unjudged = 0;
  std::uint64_t wide = 0;  ///< Elements whose mark depends on the largest of their row.
};

/// Elements of one result, from `first` up to `program.elements`.
struct Marking {
  Program program;
  std::uint32_t first;
  const void* got;  ///< That of element `first`.
  Type type;
  bool is_gradient;
  std::uint32_t row;
  const double* largest;  ///< For each row. Without it they count as zero.
  Mark* marks;            ///< If they are wanted.
};

/// Each adds to what is there.
void mark(const Marking& marking, Tally* tally);
void find_largest(Program program, std::uint32_t row, double* largest);

}  // namespace halfcheck::verify::formula::device
