#include "verify/scalar/domain/domain.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include <boost/sort/spreadsort/integer_sort.hpp>

namespace halfcheck::verify {
namespace {

template <class Word>
void fill_counting(Word* array, std::size_t count, Word first, Word step) {
  // Sixty-four at a time, so that each store need not wait for the sum before it.
  constexpr std::size_t stride = 64;
  std::array<Word, stride> offsets{};
  for (std::size_t j = 0; j < stride; ++j) offsets[j] = static_cast<Word>(j * step);
  std::size_t i = 0;
  for (; i + stride <= count; i += stride, first += static_cast<Word>(stride * step)) {
    for (std::size_t j = 0; j < stride; ++j) array[i + j] = static_cast<Word>(first + offsets[j]);
  }
  for (; i < count; ++i, first += step) array[i] = first;
}

template <class Word>
void fill_listed(Word* array, std::size_t count, const Packed* inputs, int shift) {
  for (std::size_t i = 0; i < count; ++i) array[i] = static_cast<Word>(inputs[i] >> shift);
}

/// In a dense domain the last operand counts, and each earlier one is constant for 2^shift cases.
template <class Word>
void fill_dense(Word* array, std::size_t count, std::uint64_t first, int shift, Isa isa) {
  const std::uint64_t end = first + count;
  for (std::uint64_t start = first; start < end;) {
    const std::uint64_t stop = shift == 0 ? end : std::min(end, ((start >> shift) + 1) << shift);
    vectorised<fill_counting<Word>>(isa, array + (start - first), stop - start, static_cast<Word>(start >> shift),
                                    static_cast<Word>(shift == 0 ? 1 : 0));
    start = stop;
  }
}

}  // namespace

Domain Domain::all(const Signature& signature) {
  if (signature.input_bits() >= 64) throw std::invalid_argument("a domain cannot hold 2^64 inputs");
  Domain domain;
  domain.signature_ = signature;
  domain.id_ = {.name = "all"};
  domain.size_ = std::uint64_t{1} << signature.input_bits();
  return domain;
}

Domain Domain::of(const Signature& signature, std::vector<Packed> inputs, DomainId id, Coverage coverage) {
  boost::sort::spreadsort::integer_sort(inputs.begin(), inputs.end());
  inputs.erase(std::ranges::unique(inputs).begin(), inputs.end());
  Domain domain;
  domain.signature_ = signature;
  domain.id_ = std::move(id);
  domain.coverage_ = coverage;
  domain.size_ = inputs.size();
  domain.inputs_ = std::make_shared<const std::vector<Packed>>(std::move(inputs));
  return domain;
}

Domain Domain::cycle(std::uint64_t first, std::uint64_t count, std::uint64_t end) const {
  std::vector<Packed> inputs(count);
  for (std::uint64_t i = 0; i < count; ++i) inputs[i] = at((first + i) % end);
  Domain domain = *this;
  domain.size_ = count;
  domain.inputs_ = std::make_shared<const std::vector<Packed>>(std::move(inputs));
  return domain;
}

void Domain::fill(std::size_t k, std::uint64_t first, std::size_t count, void* array, Isa isa) const {
  with_word(signature_.operands.at(k), [&]<class Word>(Word) {
    Word* words = static_cast<Word*>(array);
    if (inputs_) {
      vectorised<fill_listed<Word>>(isa, words, count, inputs_->data() + first, signature_.shift(k));
    } else {
      fill_dense(words, count, first, signature_.shift(k), isa);
    }
  });
}

}  // namespace halfcheck::verify
