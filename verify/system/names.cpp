#include "verify/system/names.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>
#include <fnmatch.h>

namespace halfcheck::verify {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

bool matches(std::string_view glob, std::string_view id) {
  return fnmatch(std::string(glob).c_str(), std::string(id).c_str(), 0) == 0;
}

std::string nearest_names(std::string_view name, std::vector<std::string> valid) {
  constexpr std::size_t longest_name = 200;
  name = name.substr(0, longest_name);
  // Names that contain what was typed come first: a filter without its `*` is the commonest mistake.
  std::vector<std::pair<std::pair<bool, std::size_t>, std::string>> ranked;
  for (std::string& candidate : valid) {
    const std::pair rank{candidate.find(name) == std::string::npos, edit_distance(name, candidate)};
    ranked.emplace_back(rank, std::move(candidate));
  }
  std::ranges::sort(ranked);
  ranked.erase(std::ranges::unique(ranked).begin(), ranked.end());
  ranked.resize(std::min<std::size_t>(ranked.size(), 3));
  std::string text;
  for (std::size_t i = 0; i < ranked.size(); ++i) {
    if (i != 0) text += i + 1 == ranked.size() ? " or " : ", ";
    text += ranked[i].second;
  }
  return text;
}

UsageError unknown(std::string_view kind, std::string_view name, std::vector<std::string> valid) {
  return UsageError{fmt::format("unknown {} '{}'; nearest: {}", kind, name, nearest_names(name, std::move(valid)))};
}

}  // namespace halfcheck::verify
