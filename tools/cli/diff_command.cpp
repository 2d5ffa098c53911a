#include "tools/cli/commands.hpp"
#include "verify/report/json/stored_files.hpp"
#include "verify/report/gates/diff.hpp"

namespace halfcheck::cli {

ExitStatus diff_command(const std::vector<std::string>& paths, const Terminal& terminal) {
  if (paths.size() != 2) throw UsageError("diff takes two reports: the old one, then the new");
  const verify::Report before = read_report(paths[0]);
  const verify::Difference difference = diff(before, read_report(paths[1]));
  *terminal.out << difference.text;
  return difference.status();
}

}  // namespace halfcheck::cli
