#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "verify/run/request.hpp"
#include "verify/scalar/operation/operation.hpp"
#include "verify/subjects/abi.hpp"
#include "verify/subjects/code/library.hpp"
#include "verify/subjects/code/own_code.hpp"
#include "verify/subjects/code/provenance.hpp"
#include "verify/system/files.hpp"

// Brings the user's code into this process, which must be a child that may crash. It stays loaded.
// A bad library or a missing symbol throws UsageError.
namespace halfcheck::verify {

struct LoadedScalars {
  /// One for each source. After a compile error, or without the GPU that they need, they have only their target.
  std::vector<Subject> subjects{};
  std::string compile_error{};  ///< All that the compiler printed.
};

class Loader {
 public:
  /// Sets `context.device` when the code needs a GPU or could use one.
  Loader(const OwnCode& code, const RunRequest& request, const ScratchFolder& folder, RunContext& context);

  LoadedScalars scalars(const Operation& operation);
  abi::Erased through_abi(const Source& source, const std::string& operation);

  /// So far: the code may load more as it runs.
  const Provenance& provenance();

 private:
  struct Offered {
    Library library;
    abi::Erased subject;
  };

  Linkage record_linkage(const Source& source, const std::filesystem::path& file);
  Library open(const std::filesystem::path& file, const Linkage& linkage, bool apart);
  Library open_library(const Source& source, const Linkage& linkage, bool apart);
  Offered offered_by(const Source& source, const std::string& operation);
  abi::Erased subject_in(const Library& library, const Source& source, const std::string& operation);
  Subject library_subject(const Source& source, const Operation& operation);
  void compile_all(const Operation& operation, bool on_gpu, LoadedScalars& loaded);
  Subject host_expression(const Source& source, const std::string& path, const Signature& signature);
  bool takes_the_gpu(const LoadedScalars& loaded);

  const OwnCode* code_;
  const RunRequest* request_;
  const ScratchFolder* folder_;
  RunContext* context_;
  ProgramLimits limits_;
  SharedObjects halfchecks_own_ = loaded_objects();
  std::set<std::filesystem::path> recorded_;  ///< The files that `provenance_` has under the name of their role.
  std::vector<Library> libraries_;
  Provenance provenance_;
};

/// The line of a compiler's output that says most.
std::string first_error(const std::string& output);

}  // namespace halfcheck::verify
