#include "emulator/block.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>
#include <vector>

#include "emulator/fault.hpp"
#include "emulator/fiber.hpp"

namespace eigenwatch::emulator {
namespace {

enum class Stop { exit, block_barrier, warp_operation };

/// Why a thread is not running. Threads can go on together only where these match.
struct Wait {
  Stop stop = Stop::exit;
  Site site{"", 0};
  unsigned mask = 0;
  WarpOperation operation = nullptr;

  bool matches(const Wait& other) const {
    return stop == other.stop && site.line == other.site.line && mask == other.mask &&
           operation == other.operation;
  }
};

[[noreturn]] void run_threads_forever();

struct Thread {
  Fiber fiber{run_threads_forever};
  uint3 index{};
  Wait wait;
  void* slot = nullptr;
};

constexpr unsigned bit(int lane) { return 1U << lane; }

class Block {
 public:
  Block(const std::function<void()>& body, bool backwards);

  void run();

  void run_body() const { body_(); }
  int lane() const { return lane_; }
  int wait_for_block(bool vote, Site site);
  void wait_for_warp(unsigned mask, WarpOperation operation, void* slot, Site site);
  void pause(const Wait& wait);

 private:
  void run_warp(int warp);
  Fiber& next_fiber();
  unsigned complete_warp_operations();
  [[noreturn]] void report_divergence(const char* what, int waiting, int absent) const;

  Thread& thread(int number) const { return *pool_[number]; }
  Thread& in_warp(int lane) const { return thread(warp_start_ + lane); }

  // Fibers outlive blocks: making one costs a thousand times as much as switching to it.
  static inline auto& pool_ = *new std::vector<std::unique_ptr<Thread>>;

  const std::function<void()>& body_;
  const bool backwards_;
  const int threads_ = static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
  Fiber host_;
  int votes_ = 0;
  int tally_ = 0;

  int warp_start_ = 0;
  int lane_ = 0;
  unsigned present_ = 0;  // The last warp of a block may be short of lanes.
  unsigned ready_ = 0;
  unsigned meeting_ = 0;  // Waiting for a warp operation.
};

Block* running = nullptr;

void run_threads_forever() {
  while (true) {
    running->run_body();
    running->pause({});
  }
}

Block::Block(const std::function<void()>& body, bool backwards)
    : body_(body), backwards_(backwards) {
  while (std::ssize(pool_) < threads_) pool_.push_back(std::make_unique<Thread>());
  for (int number = 0; number < threads_; ++number) {
    const unsigned row = number / blockDim.x;
    thread(number).index = {number % blockDim.x, row % blockDim.y, row / blockDim.y};
  }
}

void Block::run() {
  const int warps = (threads_ + warpSize - 1) / warpSize;
  do {
    for (int turn = 0; turn < warps; ++turn) run_warp(backwards_ ? warps - 1 - turn : turn);
    for (int number = 1; number < threads_; ++number) {
      if (thread(number).wait.matches(thread(0).wait)) continue;
      const bool first_waits = thread(0).wait.stop != Stop::exit;
      report_divergence("barrier", first_waits ? 0 : number, first_waits ? number : 0);
    }
    tally_ = std::exchange(votes_, 0);
  } while (thread(0).wait.stop != Stop::exit);
}

void Block::run_warp(int warp) {
  warp_start_ = warp * warpSize;
  present_ = ~0U >> std::max(0, warp_start_ + warpSize - threads_);
  for (ready_ = present_; ready_ != 0; ready_ = complete_warp_operations()) {
    host_.switch_to(next_fiber());
  }
}

Fiber& Block::next_fiber() {
  if (ready_ == 0) return host_;
  lane_ = backwards_ ? warpSize - 1 - std::countl_zero(ready_) : std::countr_zero(ready_);
  ready_ &= ~bit(lane_);
  Thread& next = in_warp(lane_);
  threadIdx = next.index;
  return next.fiber;
}

// Lanes hand over to each other directly, which halves the number of switches.
void Block::pause(const Wait& wait) {
  Thread& self = in_warp(lane_);
  self.wait = wait;
  self.fiber.switch_to(next_fiber());
}

// Returns the lanes that may go on.
unsigned Block::complete_warp_operations() {
  unsigned released = 0;
  int waiting = 0;
  int absent = 0;
  for (unsigned left = meeting_; left != 0; left &= ~(released | bit(waiting))) {
    waiting = std::countr_zero(left);
    const Wait& wait = in_warp(waiting).wait;
    WarpSlots slots{};
    unsigned missing = wait.mask & present_;
    for (; missing != 0; missing &= missing - 1) {
      absent = std::countr_zero(missing);
      if (!in_warp(absent).wait.matches(wait)) break;
      slots[absent] = in_warp(absent).slot;
    }
    if (missing != 0) continue;
    wait.operation(slots);
    released |= wait.mask & present_;
  }
  if (meeting_ != 0 && released == 0) {
    report_divergence("warp operation", warp_start_ + waiting, warp_start_ + absent);
  }
  meeting_ &= ~released;
  return released;
}

int Block::wait_for_block(bool vote, Site site) {
  votes_ += vote ? 1 : 0;
  pause({Stop::block_barrier, site});
  return tally_;
}

void Block::wait_for_warp(unsigned mask, WarpOperation operation, void* slot, Site site) {
  if ((mask & bit(lane_)) == 0) {
    fault("%s:%d: lane %d is not in its own mask %#x", site.file, site.line, lane_, mask);
  }
  in_warp(lane_).slot = slot;
  meeting_ |= bit(lane_);
  pause({Stop::warp_operation, site, mask, operation});
}

void Block::report_divergence(const char* what, int waiting, int absent) const {
  const Site& here = thread(waiting).wait.site;
  const Wait& other = thread(absent).wait;
  if (other.stop == Stop::exit) {
    fault("%s:%d: divergent %s in block %u: thread %d waits, but thread %d has returned", here.file,
          here.line, what, blockIdx.x, waiting, absent);
  }
  fault("%s:%d: divergent %s in block %u: thread %d waits here, but thread %d at %s:%d", here.file,
        here.line, what, blockIdx.x, waiting, absent, other.site.file, other.site.line);
}

}  // namespace

void run_block(const std::function<void()>& thread, bool backwards) {
  Block block(thread, backwards);
  running = &block;
  block.run();
  running = nullptr;
}

int lane_index() { return running->lane(); }

int wait_for_block(bool vote, Site site) { return running->wait_for_block(vote, site); }

void wait_for_warp(unsigned mask, WarpOperation operation, void* slot, Site site) {
  running->wait_for_warp(mask, operation, slot, site);
}

}  // namespace eigenwatch::emulator
