// Parallel reading whose message does not depend on which thread came first.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "core/parallel.hpp"
#include "eigenwatch/result.hpp"

namespace eigenwatch::io {

/// As parallel_for, but it throws the Error that a plain loop would have met.
void parallel_for_earliest_error(Index count, const auto& body) {
  std::mutex mutex;
  std::atomic<Index> failed_at = count;
  std::optional<Error> earliest;
  parallel_for(count, [&](Index i) {
    try {
      if (i < failed_at) body(i);
    } catch (const Error& error) {
      const std::scoped_lock lock(mutex);
      if (i > failed_at) return;
      failed_at = i;
      earliest = error;
    }
  });
  if (earliest) throw Error(*earliest);
}

}  // namespace eigenwatch::io
