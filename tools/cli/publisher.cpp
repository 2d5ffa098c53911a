#include "tools/cli/publisher.hpp"

#include <exception>

#include "verify/report/json.hpp"
#include "verify/report/summary.hpp"

namespace halfcheck::cli {

Publisher::Publisher(const std::optional<std::string>& json, const Terminal& terminal)
    : terminal_(&terminal), report_has_stdout_(json == "/dev/stdout") {
  try {
    if (json) json_.emplace(*json);
  } catch (const verify::OutputError& error) {
    throw UsageError(error.what());
  }
}

void Publisher::publish(const verify::Report& report, ExitStatus status, const std::string& postscript) const {
  // The file goes first, since a closed pipe can end the process; but its failure must not lose the summary.
  std::exception_ptr unwritten;
  try {
    if (json_) json_->write(verify::to_json(report));
  } catch (const verify::OutputError&) {
    unwritten = std::current_exception();
  }
  *(report_has_stdout_ ? terminal_->err : terminal_->out)
      << summary(report, status, terminal_->has_colour) << postscript;
  if (unwritten) std::rethrow_exception(unwritten);
}

}  // namespace halfcheck::cli
