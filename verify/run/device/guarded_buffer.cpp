#include "verify/run/device/guarded_buffer.hpp"

#include <cstring>

namespace halfcheck::verify {
namespace {

bool is_filled(const std::byte* zone, std::byte value) {
  return zone[0] == value && std::memcmp(zone, zone + 1, GuardedBuffer::guard_bytes - 1) == 0;
}

}  // namespace

GuardedBuffer::GuardedBuffer(Target target, std::size_t capacity)
    : lines_((capacity + 2 * guard_bytes) / sizeof(Line) + 1) {
  if (target == Target::cuda) twin_ = DeviceBuffer(capacity + 2 * guard_bytes);
}

void GuardedBuffer::fill(std::size_t bytes, std::byte value) {
  bytes_ = bytes;
  fill_ = value;
  std::memset(block(), static_cast<int>(value), bytes + 2 * guard_bytes);
}

bool GuardedBuffer::guards_are_intact() const { return is_filled(block(), fill_) && is_filled(host() + bytes_, fill_); }

void GuardedBuffer::send(std::size_t bytes) {
  if (twin_.data() != nullptr) copy_to_device(on_target(), host(), bytes);
}

void GuardedBuffer::send() {
  if (twin_.data() != nullptr) copy_to_device(twin_.data(), block(), bytes_ + 2 * guard_bytes);
}

void GuardedBuffer::fetch() {
  if (twin_.data() != nullptr) copy_to_host(block(), twin_.data(), bytes_ + 2 * guard_bytes);
}

}  // namespace halfcheck::verify
