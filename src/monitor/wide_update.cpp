#include "monitor/wide_update.hpp"

#include <fmt/core.h>

#include "core/isolation.hpp"
#include "methods/follow.hpp"
#include "monitor/fit.hpp"
#include "monitor/history.hpp"
#include "monitor/movement.hpp"

namespace eigenwatch {
namespace {

void adopt_refit(Result<Update>& update, Result<Model> refit, const Model& former) {
  Model &model = refit.value(), &kept = update.value().model;
  const Index sample_rows = kept.history.sample.rows;
  if (static_cast<double>(sample_rows) + 1 < weight_of(kept.history)) {
    update.notes.push_back(fmt::format("refitted on a sample of {} old and new rows", sample_rows));
  }
  if (model.options.method == Method::pca) follow(model.pca, former.pca);
  model.name = former.name;
  model.channels = former.channels;
  model.annotations = former.annotations;
  model.pca.gap_rows = kept.pca.gap_rows;
  model.pca.input_precision = std::min(model.pca.input_precision, former.pca.input_precision);
  if (model.is_wide()) {
    model.history = std::move(kept.history);
  } else {
    model.history.updates = kept.history.updates;
    model.history.alarm_evidence = kept.history.alarm_evidence;
  }
  kept = std::move(model);
  std::ranges::move(refit.notes, std::back_inserter(update.notes));
}

}  // namespace

void refit_from_samples(Backend& backend, const std::vector<Index>& chosen,
                        const std::function<const Model&(Index)>& former,
                        Results<Update>& updates) {
  std::vector<Matrix> samples;  // The new ones, then the former ones.
  for (const Index s : chosen) samples.push_back(updates[s].value().model.history.sample);
  for (const Index s : chosen) samples.push_back(former(s).history.sample);
  std::vector<Index> numbers = backend.add(samples);
  std::vector<MarginalsJob> passes;
  for (std::size_t i = 0; i < samples.size(); ++i)
    passes.push_back({{numbers[i], {0, samples[i].rows}}});
  const std::vector<Marginals> marginals = backend.marginals(passes);

  numbers.resize(chosen.size());
  std::vector<Stream> streams(numbers.back() + 1, Stream(View{}));
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    streams[numbers[i]] = Stream(samples[i]).with_channel_names(former(chosen[i]).channels.names);
  }
  Results<Model> refits =
      fit_models(backend, streams, numbers, former(chosen.front()).options,
                 [&](Index number) { return &former(chosen[place_in(numbers, number)]); });
  for_each_isolated(updates, chosen, [&](Index s) {
    const Index i = place_in(chosen, s);
    updates[s].value().movement.mean =
        largest_mean_shift(former(s).pca, marginals[chosen.size() + i], marginals[i]);
    adopt_refit(updates[s], std::move(refits[numbers[i]]), former(s));
  });
}

}  // namespace eigenwatch
