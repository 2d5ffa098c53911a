#include "verify/subjects/code/shared_watch.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include <sys/mman.h>
#include "verify/scalar/domain/domain.hpp"

namespace halfcheck::verify {

/// All zeros is an idle one. Pages that are never touched take no memory.
struct alignas(64) SharedWatch::Slot {
  std::uint64_t steps;  ///< Odd during a call.
  Range consecutive;
  std::uint64_t patience;
  std::size_t listed_count;
  std::array<char, 200> label;
  std::array<Packed, 1 << 18> listed;
};

// Lanes of checks come and go with teams of their own, so there are more slots than threads at any one time.
SharedWatch::SharedWatch(int threads) : count_(std::size_t{2} * threads + 16) {
  void* memory =
      mmap(nullptr, count_ * sizeof(Slot), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "cannot map shared memory");
  slots_ = static_cast<Slot*>(memory);
}

SharedWatch::~SharedWatch() { munmap(slots_, count_ * sizeof(Slot)); }

SharedWatch::Slot& SharedWatch::own_slot() {
  // A child process has just one watch.
  thread_local const std::size_t position = taken_++;
  return slots_[position % count_];
}

std::uint64_t& SharedWatch::enter(const Call& call) {
  Slot& slot = own_slot();
  const bool is_listed = call.domain != nullptr && !call.domain->is_dense();
  slot.consecutive = is_listed ? Range{} : call.range;
  slot.patience = call.domain == nullptr ? call.range.size() >> 16 : 0;
  slot.listed_count = is_listed ? std::min(call.range.size(), slot.listed.size()) : 0;
  for (std::size_t i = 0; i < slot.listed_count; ++i) slot.listed[i] = call.domain->at(call.range.first + i);
  slot.label.at(call.label.copy(slot.label.data(), slot.label.size() - 1)) = 0;
  std::atomic_ref(slot.steps).store((slot.steps + 1) | 1, std::memory_order_release);
  return slot.steps;
}

void SharedWatch::leave() {
  Slot& slot = own_slot();
  std::atomic_ref(slot.steps).store((slot.steps | 1) + 1, std::memory_order_release);
}

std::vector<std::uint64_t> SharedWatch::open_numbers() const {
  std::vector<std::uint64_t> numbers;
  for (std::size_t i = 0; i < count_; ++i) {
    const std::uint64_t steps = std::atomic_ref(slots_[i].steps).load(std::memory_order_acquire);
    if (steps % 2 == 1) numbers.push_back(steps * count_ + i);
  }
  return numbers;
}

double SharedWatch::patience_with(std::uint64_t number) const {
  return static_cast<double>(std::clamp<std::uint64_t>(slots_[number % count_].patience, 1, 64));
}

std::vector<OpenCall> SharedWatch::open_calls() const {
  std::vector<OpenCall> calls;
  for (const std::uint64_t number : open_numbers()) {
    // The child may have written anywhere.
    const Slot& slot = slots_[number % count_];
    const auto listed = static_cast<std::ptrdiff_t>(std::min(slot.listed_count, slot.listed.size()));
    calls.push_back({number,
                     std::string(slot.label.begin(), std::ranges::find(slot.label, 0)),
                     {slot.listed.begin(), slot.listed.begin() + listed},
                     slot.consecutive});
  }
  std::ranges::sort(calls, {}, &OpenCall::first);
  return calls;
}

}  // namespace halfcheck::verify
