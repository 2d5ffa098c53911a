// A user's expression beside the built-in subject that it equals.
#include "tools/benchmark/measure.hpp"
#include "verify/report/json/json.hpp"
#include "verify/system/files.hpp"
#include "verify/system/program.hpp"

namespace halfcheck::bench {
namespace {

struct Timed {
  double command;  ///< From its start to its end.
  double check;
};

/// Runs the command that lies beside this program. It must come to that verdict on 2^`bits` inputs.
Timed timed(std::vector<std::string> arguments, verify::Status verdict = verify::Status::pass, int bits = 32) {
  const verify::ScratchFolder folder;
  arguments.insert(arguments.begin(), std::filesystem::read_symlink("/proc/self/exe").replace_filename("halfcheck"));
  arguments.insert(arguments.end(), {"--json", folder / "report.json"});
  verify::Finished finished;
  const double seconds = wall_seconds([&] { finished = verify::run_program(arguments); });
  if (!finished.succeeded && verdict == verify::Status::pass) throw std::logic_error(finished.output);
  const verify::Result result = verify::from_json(verify::read_file(folder / "report.json").value()).results.back();
  if (result.status != verdict) throw std::logic_error(finished.output);
  if (result.cases != std::uint64_t{1} << bits) throw std::logic_error(result.id + " left inputs out");
  return {seconds, result.seconds};
}

Timed sum_on_gpu() {
  gpu_context();
  return timed({"sweep", "f16_add", "--expr", "a + b", "--device", "cuda"});
}

double sum_against(const std::string& other, verify::Status verdict) {
  gpu_context();
  return timed({"equiv", "f16_add", "--expr", "a + b", "--other-expr", other, "--device", "cuda"}, verdict).check;
}

/// The time for 2^32 triples, from the 2^38 whose first operand lies between 1.25 and 1.3125.
double triples_on_gpu(std::vector<std::string> command) {
  gpu_context();
  command.insert(command.end(), {"f16_fma", "--expr", "__hfma(a, b, c)", "--device", "cuda", "--level", "deep",
                                 "--shard", "244/1024"});
  return timed(std::move(command), verify::Status::pass, 38).check / 64;
}

double narrowing_on_host(std::vector<std::string> command) {
  command.insert(command.end(), {"f32_to_f16", "--device", "cpu", "--include", "Eigen/Core", "--flag",
                                 std::string("-I") + HALFCHECK_EIGEN_INCLUDE, "--expr", "Eigen::half(a)"});
  return timed(std::move(command)).check;
}

void add_figures() {
  add_figure("gpu/expression/command", 3, [] { return sum_on_gpu().command; });
  add_figure("gpu/expression/check", 3, [] { return sum_on_gpu().check; });
  add_ratio("gpu/expression/command", "gpu/expression/check");
  add_figure("gpu/expression/equiv", 3, [] { return sum_against("b + a", verify::Status::pass); });
  add_figure("gpu/expression/equiv_failing", 3, [] { return sum_against("a * b", verify::Status::fail); });
  add_ratio("gpu/expression/equiv", "gpu/expression/check");
  add_ratio("gpu/expression/equiv_failing", "gpu/expression/check");
  add_figure("gpu/expression/triples", 1, [] { return triples_on_gpu({"sweep"}); });
  add_figure("gpu/expression/equiv_triples", 1,
             [] { return triples_on_gpu({"equiv", "--other-expr", "__hfma(b, a, c)"}); });
  add_ratio("gpu/expression/equiv_triples", "gpu/expression/triples");
  add_figure("cpu/expression/built_in", 3,
             [] { return timed({"audit", "--filter", "f32_to_f16/cpu/eigen", "--level", "full"}).check; });
  add_figure("cpu/expression/own", 3, [] { return narrowing_on_host({"sweep"}); });
  add_ratio("cpu/expression/own", "cpu/expression/built_in");
  add_figure("cpu/expression/equiv", 3, [] { return narrowing_on_host({"equiv", "--other-expr", "Eigen::half(a)"}); });
  add_ratio("cpu/expression/equiv", "cpu/expression/own");
}

[[maybe_unused]] const bool registered = at_start(add_figures);

}  // namespace
}  // namespace halfcheck::bench
