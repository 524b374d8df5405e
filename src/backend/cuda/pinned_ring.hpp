// Copies between pageable host memory and the device, through a few pinned slots: host threads pack
// or unpack one slot while the others are on the bus.
#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <vector>

#include "backend/backend.hpp"
#include "backend/cuda/resources.hpp"
#include "cuda/tuning.hpp"
#include "eigenwatch/view.hpp"

namespace eigenwatch::cuda {

/// Lays out many arrays, its parts, in one block of device memory, so that they travel together.
class Packing {
 public:
  static constexpr Index widest_alignment = 16;

  struct Part {
    Index offset;
    Index items;
    Index item_bytes;  ///< An item is never split.
  };

  /// Returns the part's offset. Parts are numbered in the order of these calls.
  Index add(Index items, Index item_bytes, Index alignment = widest_alignment);

  const std::vector<Part>& parts() const { return parts_; }
  Index bytes() const { return bytes_; }

 private:
  std::vector<Part> parts_;
  Index bytes_ = 0;
};

/// Moves some items of a part to or from `pinned`. It is called from several threads at once.
using Mover = std::function<void(Index part, RowRange items, std::byte* pinned)>;

template <class T>
void pack_items(const T* array, RowRange items, std::byte* pinned) {
  std::memcpy(pinned, static_cast<const void*>(array + items.first), items.count * sizeof(T));
}

inline void unpack_items(const std::byte* pinned, RowRange items, Index item_bytes, void* array) {
  std::memcpy(static_cast<std::byte*>(array) + items.first * item_bytes, pinned,
              items.count * item_bytes);
}

class PinnedRing {
 public:
  PinnedRing(Index slot_bytes, cudaStream_t stream);

  /// Returns once `pack` is done with the host's memory; the last copies are still queued.
  void upload(const Packing& packing, std::byte* device, const Mover& pack);
  /// Waits for the data, and so for all the work before it.
  void download(const Packing& packing, const std::byte* device, const Mover& unpack);

  Copies& copies() { return copies_; }

 private:
  /// Under a small budget, one wide row can be larger than a slot.
  void make_room(const Packing& packing);
  std::byte* slot(std::size_t turn) const;
  void copy(std::size_t turn, void* to, const void* from, Index bytes, cudaMemcpyKind kind);
  void wait(std::size_t turn) const;

  Index slot_bytes_;
  cudaStream_t stream_;
  PinnedMemory memory_;
  std::array<OwnedEvent, tuning::ring_slots> copied_;
  std::size_t next_upload_ = 0;
  Copies copies_;
};

}  // namespace eigenwatch::cuda
