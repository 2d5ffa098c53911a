#include "verify/api/function.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>

#include "tools/cli/commands.hpp"
#include "verify/scalar/check/options.hpp"
#include "verify/system/names.hpp"
#include "verify/scalar/check/scalar_check.hpp"
#include "verify/scalar/sweep/staged_sweep.hpp"
#include "verify/operations/instance_norm/checks.hpp"
#include "verify/operations/roi_pool/checks.hpp"
#include "verify/files/vectors/judge.hpp"

namespace halfcheck::python {
namespace {

using cli::OperationOptions;
using cli::UsageError;
using verify::Check;
using verify::Type;
using Shape = std::vector<std::size_t>;

verify::Subject scalar_subject(const verify::Operation& operation, Lender& lender) {
  const verify::Signature& signature = operation.signature;
  // A GPU sweeps 2^32 inputs in the time of two hundred calls.
  const bool is_brief = lender.target() == verify::Target::cuda && verify::is_judged_on_device(operation);
  const auto request_for = [signature](const verify::Batch& batch, const std::shared_ptr<void>& owner) {
    Request request{.results = {{signature.result, {batch.count}, batch.results}}};
    for (std::size_t k = 0; k < signature.arity; ++k) {
      request.operands.push_back(
          {signature.operands.at(k), {batch.count}, std::array{batch.a, batch.b, batch.c}.at(k), owner});
    }
    return request;
  };
  return {.target = lender.target(),
          .run = [=, &lender](const verify::Batch& batch) { lender.exchange(request_for(batch, nullptr)); },
          .lend = [=, &lender](const verify::Batch& batch,
                               const std::shared_ptr<void>& owner) { return lender.lend(request_for(batch, owner)); },
          .short_batches = is_brief ? 20 : verify::Subject::fewer_short_batches};
}

Shape shape_of(std::initializer_list<int> extents) { return {extents.begin(), extents.end()}; }
Shape planes_of(const RoiPoolShape& shape) {
  return shape_of({shape.images, shape.channels, shape.height, shape.width});
}
Shape bins_of(const RoiPoolShape& shape) {
  return shape_of({shape.rois, shape.channels, shape.pooled_height, shape.pooled_width});
}

template <class Call>
Request roi_pool_request(Type type, const Call& call) {
  return {.operands = {{type, planes_of(call.shape), call.input},
                       {call.box_type, shape_of({call.shape.rois, 5}), call.boxes}},
          .numbers = {static_cast<double>(call.shape.pooled_height), static_cast<double>(call.shape.pooled_width),
                      call.scale}};
}

std::vector<Check> roi_pool_checks(const Callable& callable, const OperationOptions& given, Lender& lender) {
  const Type type = callable.type;
  verify::roi_pool::Kernel kernel{
      .target = lender.target(),
      .type = type,
      .model = {roi_pool_contract(type, given), given.choice("--invalid-boxes", {"unjudged", "empty"}) == 1},
      .has_argmax = callable.has_argmax,
      .backward_repeats_forward = true};
  kernel.forward = [type, &lender](const verify::roi_pool::ForwardCall& call) {
    Request request = roi_pool_request(type, call);
    request.results = {{type, bins_of(call.shape), call.output}};
    if (call.argmax != nullptr) request.results.push_back({verify::I32::type, bins_of(call.shape), call.argmax});
    lender.exchange(std::move(request));
  };
  if (callable.has_backward) {
    kernel.backward = [type, &lender](const verify::roi_pool::BackwardCall& call) {
      Request request = roi_pool_request(type, call);
      request.is_backward = true;
      request.operands.push_back({type, bins_of(call.shape), call.grad_output});
      request.results = {{type, planes_of(call.shape), call.grad_input}};
      lender.exchange(std::move(request));
    };
  }
  return checks_of(kernel, callable.name);
}

Request instance_norm_request(const verify::instance_norm::NormCall& call) {
  const InstanceNorm& norm = call.norm;
  Shape shape{norm.images, norm.height, norm.width};
  if (norm.depth != 1) shape.insert(shape.begin() + 1, norm.depth);
  shape.insert(norm.layout == Layout::channels_last ? shape.end() : shape.begin() + 1, norm.channels);
  const auto per_element = [&](const void* data) { return Array{call.type, shape, data}; };
  const auto per_channel = [&](const void* data) { return Array{call.weights, {norm.channels}, data}; };

  Request request{.is_backward = call.grad_output != nullptr,
                  .operands = {per_element(call.input), per_channel(call.scale), per_channel(call.bias)},
                  .numbers = {norm.epsilon},
                  .results = {per_element(call.output)}};
  if (request.is_backward) {
    request.operands.push_back(per_element(call.grad_output));
    request.results = {per_element(call.grad_input), per_channel(call.grad_scale), per_channel(call.grad_bias)};
  }
  return request;
}

std::vector<Check> instance_norm_checks(const Callable& callable, const OperationOptions& given, Lender& lender) {
  verify::instance_norm::NormSubject subject{
      .target = lender.target(),
      .kernel =
          [&lender](const verify::instance_norm::NormCall& call) { lender.exchange(instance_norm_request(call)); },
      .variant = {.type = callable.type,
                  .weights = callable.weights,
                  .layout = chosen_layout(given),
                  .has_leaky_relu = false,
                  .takes_both_weights = false,
                  .takes_single_elements = callable.takes_single_elements},
      .contract = instance_norm_contract(given)};
  subject.name = callable.name + suffix_of(subject.variant);
  std::vector<Check> checks{make_check(subject)};
  if (callable.has_backward) {
    subject.variant.backward = true;
    subject.name = callable.name + suffix_of(subject.variant);
    checks.push_back(make_check(subject));
  }
  return checks;
}

}  // namespace

std::vector<std::string> operation_names() {
  std::vector<std::string> names{"instance_norm", "roi_pool"};
  for (const verify::Operation& operation : verify::operations()) names.push_back(operation.name);
  std::ranges::sort(names);
  return names;
}

const verify::Operation* scalar_named(const std::string& operation) {
  const verify::Operation* scalar = verify::find_operation(operation);
  if (scalar == nullptr && operation != "instance_norm" && operation != "roi_pool") {
    throw cli::unknown("operation", operation, operation_names());
  }
  return scalar;
}

Type type_named(const std::string& name) {
  using namespace verify;  // NOLINT(google-build-using-namespace): a list of its names
  for (const Type type : {F16::type, BF16::type, F32::type, F64::type, I8::type, I16::type, I32::type, I64::type,
                          U8::type, U16::type, U32::type, U64::type, Bool::type}) {
    if (cli::numpy_name(type) == name) return type;
  }
  throw UsageError(fmt::format("halfcheck has no type {}", name));
}

std::vector<Check> checks_of_callable(const std::string& operation, const Callable& callable,
                                      const OperationOptions& given, Lender& lender) {
  if (const verify::Operation* scalar = scalar_named(operation)) {
    return {
        verify::make_check({scalar, callable.name, scalar_contract(*scalar, given), scalar_subject(*scalar, lender)})};
  }
  return operation == "roi_pool" ? roi_pool_checks(callable, given, lender)
                                 : instance_norm_checks(callable, given, lender);
}

Check check_of_arrays(const std::string& operation, const OperationOptions& given, std::vector<verify::Tensor> arrays) {
  const verify::Operation* scalar = scalar_named(operation);
  if (scalar == nullptr) return operation == "roi_pool" ? judge_roi_pool(given) : judge_instance_norm(given);
  const bool is_whole =
      arrays.size() == scalar->signature.arity + 1 &&
      std::ranges::all_of(arrays, [&](const auto& array) { return array.size() == arrays.back().size(); });
  if (!is_whole) throw UsageError(fmt::format("the arrays do not fit {}", operation));
  return verify::check_of_arrays(*scalar, scalar_contract(*scalar, given).rules, std::move(arrays));
}

}  // namespace halfcheck::python
