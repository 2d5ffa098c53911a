#include "verify/subjects/code/load.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <sstream>

#include <fmt/format.h>
#include <halfcheck/detail/dense.hpp>
#include <halfcheck/limits.hpp>

#include "verify/compilers/find_compiler.hpp"
#include "verify/report/hash.hpp"
#include "verify/run/device/cubin.hpp"
#include "verify/scalar/sweep/staged_sweep.hpp"
#include "verify/subjects/code/compile.hpp"
#include "verify/subjects/code/expression_source.hpp"
#include "verify/system/terminal.hpp"

namespace halfcheck::verify {
namespace {

namespace fs = std::filesystem;

Subject device_expression(const Device& device, const std::string& path, const Signature& signature) {
  const CubinKernel kernel(device, path, run_symbol);
  const auto run = [kernel](Batch batch) {
    std::array<void*, 5> arguments{static_cast<void*>(&batch.a), static_cast<void*>(&batch.b),
                                   static_cast<void*>(&batch.c), static_cast<void*>(&batch.results), &batch.count};
    kernel.launch(batch.count, arguments);
  };
  Subject subject{.target = Target::cuda, .run = run, .short_batches = 0};
  if (!fits_slabs(signature)) return subject;
  static_assert(CubinKernel::block_threads == halfcheck::detail::DenseBatch::block_threads);
  subject.run_dense = [dense = kernel.sibling(dense_symbol)](halfcheck::detail::DenseBatch batch) {
    std::array<void*, 1> arguments{&batch};
    dense.launch(batch.threads, arguments);
  };
  return subject;
}

/// The loop is the compiler's to vectorise, so the watch hears of it only between stretches. The last one has the tail.
Subject in_stretches(void* address, const Signature& signature) {
  using Run = void (*)(const void*, const void*, const void*, void*, std::size_t);
  return {.run = [run = reinterpret_cast<Run>(address), signature](const Batch& batch) {
    constexpr std::size_t stretch = 256;
    Pulse pulse;
    for (std::size_t first = 0, count = 0; first < batch.count; first += count, pulse()) {
      count = batch.count - first < 2 * stretch ? batch.count - first : stretch;
      const auto from = [&](const void* array, std::size_t k) -> const void* {
        return k < signature.arity ? static_cast<const std::byte*>(array) + first * signature.operands.at(k).bytes()
                                   : nullptr;
      };
      run(from(batch.a, 0), from(batch.b, 1), from(batch.c, 2),
          static_cast<std::byte*>(batch.results) + first * signature.result.bytes(), count);
    }
  }};
}

/// The names of the dependencies for which halfcheck's namespace already has another file.
std::vector<std::string> clashes_of(const Linkage& linkage) {
  const SharedObjects loaded = loaded_objects();
  std::vector<std::string> names;
  for (const auto& [name, file] : linkage.dependencies) {
    const auto other = loaded.find(name);
    std::error_code ignored;
    if (other != loaded.end() && !fs::equivalent(other->second, file, ignored)) names.push_back(name);
  }
  return names;
}

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

/// A report has the driver's version, and shards may have loaded different parts of it.
bool is_of_the_driver(std::string_view name) { return starts_with_any(name, {"libcuda.so", "libnvidia-"}); }

}  // namespace

std::string first_error(const std::string& output) {
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    if (line.find("error") != std::string::npos || line.find("fatal") != std::string::npos) return line;
  }
  return output.substr(0, output.find('\n'));
}

Loader::Loader(const OwnCode& code, const RunRequest& request, const ScratchFolder& folder, RunContext& context)
    : code_(&code), request_(&request), folder_(&folder), context_(&context), limits_(compiler_limits(request)) {
  // A limit that suits one call of a subject is too short for a compiler at work.
  limits_.seconds_if_busy = 20;
}

const Provenance& Loader::provenance() {
  for (const Library& library : libraries_) {
    for (const auto& [name, file] : library.neighbours()) {
      if (!halfchecks_own_.contains(name) && !is_of_the_driver(name) && !recorded_.contains(fs::weakly_canonical(file)))
        provenance_.add_file(name, file);
    }
  }
  return provenance_;
}

Linkage Loader::record_linkage(const Source& source, const fs::path& file) {
  if (source.library) provenance_.hash = hashed(hashed_file(provenance_.hash, file), source.symbol.value_or(""));
  const auto record = [&](const std::string& name, const fs::path& path) {
    provenance_.add_file(name, path);
    recorded_.insert(fs::weakly_canonical(path));
  };
  std::error_code error;
  if (fs::exists(file, error) && !fs::is_regular_file(file, error))
    throw UsageError(file.string() + " is not a plain file");
  Linkage linkage = linkage_of(fs::absolute(file), limits_);
  record(source.option(source.library ? "lib" : "expr"), file);
  const std::string search_path(environment_variable("LD_LIBRARY_PATH"));
  for (const auto& [name, dependency] : linkage.dependencies) {
    if (is_of_the_driver(name)) continue;
    record((source.is_other ? "other " : "") + name, dependency);
    const auto ours = halfchecks_own_.find(name);
    if (ours == halfchecks_own_.end() || !fs::equivalent(ours->second, dependency, error))
      provenance_.hash = hashed_file(provenance_.hash, dependency);
    std::istringstream folders(search_path);
    for (std::string folder; std::getline(folders, folder, ':');) {
      if (fs::equivalent(fs::path(folder) / name, dependency, error))
        provenance_.variables["LD_LIBRARY_PATH"] = search_path;
    }
  }
  return linkage;
}

Library Loader::open(const fs::path& file, const Linkage& linkage, bool apart) {
  const Library& library = libraries_.emplace_back(file, apart, *context_);
  if (library.sets_mode()) provenance_.notes.emplace_back("loading it changes the host's floating-point mode");
  for (const std::string& symbol : linkage.undefined) {
    const fs::path provider = Library::provider_of(symbol);
    if (provider.empty() || provenance_.files.contains(provider.filename())) continue;
    provenance_.add_file(provider.filename(), provider);
    provenance_.add_fallback(
        fmt::format("It links nothing that defines {}, which was taken from {}.", symbol, provider.string()));
  }
  return library;
}

Library Loader::open_library(const Source& source, const Linkage& linkage, bool apart) {
  try {
    return open(*source.library, linkage, apart);
  } catch (const std::invalid_argument& error) {
    throw UsageError(fmt::format("cannot load {}: {}", source.option("lib"), error.what()));
  }
}

Loader::Offered Loader::offered_by(const Source& source, const std::string& operation) {
  const Linkage linkage = record_linkage(source, *source.library);
  const std::vector<std::string> clashes = clashes_of(linkage);
  const Library first = open_library(source, linkage, source.is_other || !clashes.empty());
  const abi::Erased given = subject_in(first, source, operation);
  if (!first.is_apart() || given.subject.target != HALFCHECK_ON_CUDA) return {first, given};

  // A namespace of its own would have a CUDA driver of its own, which knows nothing of our memory.
  for (const std::string& name : clashes) {
    if (!starts_with_any(name, {"libstdc++.so", "libgcc_s.so", "libgomp.so"})) {
      throw UsageError(fmt::format(
          "{} needs another {} than is already loaded, and on a GPU they would share one; {}", *source.library, name,
          source.is_other ? "sweep each with --json, and diff the reports" : "put its folder in LD_LIBRARY_PATH"));
    }
    provenance_.add_fallback(fmt::format("Its host code ran with halfcheck's {}, and not with its own.", name));
  }
  if (source.is_other)
    provenance_.notes.emplace_back("on a GPU the two libraries share inline variables of the host that have one name");
  const Library second = open_library(source, linkage, false);
  return {second, subject_in(second, source, operation)};
}

abi::Erased Loader::through_abi(const Source& source, const std::string& operation) {
  return offered_by(source, operation).subject;
}

abi::Erased Loader::subject_in(const Library& library, const Source& source, const std::string& operation) {
  void* const entry = library.find("halfcheck_subject_for");
  if (entry == nullptr) {
    throw UsageError(fmt::format("{} does not export halfcheck_subject_for; for a plain C function, give {}",
                                 *source.library, source.option("symbol")));
  }
  enter(context_->watch, {.label = "halfcheck_subject_for"});
  const halfcheck_subject* subject = reinterpret_cast<decltype(&halfcheck_subject_for)>(entry)(operation.c_str());
  leave(context_->watch);
  if (subject == nullptr) throw UsageError(fmt::format("{} has no subject for {}", *source.library, operation));
  if (subject->abi < 1 || subject->abi > HALFCHECK_ABI) {
    throw UsageError(fmt::format("{} has ABI version {}, and this halfcheck loads versions 1 to {}", *source.library,
                                 subject->abi, HALFCHECK_ABI));
  }
  if (subject->target == HALFCHECK_ON_CUDA) context_->device = request_->device.find();
  abi::Erased given;
  std::memcpy(&given.subject, subject, subject->abi == 1 ? offsetof(halfcheck_subject, forward) : sizeof *subject);
  return given;
}

Subject Loader::library_subject(const Source& source, const Operation& operation) {
  if (!source.symbol) {
    const auto [library, given] = offered_by(source, operation.name);
    Subject subject = abi::scalar_subject(given);
    subject.takes_long_batches = true;
    subject.takes_misaligned = (given.subject.flags & HALFCHECK_NO_VIEWS) == 0;
    return subject.target == Target::cpu ? library.in_its_mode(subject) : subject;
  }
  const Linkage linkage = record_linkage(source, *source.library);
  const Library library = open_library(source, linkage, source.is_other || !clashes_of(linkage).empty());
  void* const address = library.find(*source.symbol);
  if (address == nullptr) {
    throw UsageError(
        fmt::format("{} does not export {}; in C++, declare it extern \"C\"", *source.library, *source.symbol));
  }
  return library.in_its_mode(abi::subject_of_symbol(operation.signature, address));
}

Subject Loader::host_expression(const Source& source, const std::string& path, const Signature& signature) {
  const Type result = signature.result;
  const Linkage linkage = record_linkage(source, path);
  std::optional<Library> library;
  try {
    // Two builds of one header would share its inline variables.
    const bool is_another_build = source.is_other && (code_->sources.front().library || !source.flags.empty());
    library = open(path, linkage, is_another_build || !clashes_of(linkage).empty());
  } catch (const NoExecError&) {
    throw std::runtime_error(
        fmt::format("compiled code cannot run from {}, which is mounted noexec; set TMPDIR to another folder",
                    temporary_folder().string()));
  } catch (const std::invalid_argument& error) {
    const std::string message = error.what();
    throw CompileError(fmt::format("error: {}; --flag=-lNAME links a library\n",
                                   message.starts_with(path) ? message.substr(path.size() + 2) : message));
  }
  void* const limits_of = library->find(limits_symbol);
  void* const run = library->find(run_symbol);
  if (limits_of == nullptr || run == nullptr) throw CompileError("error: these flags hide the expression's function\n");
  halfcheck::detail::Limits limits{};
  if (result.bits == 16 && result.is_floating() && reinterpret_cast<bool (*)(int*)>(limits_of)(limits.data())) {
    for (const std::string& fault : halfcheck::detail::faults_of(limits, result.format))
      provenance_.notes.push_back("its type's " + fault);
  }
  return library->in_its_mode(in_stretches(run, signature));
}

void Loader::compile_all(const Operation& operation, bool on_gpu, LoadedScalars& loaded) {
  const Provenance before = provenance_;
  loaded.compile_error.clear();
  for (std::size_t i = 0; i < code_->sources.size(); ++i) {
    if (!code_->sources[i].expression) continue;
    loaded.subjects[i] = {.target = on_gpu ? Target::cuda : Target::cpu};
    if ((on_gpu && !context_->device.is_ready()) || !loaded.compile_error.empty()) continue;
    try {
      const Compiled compiled = compile_expression(code_->sources[i], *code_, operation.signature,
                                                   on_gpu ? &context_->device : nullptr, *folder_, limits_);
      loaded.subjects[i] = on_gpu ? device_expression(context_->device, compiled.file, operation.signature)
                                  : host_expression(code_->sources[i], compiled.file, operation.signature);
      provenance_.compiler = compiled.compiler;
      const bool has_own_flags = !code_->sources[i].flags.empty() && !provenance_.flags.empty();
      provenance_.flags = (has_own_flags ? provenance_.flags + "; other: " : "") + compiled.flags;
      provenance_.hash = draw(provenance_.hash, compiled.hash);
    } catch (const CompileError& error) {
      loaded.compile_error = error.what();
      provenance_ = before;
    }
  }
}

/// Expressions follow the libraries beside them, so that `equiv` compares on one target unless it is told otherwise.
bool Loader::takes_the_gpu(const LoadedScalars& loaded) {
  const std::optional<Target> chosen = request_->device.target;
  const auto is_on_host = [](const Subject& subject) { return subject.run && subject.target == Target::cpu; };
  if (chosen == Target::cpu || (!chosen && std::ranges::any_of(loaded.subjects, is_on_host))) return false;
  context_->device = request_->device.find();
  return chosen || context_->device.state != Device::State::absent;
}

LoadedScalars Loader::scalars(const Operation& operation) {
  LoadedScalars loaded;
  for (const Source& source : code_->sources)
    loaded.subjects.push_back(source.library ? library_subject(source, operation) : Subject{});
  if (std::ranges::all_of(code_->sources, [](const Source& source) { return source.library.has_value(); }))
    return loaded;

  provenance_.variables.merge(compiler_variables());
  for (const std::string& header : code_->headers) {
    if (fs::is_regular_file(header)) provenance_.add_file("--include " + header, header);
  }
  const bool on_gpu = takes_the_gpu(loaded);
  compile_all(operation, on_gpu, loaded);
  if (!on_gpu || loaded.compile_error.empty() || request_->device.target) return loaded;
  LoadedScalars on_host = loaded;
  compile_all(operation, false, on_host);
  if (!on_host.compile_error.empty()) {
    loaded.compile_error += "\nFor the host:\n" + on_host.compile_error;
    return loaded;
  }
  provenance_.add_fallback("It ran on the host, since it does not compile for the GPU: " +
                           first_error(loaded.compile_error));
  return on_host;
}

}  // namespace halfcheck::verify
