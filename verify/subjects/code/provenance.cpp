#include "verify/subjects/code/provenance.hpp"

#include "verify/report/hash.hpp"
#include "verify/report/json/json.hpp"
#include "verify/system/files.hpp"

namespace halfcheck::verify {

void Provenance::add_file(const std::string& name, const std::filesystem::path& file) {
  const auto [entry, is_new] = files.try_emplace(as_utf8(name));
  if (is_new) entry->second = hash_text(hashed_file(0, file));
}

void Provenance::add_fallback(const std::string& sentence) {
  if (fallback.find(sentence) == std::string::npos) fallback += (fallback.empty() ? "" : " ") + sentence;
}

void Provenance::add_to(Report& report) const {
  Environment& environment = report.environment;
  if (!compiler.empty()) environment.compiler += "; subject: " + compiler;
  if (!flags.empty()) environment.flags += "; subject: " + flags;
  if (hash != 0) environment.source = hash_text(hash);
  environment.files = files;
  environment.variables = variables;
  report.fallback = fallback;
  for (Result& result : report.results) result.notes.insert(result.notes.end(), notes.begin(), notes.end());
}

}  // namespace halfcheck::verify
