#include "verify/scalar/diagnosis/small_format_faults.hpp"

#include <cmath>

#include <fmt/format.h>

#include "verify/numbers/text.hpp"
#include "verify/numbers/value.hpp"

namespace halfcheck::verify {
namespace {

const Operation* conversion(Type from, Type to) { return find_operation(name_of(from) + "_to_" + name_of(to)); }

DepartureKind of_saturation(Format format, const Rules& rules) {
  DepartureKind kind;
  const auto add_limit = [&](const std::string& name, Quirks::Limit limit) {
    kind.push_back({name, [limit](FaultModel& model) {
                      model.rules.saturates = false;
                      model.quirks.limit = limit;
                    }});
  };
  const double largest = to_double(format, format.max_finite());
  if (format.has_nan) {
    kind.push_back({rules.saturates ? "does not saturate" : "saturates",
                    [saturates = !rules.saturates](FaultModel& model) { model.rules.saturates = saturates; }});
    add_limit("saturates an overflow, but not an infinity", {largest, format.max_finite(), true});
  }
  if (format.has_infinity || format.is_positive) return kind;

  // IEEE 754 would keep the top binade for infinity and NaN.
  const double top = to_double(format, format.infinity());
  const double below = to_double(format, format.infinity() - 1);
  add_limit(fmt::format("saturates early, at {}", below), {below, format.infinity() - 1});
  for (const double from : {top, (below + top) / 2})
    add_limit(fmt::format("saturates early: from {} up it gives {}", from, largest), {from, format.max_finite()});
  add_limit(fmt::format("saturates early: above {} it gives {}", below, largest),
            {std::nextafter(below, top), format.max_finite()});
  return kind;
}

/// Each has another operation give the result.
DepartureKind of_other_formats(const Signature& signature) {
  const Type from = signature.operands[0];
  const Type to = signature.result;
  const Type small = to.is_small_float() ? to : from;
  DepartureKind kind;
  const auto add = [&](const std::string& name, const Operation* first, const Operation* last) {
    kind.push_back({name, [=](FaultModel& model) {
                      model.quirks.first_step = first;
                      model.quirks.last_step = last;
                    }});
  };
  for (const FormatRow& row : formats) {
    const Type other = type_of(row.format);
    if (other.bits == 16 && from.bits > 16) {
      add(fmt::format("rounds twice, by way of {}", other == F16::type ? "half" : row.numpy_name),
          conversion(from, other), conversion(other, to));
    } else if (other.bits == small.bits && other != small && other.format.is_positive == small.format.is_positive) {
      const bool is_variant = other.format.exponent_bits == small.format.exponent_bits;
      add(fmt::format("has the {}, {}", is_variant ? "bias of the other variant" : "fields of another format",
                      row.name),
          nullptr, small == to ? conversion(from, other) : conversion(other, to));
    }
  }
  return kind;
}

}  // namespace

void add_small_format_faults(const Operation& operation, const Rules& rules, std::vector<DepartureKind>& kinds) {
  const Type result = operation.signature.result;
  // First, since truncation would also explain a few overflows.
  if (result.is_small_float()) kinds.insert(kinds.begin(), of_saturation(result.format, rules));
  kinds.push_back(of_other_formats(operation.signature));
}

}  // namespace halfcheck::verify
