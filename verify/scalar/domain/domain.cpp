#include "verify/scalar/domain/domain.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include <boost/sort/spreadsort/integer_sort.hpp>
#include "verify/numbers/text.hpp"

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

/// The same where an operand takes only `patterns`, and is constant for `period` cases.
template <class Word>
void fill_in_range(Word* array, std::size_t count, std::uint64_t first, const PatternsInRange& patterns,
                   std::uint64_t period, Isa isa) {
  const std::uint64_t size = patterns.counts[0] + patterns.counts[1];
  for (std::uint64_t done = 0, length = 0; done < count; done += length) {
    const std::uint64_t index = (first + done) / period % size;
    const std::uint64_t run = (index < patterns.counts[0] ? patterns.counts[0] : size) - index;
    length = std::min(count - done, period == 1 ? run : period - (first + done) % period);
    vectorised<fill_counting<Word>>(isa, array + done, length, static_cast<Word>(patterns.at(index)),
                                    static_cast<Word>(period == 1 ? 1 : 0));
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

Domain Domain::all_in(const Signature& signature, const OperandRange& range) {
  Domain domain;
  domain.signature_ = signature;
  domain.id_ = {.name = "all with " + describe(range)};
  domain.coverage_ = Coverage::boundary;
  domain.size_ = static_cast<std::uint64_t>(count_in_range(signature, range));
  domain.range_ = range;
  for (std::size_t k = 0; k < signature.arity; ++k) domain.patterns_.at(k) = {signature.operands.at(k), range};
  return domain;
}

Packed Domain::in_range_at(std::uint64_t index) const {
  Packed input = 0;
  for (std::size_t k = signature_.arity; k-- > 0;) {
    const auto size = static_cast<std::uint64_t>(patterns_.at(k).size());
    input |= patterns_.at(k).at(index % size) << signature_.shift(k);
    index /= size;
  }
  return input;
}

Domain Domain::only(const OperandRange& range) const {
  if (!range.is_set) return *this;
  if (is_dense()) return all_in(signature_, range);
  std::vector<Packed> inputs;
  for (std::uint64_t i = 0; i < size_; ++i) {
    if (is_in(range, signature_, at(i))) inputs.push_back(at(i));
  }
  Domain domain =
      of(signature_, std::move(inputs), {id_.name + " with " + describe(range), id_.version, id_.seed}, coverage_);
  domain.range_ = range;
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
    } else if (range_.is_set) {
      std::uint64_t period = 1;
      for (std::size_t later = k + 1; later < signature_.arity; ++later)
        period *= static_cast<std::uint64_t>(patterns_.at(later).size());
      fill_in_range(words, count, first, patterns_.at(k), period, isa);
    } else {
      fill_dense(words, count, first, signature_.shift(k), isa);
    }
  });
}

}  // namespace halfcheck::verify
