#include "eigenwatch/engine.hpp"

#include <fmt/core.h>

#include "core/isolation.hpp"
#include "engine/run_fleet.hpp"
#include "methods/decompositions.hpp"
#include "methods/fastica.hpp"
#include "methods/projections.hpp"

#include "monitor/apply.hpp"
#include "monitor/deviations.hpp"
#include "monitor/fit.hpp"
#include "monitor/match_channels.hpp"
#include "monitor/update.hpp"

namespace eigenwatch {
namespace {

void require_channels(const Stream& stream, Index limit) {
  if (stream.channels() == 0) throw Error(Status::bad_input, "there are no channels");
  if (stream.channels() > limit) {
    throw Error(
        Status::bad_input,
        fmt::format("there are {} channels, and the limit{} is {}; if each row is a sensor, "
                    "transpose the input",
                    stream.channels(),
                    limit < max_channels ? " for ICA and for textbook limits" : "", limit));
  }
}

/// Runs `work` over streams that are to be learnt from.
template <class T, class Work>
Results<T> learn(Scheduler& scheduler, Streams streams, Cost cost, Index channel_limit, Work work,
                 const Framing& framing = {}) {
  const auto admit = [&](Index position) {
    Stream rows = framed(streams[position], framing);
    require_channels(rows, channel_limit);
    return rows;
  };
  return run_fleet<T>(scheduler, streams, cost, admit, work);
}

using ModelOf = std::function<const Model&(Index position)>;

auto matching(Streams streams, const ModelOf& model_of) {
  return [streams, &model_of](Index position) {
    const Model& model = model_of(position);
    validate(model);
    const Framing& framing = model.options.framing;
    return framed(match_channels(unframed(model.channels, framing), streams[position]), framing);
  };
}

Results<Scores> score_fleet(Scheduler& scheduler, Streams streams, const ModelOf& model_of) {
  return run_fleet<Scores>(scheduler, streams, {2}, matching(streams, model_of),
                           [&](Backend& backend, Streams batch, Positions positions) {
                             return score_streams(backend, batch, [&](Index s) -> const Model& {
                               return model_of(positions[s]);
                             });
                           });
}

Results<Matrix> transform_fleet(Scheduler& scheduler, Streams streams, const ModelOf& model_of) {
  return run_fleet<Matrix>(scheduler, streams, {1}, matching(streams, model_of),
                           [&](Backend& backend, Streams batch, Positions positions) {
                             return map_streams(backend, batch, [&](Index s) {
                               return transform_of(model_of(positions[s]));
                             });
                           });
}

Results<Matrix> map_fleet(Scheduler& scheduler, Streams streams, Index channels,
                          const Mapping& mapping) {
  const auto admit = [&](Index position) {
    if (streams[position].channels() == channels) return streams[position];
    throw Error(Status::wrong_channels, fmt::format("{} columns are needed, and this stream has {}",
                                                    channels, streams[position].channels()));
  };
  return run_fleet<Matrix>(scheduler, streams, {1}, admit,
                           [&](Backend& backend, Streams batch, Positions) {
                             return map_streams(backend, batch, [&](Index) { return mapping; });
                           });
}

/// Whitening, and a few iterations of four passes' work each.
constexpr Cost fastica_cost{.passes = 20, .copies = 1};
/// Some tens of iterations, each of two products with a few signatures.
constexpr Cost factors_cost{.passes = 50, .width = 16};

Results<Ica> fastica_fleet(Scheduler& scheduler, Streams streams, const IcaOptions& options,
                           const IcaRefs& warm_starts) {
  validate(options);
  for (const Ica& start : warm_starts) validate(start);
  return learn<Ica>(scheduler, streams, fastica_cost, max_covariance_channels,
                    [&](Backend& backend, Streams batch, Positions positions) {
                      return fastica(backend, batch, options, [&](Index s) {
                        return warm_starts.empty() ? nullptr : &warm_starts[positions[s]].get();
                      });
                    });
}

void require_one_each(std::size_t models, const Fleet& fleet) {
  if (models == fleet.streams().size()) return;
  throw std::invalid_argument(
      fmt::format("there are {} models for {} streams", models, fleet.streams().size()));
}

}  // namespace

Engine::Engine(const EngineOptions& options) : scheduler_(std::make_unique<Scheduler>(options)) {}
Engine::~Engine() = default;
Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;

Usage Engine::usage() const { return scheduler_->usage(); }

Results<Pca> Engine::pca(const Fleet& fleet, const PcaOptions& options) const {
  validate(options);
  return learn<Pca>(*scheduler_, fleet.streams(), {1}, max_channels,
                    [&](Backend& backend, Streams batch, Positions) {
                      return principal_components(backend, batch, options);
                    });
}

Results<Factors> Engine::factorise(const Fleet& fleet, const FitOptions& options) const {
  validate(options);
  if (!has_factors(options.method))
    throw std::invalid_argument("factorise takes mfica, fa, nmf or positive_pca");
  return learn<Factors>(
      *scheduler_, fleet.streams(), factors_cost, max_channels,
      [&](Backend& backend, Streams batch, Positions) {
        return factors_of(backend, batch, options);
      },
      options.framing);
}

Results<Ica> Engine::fastica(const Fleet& fleet, const IcaOptions& options) const {
  return fastica_fleet(*scheduler_, fleet.streams(), options, {});
}

Results<Ica> Engine::fastica(const Fleet& fleet, const IcaOptions& options,
                             const IcaRefs& warm_starts) const {
  require_one_each(warm_starts.size(), fleet);
  return fastica_fleet(*scheduler_, fleet.streams(), options, warm_starts);
}

Results<Model> Engine::fit(const Fleet& healthy, const FitOptions& options) const {
  validate(options);
  const bool ica = options.method == Method::ica;
  const Cost cost = has_factors(options.method) ? factors_cost : ica ? fastica_cost : Cost{2};
  const bool needs_covariance = ica || options.limits == LimitRule::textbook;
  return learn<Model>(
      *scheduler_, healthy.streams(), cost,
      needs_covariance ? max_covariance_channels : max_channels,
      [&](Backend& backend, Streams batch, Positions) {
        return fit_models(backend, batch, options);
      },
      options.framing);
}

Results<Update> Engine::update(const ModelRefs& models, const Fleet& new_rows,
                               const UpdateOptions& options) const {
  validate(options);
  require_one_each(models.size(), new_rows);
  const ModelOf model_of = [&](Index s) -> const Model& {
    if (!models[s].get().history.blocks.empty()) return models[s];
    throw Error(Status::bad_input, "the model has no history to update; fit it afresh");
  };
  return run_fleet<Update>(
      *scheduler_, new_rows.streams(), {4}, matching(new_rows.streams(), model_of),
      [&](Backend& backend, Streams batch, Positions positions) {
        return update_models(
            backend, batch, [&](Index s) -> const Model& { return models[positions[s]]; }, options);
      });
}

Results<Scores> Engine::score(const Model& model, const Fleet& fleet) const {
  return score(ModelRefs(fleet.streams().size(), model), fleet);
}

Results<Scores> Engine::score(const ModelRefs& models, const Fleet& fleet) const {
  require_one_each(models.size(), fleet);
  return score_fleet(*scheduler_, fleet.streams(),
                     [&](Index s) -> const Model& { return models[s]; });
}

Results<Scores> Engine::score(const Results<Model>& models, const Fleet& fleet) const {
  require_one_each(models.size(), fleet);
  return score_fleet(*scheduler_, fleet.streams(),
                     [&](Index s) -> const Model& { return models[s].value(); });
}

Results<Matrix> Engine::transform(const Pca& pca, const Fleet& fleet) const {
  validate(pca);
  return map_fleet(*scheduler_, fleet.streams(), pca.channels(), leading_projection(pca));
}

Results<Matrix> Engine::transform(const Ica& ica, const Fleet& fleet) const {
  validate(ica);
  return map_fleet(*scheduler_, fleet.streams(), ica.channels(), unmixing_projection(ica));
}

Results<Matrix> Engine::transform(const Factors& factors, const Fleet& fleet) const {
  validate(factors);
  return map_fleet(*scheduler_, fleet.streams(), factors.channels(), transform_of(factors));
}

Results<Matrix> Engine::deviations(const Model& model, const Fleet& fleet, Deviation kind) const {
  return deviations(ModelRefs(fleet.streams().size(), model), fleet, kind);
}

Results<Matrix> Engine::deviations(const ModelRefs& models, const Fleet& fleet,
                                   Deviation kind) const {
  require_one_each(models.size(), fleet);
  const ModelOf model_of = [&](Index s) -> const Model& { return models[s]; };
  return run_fleet<Matrix>(
      *scheduler_, fleet.streams(), {2}, matching(fleet.streams(), model_of),
      [&](Backend& backend, Streams batch, Positions positions) {
        return deviations_of(
            backend, batch, [&](Index s) -> const Model& { return models[positions[s]]; }, kind);
      });
}

Results<Matrix> Engine::inverse_transform(const Ica& ica, const Fleet& sources) const {
  validate(ica);
  return map_fleet(*scheduler_, sources.streams(), ica.n_components, mixing_projection(ica));
}

Results<Matrix> Engine::transform(const Model& model, const Fleet& fleet) const {
  return transform(ModelRefs(fleet.streams().size(), model), fleet);
}

Results<Matrix> Engine::transform(const ModelRefs& models, const Fleet& fleet) const {
  require_one_each(models.size(), fleet);
  return transform_fleet(*scheduler_, fleet.streams(),
                         [&](Index s) -> const Model& { return models[s]; });
}

}  // namespace eigenwatch
