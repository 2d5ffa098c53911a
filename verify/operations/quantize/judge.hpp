#pragma once

#include "verify/operations/quantize/reference.hpp"
#include "verify/tensor/tensor_case.hpp"

namespace halfcheck::verify::quantize {

/// The outputs are the elements and the scales. An element is judged under the scale that the kernel gave.
class Judge {
 public:
  struct Block {
    double largest = 0;  ///< Of the finite magnitudes.
    bool has_infinity = false;
    bool has_nan = false;
  };

  Judge(Scheme scheme, Tensor input);

  const Scheme& scheme() const { return scheme_; }
  const Tensor& input() const { return input_; }
  const std::vector<Block>& blocks() const { return blocks_; }
  std::size_t block_of(std::size_t index) const;

  /// That of the input's element `index`, even if they are packed.
  std::uint64_t element_in(const Outputs& outputs, std::size_t index) const;
  Mark mark_element(std::size_t index, std::uint64_t bits, double scale, Quotient quotient) const;
  static Mark mark_scale(const Scheme& scheme, const Block& block, double scale, Quotient quotient);

  Marks marks(const Outputs& outputs);
  Mark oracle_mark(const Outputs& outputs, std::size_t element) const;
  Witness describe(const Outputs& outputs, std::size_t element) const;
  /// The nearest pattern that the oracle rejects, under the scales that were last marked.
  std::uint64_t just_outside(std::size_t element) const;

 private:
  Mark mark(const Outputs& outputs, std::size_t element, Quotient quotient) const;
  Mark mark_byte(std::size_t element, std::uint64_t bits, const Tensor& scales, Quotient quotient) const;

  Scheme scheme_;
  Tensor input_;
  std::size_t blocks_in_a_row_;
  std::vector<Block> blocks_;
  Outputs latest_;
};

double value_at(const Tensor& tensor, std::size_t index);

/// Names the rule that the scales fit, and the fault of the elements.
std::string diagnose(const Judge& judge, const Outputs& outputs, Syntax syntax);

}  // namespace halfcheck::verify::quantize
