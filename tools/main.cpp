#include <string>
#include <vector>

#include "tools/cli/command_line.hpp"
#include "verify/system/interrupt.hpp"

int main(int argc, char** argv) {
  halfcheck::verify::exit_on_interrupt();
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  return static_cast<int>(halfcheck::cli::run(arguments, halfcheck::verify::Terminal::of_process()));
}
