// The frame of every engine call: admit the streams, schedule the work, and join up the results.
#pragma once

#include "core/isolation.hpp"
#include "engine/scheduler.hpp"

namespace eigenwatch {

/// Runs `work(backend, batch, positions)` over the streams that `admit(position)` returns. An Error
/// from `admit` fails that stream alone.
template <class T, class Admit, class Work>
Results<T> run_fleet(Scheduler& scheduler, Index count, Cost cost, Admit admit, Work work) {
  std::vector<Stream> streams(count, Stream(View{}));
  std::vector<Outcome> outcomes(count);
  scheduler.pool().run([&] {
    parallel_for(count, [&](Index position) {
      try {
        streams[position] = admit(position);
      } catch (...) {  // It may have read a source.
        outcomes[position].error = caught_error();
      }
    });
  });

  Results<T> results(count);
  const auto run_batch = [&](Backend& backend, Streams batch, Positions positions) {
    Results<T> done = work(backend, batch, positions);
    for (std::size_t s = 0; s < batch.size(); ++s) results[positions[s]] = std::move(done[s]);
  };
  scheduler.run({streams, {run_batch, cost}, outcomes});

  for (std::size_t s = 0; s < results.size(); ++s) {
    if (outcomes[s].error) results[s] = *outcomes[s].error;
    results[s].device = std::move(outcomes[s].device);
    if (!outcomes[s].note.empty()) results[s].notes.push_back(std::move(outcomes[s].note));
  }
  return results;
}

template <class T, class Admit, class Work>
Results<T> run_fleet(Scheduler& scheduler, Streams given, Cost cost, Admit admit, Work work) {
  return run_fleet<T>(scheduler, std::ssize(given), cost, admit, work);
}

/// for_each_isolated() on the engine's threads, for steps that may read a stream's source.
template <class T, class Step>
void for_each_on_host(Scheduler& scheduler, Results<T>& results,
                      const std::vector<Index>& positions, Step step) {
  if (positions.empty()) return;
  scheduler.pool().run([&] {
    for_each_isolated(results, positions, [&](Index s) {
      try {
        step(s);
      } catch (...) {
        throw caught_error();
      }
    });
  });
}

}  // namespace eigenwatch
