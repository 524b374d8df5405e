#include "methods/positive_pca.hpp"

#include <algorithm>
#include <cmath>

#include "core/isolation.hpp"
#include "core/random.hpp"
#include "methods/alternation.hpp"
#include "methods/factor_rule.hpp"

namespace eigenwatch {
namespace {

/// Up to this many channels, the covariance is formed once and the search reads no rows.
constexpr Index most_held_channels = 128;

/// Several starts, stacked so that one product serves them all.
class Search {
 public:
  Search(const PositivePcaJob& job, const FitOptions& options)
      : options_(options),
        count_(job.count),
        d_(job.training->channels()),
        scale_(options.scale ? job.training->frame.scale : std::vector<double>(d_, 1.0)),
        covariance_{job.training, job.training->origin(options.centre),
                    channel_weights(job.training->frame, scale_)},
        trace_(covariance_.trace()) {
    loadings_ = job.start != nullptr ? signatures_of(*job.start) : seeds();
    losses_.resize(loadings_.rows / count_);
    if (d_ <= most_held_channels) held_ = Dense::identity(d_);
  }

  bool running() const { return !settled_ && std::ssize(losses_[0]) < options_.max_iterations; }
  std::pair<const Dense*, const Covariance*> factors() const {
    return {held_.rows > 0 ? &held_ : &loadings_, &covariance_};
  }

  void advance(const Dense& product) {
    if (held_.rows == 0) return step(product);
    while (running()) step(loadings_ * product);
  }

  Factors answer() const {
    const auto best =
        std::ranges::min_element(losses_, {}, [](const auto& losses) { return losses.back(); });
    const auto first = loadings_.values.begin() + (best - losses_.begin()) * count_ * d_;
    return {.method = Method::positive_pca,
            .mean = covariance_.origin,
            .scale = scale_,
            .signatures = {first, first + count_ * d_},
            .noise = std::vector<double>(d_, 1.0),
            .n_components = count_,
            .losses = *best,
            .converged = settled_};
  }

 private:
  /// Each component starts as one channel, drawn without replacement.
  Dense seeds() const {
    const Index starts =
        d_ <= most_held_channels ? std::max<Index>(2048 / d_, 32) : std::max<Index>(64 / count_, 2);
    Dense seeds(starts * count_, d_);
    std::vector<Index> channels = counting(d_);
    std::erase_if(channels, [&](Index c) { return covariance_.weights[c] == 0; });
    Random random(options_.seed);
    for (Index row = 0; row < seeds.rows; ++row) {
      const Index k = row % count_;
      std::swap(channels[k],
                channels[k + static_cast<Index>(random.uniform() *
                                                static_cast<double>(std::ssize(channels) - k))]);
      seeds(row, channels[k]) = 1;
    }
    return seeds;
  }

  void step(const Dense& product) {
    bool settled = true;
    for (Index start = 0; start < std::ssize(losses_); ++start) {
      double loss = trace_;
      for (Index k = start * count_; k < (start + 1) * count_; ++k)
        loss -= dot(product.row(k), loadings_.row(k));
      settled = settled && !losses_[start].empty() &&
                losses_[start].back() - loss <= options_.tolerance * trace_ / 100;
      losses_[start].push_back(loss);
    }
    settled_ = settled;
    for (Index start = 0; start < std::ssize(losses_) && running(); ++start)
      reassign(start * count_, product);
  }

  /// Gives each channel to the component that it covaries with most.
  void reassign(Index first, const Dense& product) {
    std::vector<double> pull(d_);
    std::vector<Index> owner(d_, -1), members(count_);
    for (Index k = 0; k < count_; ++k) {
      const double deviation = std::sqrt(dot(product.row(first + k), loadings_.row(first + k)));
      for (Index c = 0; c < d_ && deviation > 0; ++c) {
        if (product(first + k, c) <= pull[c] * deviation) continue;
        pull[c] = product(first + k, c) / deviation;
        owner[c] = k;
      }
    }
    for (const Index k : owner) {
      if (k >= 0) ++members[k];
    }
    for (Index k = 0; k < count_; ++k) {
      if (members[k] == 0) reseed(k, pull, owner, members);
    }
    for (Index k = 0; k < count_; ++k) {
      for (Index c = 0; c < d_; ++c) loadings_(first + k, c) = owner[c] == k ? pull[c] : 0;
      normalise(loadings_.row(first + k));
    }
  }

  /// An empty component takes the channel that the others explain least and can spare.
  void reseed(Index k, std::vector<double>& pull, std::vector<Index>& owner,
              std::vector<Index>& members) const {
    const auto gain = [&](Index c) {
      const bool spare = covariance_.weights[c] != 0 && (owner[c] < 0 || members[owner[c]] > 1);
      return spare ? covariance_.variance(c) - pull[c] * pull[c] : -HUGE_VAL;
    };
    const Index c = std::ranges::max(counting(d_), {}, gain);
    if (owner[c] >= 0) --members[owner[c]];
    owner[c] = k;
    pull[c] = 1;
    members[k] = 1;
  }

  const FitOptions& options_;
  Index count_;
  Index d_;
  std::vector<double> scale_;
  Covariance covariance_;
  double trace_;
  Dense held_;  // The identity, where its product is to give the covariance itself.
  Dense loadings_;
  std::vector<std::vector<double>> losses_;  // By start.
  bool settled_ = false;
};

}  // namespace

Results<Factors> positive_pca(Backend& backend, std::span<const PositivePcaJob> jobs,
                              const FitOptions& options) {
  std::vector<Search> searches;
  searches.reserve(jobs.size());
  for (const PositivePcaJob& job : jobs) searches.emplace_back(job, options);
  for (std::vector<Index> running = counting(std::ssize(jobs)); !running.empty();) {
    std::vector<std::pair<const Dense*, const Covariance*>> pairs;
    for (const Index j : running) pairs.push_back(searches[j].factors());
    const std::vector<Dense> products = multiply(backend, pairs);
    parallel_for(std::ssize(running), [&](Index i) { searches[running[i]].advance(products[i]); });
    std::erase_if(running, [&](Index j) { return !searches[j].running(); });
  }

  // One more pass measures the sources and the residuals.
  Results<Factors> results(jobs.size());
  std::vector<FactorRule> rules(jobs.size());
  std::vector<Pass> passes(jobs.size());
  parallel_for(std::ssize(jobs), [&](Index j) {
    results[j] = searches[j].answer();
    rules[j] = source_rule(results[j].value(), jobs[j].training->marginals.mean);
    rules[j].arithmetic = Precision::float64;
    passes[j] = {jobs[j].training, &rules[j], results[j].value().mean};
  });
  const std::vector<Products> products = sum_products(backend, passes);
  parallel_for(std::ssize(jobs), [&](Index j) {
    Factors& factors = results[j].value();
    const Training& training = *jobs[j].training;
    const Dense cross =
        products[j].cross.scaled_columns(channel_weights(training.frame, factors.scale));
    set_noise(factors, training, residual_squares(training, factors, products[j].squares, cross),
              Noise::diagonal);
    set_source_moments(factors, training, products[j]);
  });
  return results;
}

}  // namespace eigenwatch
