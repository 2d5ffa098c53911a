#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "verify/numbers/type.hpp"
#include "verify/report/coverage.hpp"
#include "verify/report/limits.hpp"

// Results and the environment that gave them. A Report is plain data, and the only input of every renderer.
namespace halfcheck::verify {

enum class Status : std::uint8_t { pass, fail, waived, skipped, error };

constexpr std::string_view name_of(Status status) {
  constexpr std::array names{"pass", "fail", "waived", "skipped", "error"};
  return names.at(static_cast<std::size_t>(status));
}

/// A number both ways: "0x3c01" and "1.00097656".
struct Shown {
  std::string bits;
  std::string value;
};

Shown show(Type type, std::uint64_t bits);

/// An id may end in '@' and the test that ran the check, or the file that it is of. This leaves that out.
inline std::string_view without_test(std::string_view id) { return id.substr(0, id.find('@')); }

struct Witness {
  std::uint64_t index = 0;
  std::vector<Shown> inputs{};
  Shown got{};
  Shown want{};
  std::string place{};             ///< For a tensor: which element of which case, and what else is known of it.
  bool context_dependent = false;  ///< Run again alone, the subject gave something else. It still fails.
};

struct NamedCount {
  std::string name;
  std::uint64_t cases = 0;
  std::uint64_t mismatches = 0;
};

/// The results that are not the correctly rounded one.
struct Misrounded {
  std::vector<std::uint64_t> histogram{};  ///< By error; see histogram_bins.
  std::uint64_t count() const;
};

/// How far a kernel climbs one ladder of ever harder inputs. A result's ladders are its safe envelope.
struct Ladder {
  std::string name;
  std::string safe_to{};  ///< The last rung judged right before any failure. Empty if there is none.
  std::string limit{};    ///< What stops it there. Empty if it reaches the top.
  bool fails = false;
};

/// The part of a check that a shard, or some merged shards, did.
struct Share {
  std::uint64_t done = 0;
  std::uint64_t of = 0;                   ///< Cases; or 1, for a check that goes whole to one shard.
  Coverage coverage = Coverage::partial;  ///< What all of it amounts to.
};

/// What a check of shapes saw.
struct ShapeCoverage {
  std::uint64_t judged = 0;
  std::string ranges{};                ///< "images 1 to 64, channels 1 to 2,048"
  std::vector<std::string> refused{};  ///< Each is a case, and the kernel's reason.
  std::string forms{};                 ///< Those of memory that were judged: "misaligned, transposed".
  std::string not_tried{};
};

struct SavedArray {
  std::string name;
  Type type;
  std::vector<std::size_t> shape;
  std::vector<std::byte> bytes;  ///< In C order.
};

/// One failing call of a kernel, as the arrays and options with which `judge` fails too.
struct FailingCase {
  static constexpr std::size_t most_bytes = std::size_t{1} << 20;

  std::vector<SavedArray> arrays{};
  std::map<std::string, std::string> options{};
};

/// The values of one operand, all of one sign and class.
struct OperandSpan {
  PatternClass kind = PatternClass::nan;  ///< An integer is zero or normal.
  double low = 0;                         ///< Both are zero for NaN.
  double high = 0;
};

/// A span for each operand.
using InputBox = std::vector<OperandSpan>;

/// Where in one result of one case the errors lie. Its columns are the last axis, and its rows all the others.
struct ErrorMap {
  static constexpr std::size_t most_cells = 32;  ///< Along each side.
  static constexpr std::uint8_t whole_bound = 100;
  static constexpr std::uint8_t unmeasured = 255;

  std::string of{};  ///< The tensor and the case.
  std::vector<std::size_t> shape{};
  std::size_t columns = 0;
  /// Row by row, the largest share of the bound in each cell: a percentage, or 100 + n for up to 2^n bounds.
  std::vector<std::uint8_t> cells{};
};

/// A command, less the program's name.
struct Invocation {
  std::vector<std::string> arguments{};
  std::map<std::string, std::string> variables{};
};

struct Result {
  std::string id{};
  std::string family{};
  Target target = Target::cpu;
  Status status = Status::error;
  std::string reason{};        ///< Why the status is waived, skipped or error.
  std::string diagnosis{};     ///< What is wrong, where that is known.
  bool out_of_bounds = false;  ///< The subject wrote where it must not. The counts and the digest do not show that.
  std::vector<std::string> notes{};

  std::string contract{};
  std::string contract_source{};
  DomainId domain{};
  std::string inputs{};  ///< For tensors that the user gave: a hash of what the kernel was run on.
  Level level = Level::quick;
  Coverage coverage = Coverage::partial;
  std::optional<Share> share{};

  std::uint64_t cases = 0;
  std::uint64_t mismatches = 0;
  std::uint64_t unjudged = 0;    ///< Tensor elements whose bound is too wide to tell anything. Not among `cases`.
  std::uint64_t not_finite = 0;  ///< The mismatches that are NaN or infinite where they should not be.
  std::optional<std::uint64_t> pinned{};  ///< For a formula: the cases that it leaves at most two patterns.
  std::optional<double> max_ulp{};
  std::optional<double> max_bound_used{};  ///< For a tensor with a bound: the largest error, as a share of it.
  std::optional<double> max_error{};       ///< The same as an absolute error, over unjudged elements too.
  std::vector<Ladder> envelope{};
  std::optional<ShapeCoverage> shapes{};
  std::optional<FailingCase> failing_case{};
  std::optional<Misrounded> misrounded{};
  /// The case with the largest error. Among more than 2^16 inputs, only the misrounded ones are considered.
  std::optional<Witness> worst{};
  double worst_ulp = 0;
  std::vector<NamedCount> classes{};
  std::vector<NamedCount> regions{};  ///< Only mismatches are counted. In the order of their names.
  // See input_map.hpp. Each is empty if it would be all zeros.
  std::vector<std::uint32_t> failure_map{};
  std::vector<double> errors{};
  /// Each mismatch of a scalar check lies in one of these. Empty if its failure is not tied to inputs.
  std::vector<InputBox> failing_inputs{};
  std::optional<ErrorMap> error_map{};
  Invocation replay{};  ///< Only in a report that joins several runs.

  std::uint64_t digest = 0;
  std::uint64_t region_size = 0;
  std::vector<std::uint64_t> region_digests{};
  std::vector<Witness> witnesses{};
  double seconds = 0;

  /// Adds the counts, errors, digests and witnesses of other cases of the check. The order makes no difference.
  void add(const Result& other);

  bool is_left_to_other_shards() const { return status == Status::skipped && share && share->done == 0; }
};

struct Environment {
  std::string halfcheck{};
  std::string gpu{};  ///< "none" if no device was used.
  std::string driver{};
  std::string cuda{};
  std::string compiler{};
  std::string flags{};
  std::string cpu{};
  std::string isa{};
  std::string source{};                            ///< A hash of a user's subject. Empty if there is none.
  std::map<std::string, std::string> files{};      ///< A hash of each file that the subject is made of, by name.
  std::map<std::string, std::string> variables{};  ///< Those of the process that chose its compiler or libraries.
};

struct EnvironmentField {
  using Member = std::string Environment::*;

  const char* key;
  Member member;
  const char* in_merge;  ///< What `merge` calls it. Null if shards may differ in it, since no tally depends on it.
};

inline constexpr auto environment_fields = std::to_array<EnvironmentField>({
    {"halfcheck", &Environment::halfcheck, "the version"},
    {"gpu", &Environment::gpu, "the GPU"},
    {"driver", &Environment::driver, "the driver"},
    {"cuda", &Environment::cuda, "CUDA"},
    {"compiler", &Environment::compiler, "the compiler"},
    {"flags", &Environment::flags, "the build's flags"},
    {"cpu", &Environment::cpu, nullptr},
    {"isa", &Environment::isa, nullptr},
});

/// Which parts of a split run a report holds.
struct Shards {
  std::uint64_t count = 0;
  std::vector<std::uint64_t> held{};  ///< Ascending.
};

struct Report {
  Environment environment{};
  std::vector<std::string> command{};  ///< The arguments, less those that differ from shard to shard.
  std::optional<Shards> shards{};      ///< Nothing for a whole run.
  std::uint64_t seed = 0;
  std::string device{};  ///< "cuda:N" or "cpu": the value of --device that repeats the run.
  bool host_reference = false;
  bool partial = false;    ///< The run was interrupted.
  std::string fallback{};  ///< What stood in for something that the subject lacked. The verdict line says it.
  double seconds = 0;
  std::vector<Result> results{};
  std::vector<std::string> unused_waivers{};  ///< Each is an id, and why.
  std::string started{};                      ///< As "2025-01-31T12:00:00Z".
  std::string commit{};                       ///< That of the working directory, if it is in a Git repository.

  std::size_t count(Status status) const;
  /// What repeats one result. It has no arguments if no command made it.
  Invocation replay_of(const Result& result) const;
};

}  // namespace halfcheck::verify
