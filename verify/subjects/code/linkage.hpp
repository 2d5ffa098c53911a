#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "verify/system/program.hpp"

// What the dynamic linker makes of a library.
namespace halfcheck::verify {

/// Shared objects, by the name that they are asked for by.
using SharedObjects = std::map<std::string, std::filesystem::path>;

struct Linkage {
  SharedObjects dependencies{};          ///< Direct or not.
  std::vector<std::string> undefined{};  ///< The symbols that neither it nor they define.
};

/// As in a program that has loaded nothing else. None of its code is run.
Linkage linkage_of(const std::filesystem::path& library, const ProgramLimits& limits);

/// All that is loaded in the namespace of `handle`; by default, in halfcheck's own.
SharedObjects loaded_objects(void* handle = nullptr);

/// The file that holds the code at `address`.
std::filesystem::path file_at(const void* address);

}  // namespace halfcheck::verify
