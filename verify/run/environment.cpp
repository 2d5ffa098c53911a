#include "verify/run/environment.hpp"

#include <fstream>
#include <string>

#include "verify/build_info.hpp"

namespace halfcheck::verify {
namespace {

std::string cpu_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "unknown";
}

std::string or_none(const std::string& text) { return text.empty() ? "none" : text; }

}  // namespace

std::string_view version() { return build::version; }

Environment describe_environment(const Device& device, Isa isa) {
  static const std::string cpu = cpu_name();
  return {.halfcheck = build::version,
          .gpu = or_none(device.name),
          .driver = or_none(device.driver),
          .cuda = build::cuda,
          .compiler = build::compiler,
          .flags = build::flags,
          .cpu = cpu,
          .isa = std::string(name_of(isa))};
}

}  // namespace halfcheck::verify
