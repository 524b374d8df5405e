// The frame of every engine call: admit the streams, schedule the work, and join up the results.
#pragma once

#include "engine/scheduler.hpp"

namespace eigenwatch {

/// Runs `work(backend, batch, positions)` over the streams that `admit(position)` returns. An Error
/// from `admit` fails that stream alone.
template <class T, class Admit, class Work>
Results<T> run_fleet(Scheduler& scheduler, Streams given, Cost cost, Admit admit, Work work) {
  std::vector<Stream> streams(given.size(), Stream(View{}));
  std::vector<Outcome> outcomes(given.size());
  scheduler.pool().run([&] {
    parallel_for(std::ssize(given), [&](Index position) {
      try {
        streams[position] = admit(position);
      } catch (const Error& error) {
        outcomes[position].error = error;
      }
    });
  });

  Results<T> results(given.size());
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

}  // namespace eigenwatch
