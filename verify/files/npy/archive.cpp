#include "verify/files/npy/archive.hpp"

#include <algorithm>
#include <set>
#include <string_view>

#include <fmt/format.h>

#include "verify/files/npy/header.hpp"
#include "verify/system/names.hpp"
#include "verify/system/wording.hpp"

namespace halfcheck::verify {
namespace {

constexpr std::size_t most_keys_shown = 8;
constexpr std::size_t longest_key_shown = 120;

std::string list_of(const std::vector<std::string>& keys) {
  const std::size_t shown = std::min(keys.size(), most_keys_shown);
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) text += (i == 0 ? "" : ", ") + quoted_key(keys[i]);
  return shown == keys.size() ? text : fmt::format("{} and {} more", text, grouped(keys.size() - shown));
}

}  // namespace

std::string quoted_key(const std::string& key) {
  return fmt::format("'{}{}'", printable(key.substr(0, longest_key_shown)),
                     key.size() > longest_key_shown ? "..." : "");
}

std::size_t choose_key(const std::vector<std::string>& keys, const std::optional<std::string>& key) {
  if (keys.empty()) throw NpyError("it is an archive that holds no arrays");
  std::set<std::string_view> seen;
  for (const std::string& each : keys) {
    if (!seen.insert(each).second) throw NpyError(fmt::format("it has the key {} twice", quoted_key(each)));
  }
  if (!key && keys.size() == 1) return 0;
  if (!key) throw NpyError("it holds several arrays; name one as FILE:KEY. Its keys are " + list_of(keys));
  if (seen.contains(*key)) return std::ranges::find(keys, *key) - keys.begin();

  std::string message = fmt::format("it has no key {}; it has {}", quoted_key(*key), list_of(keys));
  if (keys.size() > most_keys_shown) {
    std::vector<std::string> shown(keys.size());
    std::ranges::transform(keys, shown.begin(), quoted_key);
    message += "; nearest: " + nearest_names(*key, shown);
  }
  throw NpyError(message);
}

}  // namespace halfcheck::verify
