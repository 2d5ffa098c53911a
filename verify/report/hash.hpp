#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace halfcheck::verify {

/// Folds `text` into `hash`. It tells versions of a source apart, and is not cryptographic.
std::uint64_t hashed(std::uint64_t hash, std::string_view text);

/// The same for the contents of a file, in constant memory. Anything but a regular file counts as empty.
std::uint64_t hashed_file(std::uint64_t hash, const std::filesystem::path& path);

/// As a report has it.
std::string hash_text(std::uint64_t hash);

}  // namespace halfcheck::verify
