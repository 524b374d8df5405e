#include "backend/cuda/arena.hpp"

#include <algorithm>

#include "backend/cuda/check.hpp"
#include "cuda/work.hpp"

namespace eigenwatch::cuda {

void Arena::reset() {
  top_ = {};
  if (blocks_.size() > 1) replace_idle_blocks(0);
}

std::byte* Arena::allocate_bytes(Index bytes) {
  constexpr Index alignment = 256;
  bytes = round_up(std::max<Index>(bytes, 1), alignment);
  if (top_.blocks == 0 || top_.in_last_block + bytes > blocks_[top_.blocks - 1].bytes) {
    if (top_.blocks == blocks_.size() || blocks_[top_.blocks].bytes < bytes) {
      replace_idle_blocks(bytes);
    }
    ++top_.blocks;
    top_.in_last_block = 0;
  }
  std::byte* memory = blocks_[top_.blocks - 1].memory.get() + top_.in_last_block;
  top_.in_last_block += bytes;
  return memory;
}

/// The new block is no smaller than those that it replaces, so the arena only ever grows.
void Arena::replace_idle_blocks(Index bytes) {
  Index idle = 0;
  for (std::size_t b = top_.blocks; b < blocks_.size(); ++b) idle += blocks_[b].bytes;
  if (idle > 0) check(cudaStreamSynchronize(stream_), "waiting to free device memory");
  blocks_.resize(top_.blocks);
  bytes = std::max(bytes, idle);
  blocks_.push_back({allocate_on_device(bytes), bytes});
}

}  // namespace eigenwatch::cuda
