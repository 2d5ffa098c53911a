#include "verify/scalar/domain/levels.hpp"

#include <array>
#include <cmath>
#include <utility>

#include <boost/sort/block_indirect_sort/block_indirect_sort.hpp>

#include "verify/numbers/seeded.hpp"
#include "verify/numbers/value.hpp"
#include "verify/scalar/domain/boundaries.hpp"
#include "verify/system/parallel.hpp"

namespace halfcheck::verify {

bool is_exhaustive(const Signature& signature, Level level) {
  return signature.input_bits() <= (level == Level::quick ? 16 : 32);
}

Domain domain_for(const Signature& signature, Level level, std::uint64_t seed, int threads) {
  if (is_exhaustive(signature, level)) return Domain::all(signature);
  // A small format has a 256th as many numbers to round to, or fewer.
  const int sample_bits = (level == Level::quick ? 19 : 22) - (signature.result.is_small_float() ? 4 : 0);
  std::vector<Packed> inputs = boundary_inputs(signature);
  constexpr int block_bits = 14;
  const std::size_t first = inputs.size();
  inputs.resize(first + (std::size_t{1} << sample_bits));
  parallel_for(threads, std::uint64_t{1} << (sample_bits - block_bits), [&](std::uint64_t block) {
    draw_sample(signature, draw(seed, block),
                std::span(inputs).subspan(first + (block << block_bits), 1U << block_bits));
  });
  // Domain::of() would sort them on one thread.
  boost::sort::block_indirect_sort(inputs.begin(), inputs.end(), static_cast<std::uint32_t>(threads));
  DomainId id{.name = "boundaries+2^" + std::to_string(sample_bits), .seed = seed};
  return Domain::of(signature, std::move(inputs), std::move(id), Coverage::sampled);
}

Domain domain_within(const OperandRange& range, const Signature& signature, Level level, std::uint64_t seed,
                     int threads) {
  if (count_in_range(signature, range) <= (level == Level::quick ? 0x1p22 : 0x1p32))
    return Domain::all_in(signature, range);
  const Domain usual = domain_for(signature, level, seed, threads);
  // A narrow range would otherwise keep few of the samples, or none.
  std::vector<Packed> inputs(std::size_t{1} << (level == Level::quick ? 19 : 22));
  Draws draws(~seed);
  for (std::size_t k = 0; k < signature.arity; ++k) {
    const PatternsInRange patterns(signature.operands.at(k), range);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const std::size_t half = patterns.counts[0] == 0 || (patterns.counts[1] != 0 && draws.below(2) == 1) ? 1 : 0;
      const std::uint64_t count = patterns.counts.at(half);
      const std::uint64_t step = i < 64 ? draws.below(2) * (count - 1) : draws.below(count);  // the ends first
      inputs[i] |= (patterns.firsts.at(half) + step) << signature.shift(k);
    }
  }
  for (std::uint64_t i = 0; i < usual.size(); ++i) inputs.push_back(usual.at(i));
  return Domain::of(signature, std::move(inputs), usual.id(), Coverage::sampled).only(range);
}

bool is_in_range(const Signature& signature, Packed input, Rounding rounding) {
  const Type target = signature.result;
  const double end = std::ldexp(1.0, target.is_signed_integer() ? target.bits - 1 : target.bits);
  const double value = to_double(signature.operands[0], input);
  const std::array in_each_mode{std::nearbyint(value), std::round(value), std::trunc(value), std::ceil(value),
                                std::floor(value)};
  const double whole = in_each_mode.at(static_cast<std::size_t>(rounding));
  return whole >= (target.is_signed_integer() ? -end : 0) && whole < end;
}

Domain in_range_domain(const Signature& signature, Rounding rounding) {
  std::vector<Packed> inputs;
  for (Packed pattern = 0; pattern <= signature.operands[0].mask(); ++pattern) {
    if (is_in_range(signature, pattern, rounding)) inputs.push_back(pattern);
  }
  return Domain::of(signature, std::move(inputs), {.name = "in-range"}, Coverage::boundary);
}

Domain DomainCache::get(const Signature& signature, Level level, std::uint64_t seed, int threads) {
  if (is_exhaustive(signature, level)) return Domain::all(signature);
  Signature key = signature;
  if (key.arity > 1) key.result = {};  // only a conversion's inputs depend on its result type
  if (!last_ || last_->signature != key || last_->level != level || last_->seed != seed) {
    last_.reset();  // so that two are never in memory at once
    last_ = Entry{key, level, seed, domain_for(signature, level, seed, threads)};
  }
  return last_->domain;
}

}  // namespace halfcheck::verify
