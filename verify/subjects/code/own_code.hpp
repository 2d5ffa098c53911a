#pragma once

#include <optional>
#include <string>
#include <vector>

// The user's code, as the command line names it.
namespace halfcheck::verify {

struct Source {
  bool is_other = false;
  std::optional<std::string> expression{};
  std::optional<std::string> library{};
  std::optional<std::string> symbol{};
  std::vector<std::string> flags{};  ///< They follow those that all sources share.

  /// "--expr" or "--other-expr"
  std::string option(const std::string& word) const { return (is_other ? "--other-" : "--") + word; }
};

struct OwnCode {
  std::vector<Source> sources{};
  std::vector<std::string> headers{};
  std::vector<std::string> flags{};
  bool as_bits = false;
};

}  // namespace halfcheck::verify
