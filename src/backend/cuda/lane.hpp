// One worker's resources on a device. Its work runs in order on one stream, while that of other
// lanes overlaps it.
#pragma once

#include <vector>

#include "backend/cuda/arena.hpp"
#include "backend/cuda/blas.hpp"
#include "backend/cuda/eigensolver.hpp"
#include "backend/cuda/mailbox.hpp"
#include "backend/cuda/pinned_ring.hpp"

namespace eigenwatch::cuda {

/// A lane's share of the device, in bytes.
struct Budget {
  Index resident;   ///< Rows that stay for the whole batch.
  Index page;       ///< Rows that pass through.
  Index scratch;    ///< Each of a step's intermediate results.
  Index workspace;  ///< The eigensolver's.

  /// `allowed` is EngineOptions::memory.
  static Budget of_one_lane(Index free_on_device, Index allowed);
};

struct LaneSettings {
  int ordinal;
  bool fast_float64;
  Budget budget;
};

/// Create and use it with its device current.
class Lane {
 public:
  explicit Lane(const LaneSettings& settings);
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() { drain(); }

  const LaneSettings& settings() const { return settings_; }
  const Budget& budget() const { return settings_.budget; }
  cudaStream_t stream() const { return stream_.get(); }
  Arena& arena() { return arena_; }
  Copies& copies() { return ring_.copies(); }
  const Blas& blas() const { return blas_; }
  Eigensolver& eigensolver() { return eigensolver_; }
  Mailbox& mailbox() { return mailbox_; }

  /// Returns the packing's place in the arena.
  std::byte* upload(const Packing& packing, const Mover& pack);
  void download(const Packing& packing, const std::byte* device, const Mover& unpack) {
    ring_.download(packing, device, unpack);
  }

  template <class T>
  T* upload(const std::vector<T>& values) {
    Packing packing;
    packing.add(std::ssize(values), sizeof(T));
    return reinterpret_cast<T*>(upload(packing, [&](Index, RowRange items, std::byte* pinned) {
      pack_items(values.data(), items, pinned);
    }));
  }

  template <class T>
  std::vector<T> download(const T* device, Index count) {
    std::vector<T> values(count);
    Packing packing;
    packing.add(count, sizeof(T));
    download(packing, reinterpret_cast<const std::byte*>(device),
             [&](Index, RowRange items, const std::byte* pinned) {
               unpack_items(pinned, items, sizeof(T), values.data());
             });
    return values;
  }

  void synchronize() const;
  /// Waits without throwing, so that a failure leaves no work queued.
  void drain() const noexcept;

 private:
  LaneSettings settings_;
  OwnedStream stream_;
  Arena arena_;
  PinnedRing ring_;
  Mailbox mailbox_;
  Blas blas_;
  Eigensolver eigensolver_;
};

}  // namespace eigenwatch::cuda
