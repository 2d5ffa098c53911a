#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "verify/run/request.hpp"
#include "verify/system/files.hpp"
#include "verify/subjects/code/library.hpp"
#include "verify/subjects/code/own_code.hpp"
#include "verify/subjects/code/provenance.hpp"
#include "verify/subjects/abi.hpp"
#include "verify/scalar/operation/operation.hpp"

// Brings the user's code into this process, which must be a child that may crash. It stays loaded.
// A bad library or a missing symbol throws UsageError.
namespace halfcheck::cli {

struct LoadedScalars {
  /// One for each source. After a compile error, or without the GPU that they need, they have only their target.
  std::vector<verify::Subject> subjects{};
  std::string compile_error{};  ///< All that the compiler printed.
};

class Loader {
 public:
  /// Sets `context.device` when the code needs a GPU or could use one.
  Loader(const OwnCode& code, const CommonOptions& options, const ScratchFolder& folder, verify::RunContext& context);

  LoadedScalars scalars(const verify::Operation& operation);
  verify::abi::Erased through_abi(const Source& source, const std::string& operation);

  /// So far: the code may load more as it runs.
  const Provenance& provenance();

 private:
  struct Offered {
    Library library;
    verify::abi::Erased subject;
  };

  Linkage record_linkage(const Source& source, const std::filesystem::path& file);
  Library open(const std::filesystem::path& file, const Linkage& linkage, bool apart);
  Library open_library(const Source& source, const Linkage& linkage, bool apart);
  Offered offered_by(const Source& source, const std::string& operation);
  verify::abi::Erased subject_in(const Library& library, const Source& source, const std::string& operation);
  verify::Subject library_subject(const Source& source, const verify::Operation& operation);
  void compile_all(const verify::Operation& operation, bool on_gpu, LoadedScalars& loaded);
  verify::Subject host_expression(const Source& source, const std::string& path, const verify::Signature& signature);
  bool takes_the_gpu(const LoadedScalars& loaded);

  const OwnCode* code_;
  const CommonOptions* options_;
  const ScratchFolder* folder_;
  verify::RunContext* context_;
  ProgramLimits limits_;
  SharedObjects halfchecks_own_ = loaded_objects();
  std::set<std::filesystem::path> recorded_;  ///< The files that `provenance_` has under the name of their role.
  std::vector<Library> libraries_;
  Provenance provenance_;
};

/// The line of a compiler's output that says most.
std::string first_error(const std::string& output);

}  // namespace halfcheck::cli
