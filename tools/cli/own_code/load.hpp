#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/cli/options.hpp"
#include "tools/cli/own_code/files.hpp"
#include "tools/cli/own_code/library.hpp"
#include "tools/cli/own_code/own_code.hpp"
#include "verify/abi/subjects.hpp"
#include "verify/operation/operation.hpp"

// Brings the user's code into this process, which must be a child that may crash. It stays loaded.
// A bad library or a missing symbol throws UsageError.
namespace halfcheck::cli {

/// What a report says of the user's code.
struct Provenance {
  std::string compiler{};
  std::string flags{};
  std::uint64_t hash = 0;
  std::vector<std::string> notes{};
};

struct LoadedScalars {
  /// One for each source. After a compile error, or without the GPU that they need, they have only their target.
  std::vector<verify::Subject> subjects{};
  std::string compile_error{};  ///< All that the compiler printed.
};

class Loader {
 public:
  /// Sets `context.device` when the code needs a GPU or could use one.
  Loader(const OwnCode& code, const CommonOptions& options, const ScratchFolder& folder, verify::RunContext& context)
      : code_(&code), options_(&options), folder_(&folder), context_(&context) {}

  LoadedScalars scalars(const verify::Operation& operation);
  verify::abi::Erased through_abi(const Source& source, const std::string& operation);

  const Provenance& provenance() const { return provenance_; }

 private:
  Library open(const std::string& path, bool apart);
  Library open_library(const Source& source, bool apart);
  verify::abi::Erased subject_in(const Library& library, const Source& source, const std::string& operation);
  verify::Subject library_subject(const Source& source, const verify::Operation& operation);
  void compile_all(const verify::Operation& operation, bool on_gpu, LoadedScalars& loaded);
  verify::Subject host_expression(const Source& source, const std::string& path, verify::Type result);
  bool takes_the_gpu(const LoadedScalars& loaded);

  const OwnCode* code_;
  const CommonOptions* options_;
  const ScratchFolder* folder_;
  verify::RunContext* context_;
  Provenance provenance_;
};

/// The line of a compiler's output that says most.
std::string first_error(const std::string& output);

}  // namespace halfcheck::cli
