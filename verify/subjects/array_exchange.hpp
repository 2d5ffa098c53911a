#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "verify/run/device/device.hpp"
#include "verify/numbers/type.hpp"

namespace halfcheck::python {

/// An array in C order, on the subject's target.
struct Array {
  verify::Type type;
  std::vector<std::size_t> shape;
  const void* data = nullptr;
  std::shared_ptr<void> owner{};  ///< Python may hold an operand for as long as it likes.

  std::size_t bytes() const;
};

/// One call of the user's function.
struct Request {
  bool is_backward = false;
  std::vector<Array> operands{};
  std::vector<double> numbers{};
  std::vector<Array> results{};  ///< The callee sets where they lie. They last until its next call.
};

/// Hands arrays to a callee, one call at a time, and waits for what it returns.
class Lender {
 public:
  /// On a device, the callee must make `stream` wait for its results.
  Lender(verify::Target target, void* stream, std::function<void(Request&)> callee);

  verify::Target target() const { return target_; }

  /// Lends copies of the operands, and copies each result to the `data` that the request gives for it.
  void exchange(Request request);

  /// Lends the operands themselves, which have owners, and returns the one result where it lies.
  const void* lend(Request request);

 private:
  struct Block {
    std::size_t bytes;
    std::shared_ptr<void> memory;
  };

  std::shared_ptr<void> allocate(std::size_t bytes);
  void replace_with_copy(Array& operand);
  void copy(void* destination, const void* source, std::size_t bytes) const;
  void call(Request& request) const;

  verify::Target target_;
  void* stream_;
  std::function<void(Request&)> callee_;
  std::mutex turn_;
  std::vector<Block> blocks_;
};

}  // namespace halfcheck::python
