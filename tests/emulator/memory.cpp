#include "emulator/memory.hpp"

#include <algorithm>
#include <csignal>
#include <map>
#include <memory>

#include "emulator/fault.hpp"

namespace eigenwatch::emulator {
namespace {

constexpr std::size_t allocation_alignment = 256;

struct State {
  std::map<const void*, std::unique_ptr<Allocation>> allocations;
  std::map<int, int> accesses;  // By device.
  struct sigaction earlier_handler{};
};

State& state();

// Says what the trap means, then lets the access repeat under the earlier handler.
void explain_trap(int /*signal*/, siginfo_t* trap, void* /*context*/) {
  const Allocation* const hit = find_allocation(trap->si_addr);
  if (hit != nullptr && hit->holds(trap->si_addr, 1)) {
    std::fputs("CUDA emulator: device memory touched by the host or another device\n", stderr);
  } else if (std::ranges::any_of(state().accesses, [](auto open) { return open.second > 0; })) {
    std::fputs("CUDA emulator: out of bounds: device code touched unmapped memory\n", stderr);
  }
  sigaction(SIGSEGV, &state().earlier_handler, nullptr);
}

State& state() {
  static State& instance = *[] {
    auto* const created = new State;
    struct sigaction action{};
    action.sa_sigaction = explain_trap;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &created->earlier_handler);
    return created;
  }();
  return instance;
}

template <class Visit>
void for_each_buffer(int device, const Visit& visit) {
  for (const auto& [start, allocation] : state().allocations) {
    if (allocation->on_device() && allocation->device == device) visit(allocation->buffer);
  }
}

}  // namespace

bool Allocation::holds(const void* pointer, std::size_t bytes) const {
  const std::size_t offset = static_cast<const std::byte*>(pointer) - buffer.data();
  return bytes <= buffer.size() - offset;
}

void* allocate(cudaMemoryType type, std::size_t bytes) {
  const int device = current_device();
  std::unique_ptr<Allocation> allocation(
      new Allocation{type, device, GuardedBuffer(bytes, allocation_alignment), {}});
  if (allocation->on_device()) allocation->buffer.set_accessible(state().accesses[device] > 0);
  void* const start = allocation->buffer.data();
  state().allocations.emplace(start, std::move(allocation));
  return start;
}

void release(cudaMemoryType type, void* pointer) {
  const auto found = state().allocations.find(pointer);
  if (found == state().allocations.end() || found->second->type != type) {
    fault("%p is freed twice, or by the wrong function", pointer);
  }
  if (!found->second->on_device()) found->second->buffer.check_red_zones("pinned memory");
  state().allocations.erase(found);
}

std::size_t free_device_bytes() {
  std::size_t used = 0;
  for_each_buffer(current_device(), [&](const GuardedBuffer& buffer) { used += buffer.size(); });
  return machine().memory - std::min(used, machine().memory);
}

const Allocation* find_allocation(const void* pointer) {
  const auto after = state().allocations.upper_bound(pointer);
  if (after == state().allocations.begin()) return nullptr;
  const Allocation& below = *std::prev(after)->second;
  return pointer <= below.buffer.data() + below.buffer.size() ? &below : nullptr;
}

DeviceAccess::DeviceAccess(int device) : device_(device) {
  if (state().accesses[device]++ > 0) return;
  for_each_buffer(device, [](const GuardedBuffer& buffer) { buffer.set_accessible(true); });
}

DeviceAccess::~DeviceAccess() {
  if (--state().accesses[device_] > 0) return;
  for_each_buffer(device_, [](const GuardedBuffer& buffer) {
    buffer.check_red_zones("device memory");
    buffer.set_accessible(false);
  });
}

}  // namespace eigenwatch::emulator
