#include "tools/cli/own_code/load.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include <fmt/format.h>
#include <halfcheck/limits.hpp>

#include "tools/cli/own_code/compile.hpp"
#include "tools/cli/own_code/expression_source.hpp"
#include "verify/device/cubin.hpp"

namespace halfcheck::cli {
namespace {

using verify::Batch;
using verify::Subject;
using verify::Target;

Subject device_expression(const verify::Device& device, const std::string& path) {
  const auto run = [kernel = verify::CubinKernel(device, path, run_symbol)](Batch batch) {
    std::array<void*, 5> arguments{static_cast<void*>(&batch.a), static_cast<void*>(&batch.b),
                                   static_cast<void*>(&batch.c), static_cast<void*>(&batch.results), &batch.count};
    kernel.launch(batch.count, arguments);
  };
  return {.target = Target::cuda, .run = run, .short_batches = 0};
}

}  // namespace

std::string first_error(const std::string& output) {
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("error") != std::string::npos || line.find("fatal") != std::string::npos) return line;
  }
  return output.substr(0, output.find('\n'));
}

Library Loader::open(const std::string& path, bool apart) {
  const Library library(path, apart, *context_);
  if (library.sets_mode()) provenance_.notes.emplace_back("loading it changes the host's floating-point mode");
  return library;
}

Library Loader::open_library(const Source& source, bool apart) {
  provenance_.hash =
      hashed(hashed(provenance_.hash, read_file(*source.library).value_or("")), source.symbol.value_or(""));
  try {
    return open(*source.library, apart);
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("cannot load {}: {}", source.option("lib"), error.what()));
  }
}

verify::abi::Erased Loader::through_abi(const Source& source, const std::string& operation) {
  return subject_in(open_library(source, false), source, operation);
}

verify::abi::Erased Loader::subject_in(const Library& library, const Source& source, const std::string& operation) {
  void* const entry = library.find("halfcheck_subject_for");
  if (entry == nullptr) {
    throw UsageError(fmt::format("{} does not export halfcheck_subject_for; for a plain C function, give {}",
                                 *source.library, source.option("symbol")));
  }
  enter(context_->watch, {.label = "halfcheck_subject_for"});
  const halfcheck_subject* subject = reinterpret_cast<decltype(&halfcheck_subject_for)>(entry)(operation.c_str());
  leave(context_->watch);
  if (subject == nullptr) throw UsageError(fmt::format("{} has no subject for {}", *source.library, operation));
  if (subject->abi != HALFCHECK_ABI) {
    throw UsageError(fmt::format("{} has ABI version {}, and this halfcheck loads version {}", *source.library,
                                 subject->abi, HALFCHECK_ABI));
  }
  if (subject->target == HALFCHECK_ON_CUDA) context_->device = chosen_device(*options_);
  return {.subject = *subject};
}

Subject Loader::library_subject(const Source& source, const verify::Operation& operation) {
  const Library library = open_library(source, source.is_other);
  if (!source.symbol) {
    const verify::abi::Erased given = subject_in(library, source, operation.name);
    if (!source.is_other || given.subject.target != HALFCHECK_ON_CUDA)
      return library.in_its_mode(verify::abi::scalar_subject(given));
    // A namespace of its own would have a CUDA driver of its own, which knows nothing of our memory.
    if (const std::optional<std::string> name = library.clashing_dependency()) {
      throw UsageError(
          fmt::format("the two libraries need different files named {}, and on a GPU they would share one; "
                      "sweep each with --json, and diff the reports",
                      *name));
    }
    provenance_.notes.emplace_back("on a GPU the two libraries share inline variables of the host that have one name");
    return verify::abi::scalar_subject(through_abi(source, operation.name));
  }
  void* const address = library.find(*source.symbol);
  if (address == nullptr) {
    throw UsageError(
        fmt::format("{} does not export {}; in C++, declare it extern \"C\"", *source.library, *source.symbol));
  }
  return library.in_its_mode(verify::abi::subject_of_symbol(operation.signature, address));
}

Subject Loader::host_expression(const Source& source, const std::string& path, verify::Type result) {
  std::optional<Library> library;
  try {
    library = open(path, source.is_other && code_->sources.front().library);
  } catch (const std::invalid_argument& error) {
    const std::string message = error.what();
    throw CompileError(fmt::format("error: {}; --flag=-lNAME links a library\n",
                                   message.starts_with(path) ? message.substr(path.size() + 2) : message));
  }
  void* const limits_of = library->find(limits_symbol);
  void* const run = library->find(run_symbol);
  if (limits_of == nullptr || run == nullptr) throw CompileError("error: these flags hide the expression's function\n");
  detail::Limits limits{};
  if (result.is_floating() && reinterpret_cast<bool (*)(int*)>(limits_of)(limits.data())) {
    for (const std::string& fault : detail::faults_of(limits, result.format))
      provenance_.notes.push_back("its type's " + fault);
  }
  using Run = void (*)(const void*, const void*, const void*, void*, std::size_t);
  return library->in_its_mode({.run = [run = reinterpret_cast<Run>(run)](const Batch& batch) {
    run(batch.a, batch.b, batch.c, batch.results, batch.count);
  }});
}

void Loader::compile_all(const verify::Operation& operation, bool on_gpu, LoadedScalars& loaded) {
  const Provenance before = provenance_;
  loaded.compile_error.clear();
  for (std::size_t i = 0; i < code_->sources.size(); ++i) {
    if (!code_->sources[i].expression) continue;
    loaded.subjects[i] = {.target = on_gpu ? Target::cuda : Target::cpu};
    if ((on_gpu && !context_->device.is_ready()) || !loaded.compile_error.empty()) continue;
    try {
      const Compiled compiled = compile_expression(code_->sources[i], *code_, operation.signature,
                                                   on_gpu ? &context_->device : nullptr, *folder_);
      loaded.subjects[i] = on_gpu ? device_expression(context_->device, compiled.file)
                                  : host_expression(code_->sources[i], compiled.file, operation.signature.result);
      provenance_.compiler = compiled.compiler;
      provenance_.flags = compiled.flags;
      provenance_.hash = verify::draw(provenance_.hash, compiled.hash);
    } catch (const CompileError& error) {
      loaded.compile_error = error.what();
      provenance_ = before;
    }
  }
}

/// Expressions follow the libraries beside them, so that `equiv` compares on one target unless it is told otherwise.
bool Loader::takes_the_gpu(const LoadedScalars& loaded) {
  const std::optional<Target> chosen = chosen_target(*options_);
  const auto is_on_host = [](const Subject& subject) { return subject.run && subject.target == Target::cpu; };
  if (chosen == Target::cpu || (!chosen && std::ranges::any_of(loaded.subjects, is_on_host))) return false;
  context_->device = chosen_device(*options_);
  return chosen || context_->device.state != verify::Device::State::absent;
}

LoadedScalars Loader::scalars(const verify::Operation& operation) {
  LoadedScalars loaded;
  for (const Source& source : code_->sources)
    loaded.subjects.push_back(source.library ? library_subject(source, operation) : Subject{});
  if (std::ranges::all_of(code_->sources, [](const Source& source) { return source.library.has_value(); }))
    return loaded;

  const bool on_gpu = takes_the_gpu(loaded);
  compile_all(operation, on_gpu, loaded);
  if (!on_gpu || loaded.compile_error.empty() || chosen_target(*options_)) return loaded;
  LoadedScalars on_host = loaded;
  compile_all(operation, false, on_host);
  if (!on_host.compile_error.empty()) {
    loaded.compile_error += "\nFor the host:\n" + on_host.compile_error;
    return loaded;
  }
  provenance_.notes.push_back("it ran on the host, since it does not compile for the GPU: " +
                              first_error(loaded.compile_error));
  return on_host;
}

}  // namespace halfcheck::cli
