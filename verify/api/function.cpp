#include "verify/api/function.hpp"

#include "verify/scalar/check/equivalence.hpp"
#include "verify/scalar/check/scalar_check.hpp"
#include "verify/scalar/sweep/staged_sweep.hpp"

namespace halfcheck::verify {
namespace {

Subject scalar_subject(const Operation& operation, const Settings& settings, ArrayExchange& exchange,
                       bool is_other = false) {
  // A GPU sweeps 2^32 inputs in the time of two hundred calls.
  const bool is_brief = exchange.target() == Target::cuda && is_judged_on_device(operation);
  const auto call_for = [signature = operation.signature, is_other](const Batch& batch,
                                                                    const std::shared_ptr<void>& owner) {
    TensorCall call{.results = {{{signature.result, {batch.count}}, batch.results}}, .is_for_other = is_other};
    for (std::size_t k = 0; k < signature.arity; ++k) {
      call.arguments.push_back(
          {{signature.operands.at(k), {batch.count}}, std::array{batch.a, batch.b, batch.c}.at(k), owner});
    }
    return call;
  };
  return {.target = exchange.target(),
          .run = [=, &exchange](const Batch& batch) { exchange.call_on_copies(call_for(batch, nullptr)); },
          .run_allocating =
              [=, &exchange](const Batch& batch, const std::shared_ptr<void>& owner) {
                return exchange.call_in_place(call_for(batch, owner));
              },
          .short_batches = is_brief ? 20 : Subject::fewer_short_batches,
          .takes_long_batches = true,
          .takes_misaligned = settings.takes_views()};
}

}  // namespace

TensorSubject served_by(ArrayExchange& exchange, TensorSubject subject) {
  subject.target = exchange.target();
  subject.takes_series = true;
  subject.kernel = [&exchange](const TensorCall& call) { exchange.call_on_copies(call); };
  return subject;
}

Check equivalence_of_functions(const Operation& operation, const std::string& name, ArrayExchange& exchange) {
  const Settings none;
  return equivalence_check(operation, name, scalar_subject(operation, none, exchange),
                           scalar_subject(operation, none, exchange, true));
}

std::vector<Check> checks_of_function(AnyOperation operation, TensorSubject subject, const Settings& settings,
                                      ArrayExchange& exchange) {
  if (const Operation* scalar = operation.scalar) {
    const ScalarCheck row{scalar, subject.name, scalar_contract(*scalar, settings),
                          scalar_subject(*scalar, settings, exchange)};
    Check check = make_check(row);
    check.lawful = row;
    return {check};
  }
  if (subject.has_backward && !operation.tensor->has_backward())
    throw UsageError(std::string(operation.tensor->name) + " has no backward pass");
  return operation.tensor->sweep(served_by(exchange, std::move(subject)), settings);
}

}  // namespace halfcheck::verify
