#include "verify/catalogue/rows.hpp"

namespace halfcheck::verify {

ScalarCheck& add_row(Rows& rows, OperationName operation, std::string_view name, const Contract& contract,
                     const Routine& routine, Lane lane) {
  return rows.emplace_back(
      ScalarCheck{&operation_named(operation()), with_lane(std::string(name), lane), contract, subject_of(routine)});
}

std::string with_lane(std::string name, Lane lane) {
  if (lane == Lane::high) name += name.find('/') == std::string::npos ? "/high" : "-high";
  return name;
}

}  // namespace halfcheck::verify
