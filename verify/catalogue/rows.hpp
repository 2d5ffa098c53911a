#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "verify/numbers/text.hpp"
#include "verify/scalar/check/scalar_row.hpp"
#include "verify/scalar/subject/host_subject.hpp"
#include "verify/scalar/subject/lane.hpp"

// What the files that list scalar subjects share. Each has one function here, which catalogue.cpp calls.
namespace halfcheck::verify {

using Rows = std::vector<ScalarCheck>;

/// The `name` function of a reference.
using OperationName = std::string (*)();

/// The low lane has the plain name, and the high lane is a variant.
std::string with_lane(std::string name, Lane lane);

ScalarCheck& add_row(Rows& rows, OperationName operation, std::string_view name, const Contract& contract,
                     const Routine& routine, Lane lane = Lane::low);

/// For a subject that is no Routine.
template <class Op>
ScalarCheck& add_row(Rows& rows, std::string_view name, const Contract& contract, Subject subject) {
  return rows.emplace_back(ScalarCheck{&operation_named(Op::name()), std::string(name), contract, std::move(subject)});
}

HALFCHECK_HOST_DEVICE constexpr Contract rounded(Contract contract, Rounding rounding) {
  contract.rules.rounding = rounding;
  return contract;
}

/// `subject`, with the rounding mode as its variant unless that is the default.
inline std::string with_mode(std::string subject, Rounding rounding) {
  return rounding == Rounding::nearest_even ? std::move(subject) : subject + "/" + std::string(name_of(rounding));
}

void add_cuda_conversions(Rows& rows);
void add_cuda_integer_conversions(Rows& rows);
void add_cuda_fp8(Rows& rows);
void add_cuda_fp6_and_fp4(Rows& rows);
void add_cuda_comparisons(Rows& rows);
void add_cuda_packed_comparisons(Rows& rows);
void add_cuda_arithmetic(Rows& rows);
void add_cuda_fused_arithmetic(Rows& rows);
void add_cuda_atomics(Rows& rows);
void add_cuda_functions(Rows& rows);
void add_library_rows(Rows& rows);
void add_f16c_rows(Rows& rows);
void add_float16_rows(Rows& rows);
void add_eigen_rows(Rows& rows);

}  // namespace halfcheck::verify
