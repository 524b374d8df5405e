// A lane's device memory, handed out as a stack. cudaMalloc and cudaFree stall the whole device, so
// the arena keeps what it has: once it has seen the largest batch, it calls neither.
#pragma once

#include <vector>

#include "backend/cuda/resources.hpp"

namespace eigenwatch::cuda {

/// All work on this memory must be on the one stream, whose order makes reuse safe without waiting.
class Arena {
  struct Top {
    std::size_t blocks = 0;  ///< In use; the last of them may have room.
    Index in_last_block = 0;
  };

 public:
  explicit Arena(cudaStream_t stream) : stream_(stream) {}

  /// Uninitialised, and aligned as by cudaMalloc.
  template <class T = std::byte>
  T* allocate(Index count) {
    return reinterpret_cast<T*>(allocate_bytes(count * Index{sizeof(T)}));
  }

  /// For Thrust, whose memory then lasts as long as the present Scope.
  auto for_temporaries() {
    return [this](Index bytes) -> void* { return allocate(bytes); };
  }

  /// Takes everything back, and joins scattered blocks into one.
  void reset();

  /// Takes back what was allocated during its life.
  class Scope {
   public:
    explicit Scope(Arena& arena) : arena_(arena), top_(arena.top_) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { arena_.top_ = top_; }

   private:
    Arena& arena_;
    Top top_;
  };

 private:
  struct Block {
    DeviceMemory memory;
    Index bytes = 0;
  };

  std::byte* allocate_bytes(Index bytes);
  void replace_idle_blocks(Index bytes);

  cudaStream_t stream_;
  std::vector<Block> blocks_;
  Top top_;
};

}  // namespace eigenwatch::cuda
