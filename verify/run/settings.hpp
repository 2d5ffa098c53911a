#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "verify/system/errors.hpp"
#include "verify/files/npy/npy.hpp"

// The options of `judge` and `sweep` that depend on the operation, and the files that they name. Everything here throws
// UsageError.
namespace halfcheck::cli {

struct OperationOption {
  std::string_view name;
  std::string_view placeholder;
  std::string_view subject;  ///< What takes it: "scalars", "tensors", or one tensor operation.
  std::string_view help;
  std::string_view only_in = "judge";  ///< The one command that has it. Empty if both do.
};

std::span<const OperationOption> operation_option_list();

/// "float16", "uint8", "bool".
std::string numpy_name(verify::Type type);

/// An array, with the option and path that a message about it must name.
struct TensorFile : verify::NpyArray {
  std::string label;

  [[noreturn]] void refuse(std::string_view cause) const;
  void require_type(std::initializer_list<verify::Type> types) const;
  /// `meaning` says what the shape should be: "(rois, 5)".
  void require_rank(std::size_t least, std::size_t most, std::string_view meaning) const;
  /// `meaning` says where the shape comes from: "that of --input".
  void require_shape(const std::vector<std::size_t>& wanted, std::string_view meaning) const;
};

/// What the user gave, by the option's name: "--input". Asking for one that is absent says that it is needed.
class OperationOptions {
 public:
  void set(const std::string& name, const std::string& text) { given_[name] = text; }
  /// In place of a file.
  void set(const std::string& name, verify::NpyArray array) {
    given_[name].clear();
    arrays_[name] = std::move(array);
  }
  bool has(std::string_view name) const { return given_.contains(name); }

  const std::string& text(std::string_view name) const;
  /// The nearest double. It is finite.
  double number(std::string_view name) const;
  /// The position of the option's word among `words`. Without the option it is 0, so the default comes first.
  std::size_t choice(std::string_view name, const std::vector<std::string>& words) const;
  TensorFile tensor(std::string_view name) const;
  /// A hash of each tensor that has been read: of its type, its shape and its elements.
  const std::map<std::string, std::string>& hashes() const { return hashes_; }
  /// One hash of those among `names`, and of `parameters`.
  std::string hash_of(const std::vector<std::string>& names, const std::string& parameters) const;

  /// Refuses the options that `operation` does not take. `kind` is "scalars" or "tensors".
  void require_only_those_of(std::string_view kind, std::string_view operation) const;
  std::vector<std::string> files() const;

 private:
  std::map<std::string, std::string, std::less<>> given_;
  std::map<std::string, verify::NpyArray, std::less<>> arrays_;
  mutable std::map<std::string, std::string> hashes_;
};

}  // namespace halfcheck::cli
