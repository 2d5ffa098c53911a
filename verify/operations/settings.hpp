#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <array>
#include "verify/system/errors.hpp"
#include "verify/system/syntax.hpp"
#include "verify/tensor/tensor.hpp"

// Everything here throws UsageError.
namespace halfcheck::verify {

/// An option of `sweep` or `judge` that depends on the operation. The command's flags and Python's keywords are these.
struct Option {
  enum Use : std::uint8_t {
    command_judge = 1,
    command_sweep = 2,
    python_judge = 4,
    python_sweep = 8,
    judge = command_judge | python_judge,
    sweep = command_sweep | python_sweep,
    both = judge | sweep,
  };

  enum class Takes : std::uint8_t {
    word,
    data,  ///< A file from the command, and an array from Python.
    nothing,
    pair,    ///< Its text has a space between the two.
    shapes,  ///< Its text has semicolons between them.
    truth,   ///< "true" or "false"
  };

  std::string_view name;
  std::string_view placeholder;
  std::string_view help;
  unsigned uses = both;
  Takes takes = Takes::word;
};

constexpr Option data_option(std::string_view name, std::string_view help, unsigned uses = Option::judge) {
  return {name, "FILE", help, uses, Option::Takes::data};
}

/// A tensor of the user's, with the option and path that a message about it must name.
struct GivenTensor {
  Tensor tensor;
  std::string label;

  [[noreturn]] void refuse(std::string_view cause) const;
  void require_type(const std::vector<Type>& types) const;
  void require_elements() const;
  /// `axes` says what the shape should be: "rois", "5".
  void require_rank(std::size_t least, std::size_t most, const std::vector<std::string_view>& axes) const;
  /// `meaning` says where the shape comes from: "that of --input".
  void require_shape(const Extents& wanted, std::string_view meaning) const;
};

/// Of its type, its shape and its elements.
std::string hash_of(const Tensor& tensor);

/// What the user gave for the options, by their names. Asking for one that is absent says that it is needed.
class Settings {
 public:
  explicit Settings(Syntax syntax = Syntax::flags) : syntax_(syntax) {}

  void set(std::string_view name, const std::string& text) { given_[std::string(name)] = text; }
  /// In place of a file.
  void set(const std::string& name, Tensor tensor) {
    given_[name].clear();
    tensors_[name] = std::move(tensor);
  }

  /// The option as the user writes it.
  std::string spell(std::string_view name) const { return verify::spell(syntax_, name); }
  Syntax syntax() const { return syntax_; }

  bool has(std::string_view name) const { return given_.contains(name); }
  const std::string& text(std::string_view name) const;
  /// The nearest double. It is finite.
  double number(std::string_view name) const;
  /// Two numbers, which may be infinite.
  std::array<double, 2> pair(std::string_view name) const;
  /// The position of the option's word among `words`. Without the option it is 0, so the default comes first.
  std::size_t choice(std::string_view name, const std::vector<std::string>& words) const;
  bool takes_views() const { return choice("views", {"true", "false"}) == 0; }
  /// `stated_by` is the option that may state its type, and so say how to read raw bits, or floats that were widened.
  GivenTensor tensor(std::string_view name, const std::vector<Type>& types, std::string_view stated_by = "dtype") const;

  bool was_read(std::string_view name) const { return hashes_.contains(verify::spell(Syntax::flags, name)); }
  /// A hash of each tensor that has been read: of its type, its shape and its elements.
  const std::map<std::string, std::string>& hashes() const { return hashes_; }
  /// One hash of those among `names`, and of `parameters`.
  std::string hash_of(const std::vector<std::string>& names, const std::string& parameters) const;

 private:
  void take_stated_type(GivenTensor& given, std::string_view stated_by) const;

  Syntax syntax_;
  std::map<std::string, std::string, std::less<>> given_;
  std::map<std::string, Tensor, std::less<>> tensors_;
  mutable std::map<std::string, std::string> hashes_;
};

}  // namespace halfcheck::verify
