#pragma once

#include <memory>
#include <optional>

#include <boost/core/noncopyable.hpp>
#include "verify/operations/instance_norm/problem.hpp"

namespace halfcheck::verify::instance_norm {

/// The definition of instance norm. Every sum over a plane, and every difference that could cancel, is an exact
/// integer; only the square root and what follows it are rounded, to 50 digits. It shares no code with the reference
/// or the library. It keeps the sums of the planes that it has seen, so one thread at a time may use it.
class Oracle : boost::noncopyable {
 public:
  /// The problem must outlive it.
  explicit Oracle(const Problem& problem);
  ~Oracle();

  /// One element, as the nearest double. Nothing if it rests on a plane with a non-finite number or a zero divisor.
  std::optional<double> value(Role role, std::size_t index);

 private:
  struct Planes;
  const Problem* problem_;
  std::unique_ptr<Planes> planes_;
};

}  // namespace halfcheck::verify::instance_norm
