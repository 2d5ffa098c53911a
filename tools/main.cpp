#include <string>
#include <vector>

#include "tools/cli/command_line.hpp"

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  return static_cast<int>(halfcheck::cli::run(arguments, halfcheck::cli::Terminal::of_process()));
}
