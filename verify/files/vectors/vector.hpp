#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "verify/files/vectors/columns.hpp"
#include "verify/files/vectors/lines.hpp"

namespace halfcheck::verify {

/// One case with the result that something else computed for it.
struct Row {
  std::span<const std::uint64_t> operands;  ///< The parser holds them until its next line.
  std::uint64_t result = 0;
  std::uint64_t line = 0;
};

/// Reads the lines of one file. Each holds hex fields: operands, result, and perhaps exception flags, which are
/// ignored.
class VectorParser {
 public:
  explicit VectorParser(const Columns& columns) : columns_(&columns), operands_(columns.arity()) {}

  /// Nothing if the line is blank, a comment or a header. Throws UsageError.
  std::optional<Row> parse(const Lines& lines);

  /// For the end of the file. Throws UsageError if all of it could be decimals, which hex would take for subnormals.
  void refuse_if_decimal(const Lines& lines) const;

  /// What the reader should know of how the file was read.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  struct Fields;

  bool skips_header(const Lines& lines);
  std::size_t digits_of(std::size_t field) const;
  void require_count(std::size_t count, const Lines& lines) const;
  void refuse_if_cut(const Fields& fields, const Lines& lines);
  void remember(const Fields& fields, const Lines& lines);

  const Columns* columns_;
  std::vector<std::uint64_t> operands_;
  std::string header_;
  bool has_names_ = false;
  std::vector<std::string> notes_;

  // Of the vectors so far.
  std::uint64_t count_ = 0;
  std::size_t fewest_fields_ = SIZE_MAX;
  std::size_t shortest_line_ = SIZE_MAX;
  std::size_t shortest_last_field_ = SIZE_MAX;
  bool all_decimal_ = true;
  bool all_short_ = true;
  bool has_short_operand_ = false;
  // How long these fields were on the last line that had flags.
  std::size_t result_length_ = 0;
  std::size_t flags_length_ = 0;
};

}  // namespace halfcheck::verify
