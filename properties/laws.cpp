#include <halfcheck/laws.hpp>

#include <memory>
#include <stdexcept>

#include "properties/instance_norm_laws.hpp"
#include "properties/roi_pool_laws.hpp"
#include "properties/scalar_laws.hpp"
#include "verify/api/translation.hpp"
#include "verify/numbers/text.hpp"
#include "verify/scalar/sweep/sweep.hpp"
#include "verify/subjects/abi.hpp"

namespace halfcheck {
namespace {

namespace api = verify::api;
using properties::ScalarFunction;

/// Where the subjects of some laws run. The laws keep it alive.
class Bench {
 public:
  const verify::RunContext& context_for(Target target) {
    if (target == Target::cuda && !std::exchange(needs_gpu_, true)) context_->device = verify::find_device(0);
    return *context_;
  }

  ScalarFunction function(const Operation& operation, const verify::Subject& subject) {
    return {operation.held()->signature,
            [operation, subject, &context = context_for(subject.target)](verify::Packed input) {
              return run_alone(*operation.held(), subject, input, context);
            }};
  }
  ScalarFunction function(const Operation& operation, const Subject& subject) {
    return function(operation, api::subject_for(*operation.held(), subject.erased()));
  }

  /// A GPU that is there but unusable is no reason to skip: the laws then fail.
  std::vector<Law> finish(std::vector<Law> laws) const {
    for (Law& law : laws) {
      law.body = [context = context_, body = std::move(law.body)] { body(); };
      if (needs_gpu_ && context_->device.state == verify::Device::State::absent)
        law.unavailable = context_->device.problem;
    }
    return laws;
  }

 private:
  std::shared_ptr<verify::RunContext> context_ = std::make_shared<verify::RunContext>();
  bool needs_gpu_ = false;
};

bool is_exact_everywhere(const Contract& contract) {
  return contract.max_ulp == 0 && contract.max_abs == 0 && !contract.range && !contract.finite;
}

}  // namespace

std::vector<Law> laws_of(const Operation& operation, const Subject& subject, const Contract& contract) {
  Bench bench;
  const verify::Operation& held = *operation.held();
  const std::vector<Law> laws =
      scalar_laws(held, api::contract_for(held, contract).rules, bench.function(operation, subject));
  return bench.finish(is_exact_everywhere(contract) ? laws : std::vector<Law>{});
}

std::vector<Law> packed_laws(const Operation& operation, const PackedSubject& packed, const Subject& scalar,
                             const Contract& contract) {
  Bench bench;
  std::vector<Law> laws;
  for (std::size_t lane = 0; lane < 2 && is_exact_everywhere(contract); ++lane) {
    laws.push_back(packed_equals_scalar(bench.function(operation, api::lane_for(*operation.held(), packed, lane)),
                                        bench.function(operation, scalar)));
    laws.back().name += lane == 0 ? ", in the low lane" : ", in the high lane";
  }
  return bench.finish(laws);
}

std::vector<Law> round_trip_laws(const Operation& widening, const Subject& widen, const Subject& narrow,
                                 const Contract& contract) {
  const verify::Operation& held = *widening.held();
  if (held.kind != verify::OperationKind::widening)
    throw std::invalid_argument(held.name + " is no widening, such as f16_to_f32");
  if (!is_exact_everywhere(contract) || contract.flush_subnormals) return {};
  const Operation narrowing(name_of(held.signature.result) + "_to_" + name_of(held.signature.operands[0]));
  Bench bench;
  return bench.finish({round_trip(bench.function(widening, widen), bench.function(narrowing, narrow))});
}

std::vector<Law> ordering_laws(const Subject& less, const Subject& equal, const Subject& greater, Format format) {
  if (format != binary16 && format != bfloat16) throw std::invalid_argument("comparisons are of binary16 or bfloat16");
  const std::string prefix = std::string(verify::row_of(format).name) + "_";
  Bench bench;
  const ScalarFunction lt = bench.function(prefix + "lt", less);
  const ScalarFunction eq = bench.function(prefix + "eq", equal);
  const ScalarFunction gt = bench.function(prefix + "gt", greater);
  return bench.finish(
      {exactly_one_relation(lt, eq, gt), mirrored(lt, gt), {"equality is commutative", mirrored(eq, eq).body}});
}

std::vector<Law> detail::laws_of(const ErasedRoiPool& kernel) {
  Bench bench;
  const verify::roi_pool::Kernel subject = verify::abi::roi_pool_kernel(kernel, kernel.contract);
  return bench.finish(properties::roi_pool_laws({subject, &bench.context_for(subject.target)}));
}

std::vector<Law> detail::laws_of(const ErasedInstanceNorm& kernel) {
  Bench bench;
  std::vector<Law> laws;
  const bool takes_both = kernel.takes_channels_first && kernel.takes_channels_last;
  for (const verify::instance_norm::NormSubject& subject : api::subjects_of(kernel)) {
    for (Law& law : properties::instance_norm_laws(subject, bench.context_for(subject.target), takes_both)) {
      law.name = subject.name + ": " + law.name;
      laws.push_back(std::move(law));
    }
  }
  return bench.finish(laws);
}

}  // namespace halfcheck
