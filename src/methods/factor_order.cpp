#include "methods/factor_order.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/isolation.hpp"

namespace eigenwatch {
namespace {

/// BIC. NMF has no likelihood, so there it is Bai and Ng's criterion, which counts the sources too.
double criterion(const Factors& factors, const Training& training, Method method) {
  const double n = training.rows(), d = static_cast<double>(training.varying_channels());
  const auto k = static_cast<double>(factors.n_components);
  if (method == Method::nmf) {
    const double floor = 1e-13 * dot(factors.source_means, factors.source_means);
    return std::log(std::max(factors.losses.back(), floor) / (1 - k / (d + 1))) +
           k * (n + d) / (n * d) * std::log(std::min(n, d));
  }
  return 2 * n * factors.losses.back() +
         (d * k - (method == Method::fa ? k * (k - 1) / 2 : 0)) * std::log(n);
}

/// Doubles the count while that pays, then closes in on the best.
class OrderSearch {
 public:
  explicit OrderSearch(Index most) : most_(most) {}

  /// 0 once the best count's neighbours have been tried.
  Index next() const {
    if (tried_.empty()) return 1;
    const auto best = tried_.find(count_);
    if (std::next(best) == tried_.end() && count_ < most_) return std::min(2 * count_, most_);
    if (count_ > 1 && !tried_.contains(count_ - 1)) return count_ - 1;
    return count_ < most_ && !tried_.contains(count_ + 1) ? count_ + 1 : 0;
  }

  /// Returns whether this count is the best so far.
  bool record(Index count, double criterion) {
    tried_.insert(count);
    if (count > 1 && !(criterion < least_)) return false;
    least_ = criterion;
    count_ = count;
    return true;
  }

 private:
  Index most_;
  std::set<Index> tried_;
  Index count_ = 1;
  double least_ = HUGE_VAL;
};

}  // namespace

Index most_tried(const Training& training) {
  return std::clamp<Index>(std::min(training.varying_channels() / 2, training.marginals.count / 4),
                           1, most_tried_components);
}

Results<Factors> fit_best_order(Backend& backend, std::span<const TopKJob> problems,
                                std::span<const Spectrum> spectra, const FitOptions& options) {
  const auto training = [&](Index t) { return problems[t].covariance.training; };
  FitOptions rough = options;
  rough.tolerance = std::max(options.tolerance, 1e-3);
  rough.max_iterations = std::min<Index>(options.max_iterations, 60);
  std::vector<OrderSearch> searches;
  for (const TopKJob& problem : problems) searches.emplace_back(problem.count);

  Results<Factors> best(problems.size());
  for (std::vector<Index> searching = counting(std::ssize(problems)); !searching.empty();) {
    std::vector<AlternationJob> jobs(searching.size());
    parallel_for(std::ssize(jobs), [&](Index i) {
      const Index t = searching[i];
      jobs[i] = {training(t),
                 first_guess(problems[t].covariance, spectra[t], searches[t].next(), options)};
    });
    Results<Factors> tried = fit_from(backend, std::move(jobs), rough);
    for (std::size_t i = 0; i < searching.size(); ++i) {
      const Index t = searching[i];
      const double merit =
          tried[i].ok() ? criterion(tried[i].value(), *training(t), options.method) : HUGE_VAL;
      if (searches[t].record(searches[t].next(), merit)) best[t] = std::move(tried[i]);
    }
    std::erase_if(searching, [&](Index t) { return !best[t].ok() || searches[t].next() == 0; });
  }

  const std::vector<Index> found = surviving(best);
  std::vector<AlternationJob> jobs;
  for (const Index t : found) jobs.push_back({training(t), best[t].value()});
  Results<Factors> polished = alternate(backend, jobs, options);
  for (std::size_t i = 0; i < found.size(); ++i) best[found[i]] = std::move(polished[i]);
  return best;
}

}  // namespace eigenwatch
