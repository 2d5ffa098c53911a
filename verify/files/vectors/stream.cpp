#include "verify/files/vectors/stream.hpp"

#include <fmt/format.h>

#include "verify/run/check.hpp"

namespace halfcheck::verify {

void conclude_given(std::uint64_t count, std::uint64_t hash, const RunContext& context, Result& result) {
  result.domain = {.name = fmt::format("given, hashing to {:#018x}", hash)};
  result.region_size = count;
  result.region_digests = {result.digest};
  result.status = result.mismatches == 0 ? Status::pass : Status::fail;
  if (context.is_interrupted()) return mark_interrupted(result);
  set_coverage({result.cases + result.unjudged, count, Coverage::given}, context.options.shard, result);
}

void judge_stream(const std::string& path, const Columns& columns, const VectorReader& reader,
                  const RunContext& context, Result& result) {
  const Shard shard = context.options.shard;
  Lines lines(path, [&] { return context.is_interrupted(); });
  std::uint64_t count = 0;
  std::uint64_t hash = 0;
  VectorParser parser(columns);
  while (lines.next()) {
    const std::optional<Row> row = parser.parse(lines);
    if (!row) continue;
    const std::optional<std::uint64_t> with_row = reader.hash_with(hash, *row);
    if (!with_row) continue;
    hash = *with_row;
    if (count % shard.count == shard.index) reader.add(count, *row);
    if (++count % 65536 == 0) context.report_progress(lines.fraction());
  }
  if (!context.is_interrupted()) {
    if (count == 0) throw UsageError(lines.name() + " holds no vectors" + reader.condition);
    parser.refuse_if_decimal(lines);
  }
  reader.fill(result);
  conclude_given(count, hash, context, result);
  result.notes.insert(result.notes.end(), parser.notes().begin(), parser.notes().end());
}

}  // namespace halfcheck::verify
