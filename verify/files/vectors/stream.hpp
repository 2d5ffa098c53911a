#pragma once

#include <functional>
#include <string>

#include "verify/files/vectors/vector.hpp"
#include "verify/run/run_context.hpp"

namespace halfcheck::verify {

struct Result;

/// One kind of vector's part in judging a file.
struct VectorReader {
  /// Gives the hash of the vectors so far with this one, or nothing to leave this one out.
  std::function<std::optional<std::uint64_t>(std::uint64_t hash, const Row&)> hash_with;
  /// Gets those of this shard. An index is a position among all that were not left out.
  std::function<void(std::uint64_t index, const Row&)> add;
  /// Gives the result its counts, digest, witnesses and diagnosis.
  std::function<void(Result&)> fill;
  std::string condition{};  ///< What a vector must meet, if some may be left out: " with ...".
};

/// The length of a stream is not known ahead, so shards take turns. Each reads it all, and names the domain by a
/// hash of it, so that shards of different files do not merge. Throws UsageError.
void judge_stream(const std::string& path, const Columns& columns, const VectorReader& reader,
                  const RunContext& context, Result& result);

/// Ends a result that has its counts and its digest, of `count` given vectors.
void conclude_given(std::uint64_t count, std::uint64_t hash, const RunContext& context, Result& result);

}  // namespace halfcheck::verify
