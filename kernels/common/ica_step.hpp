// FastICA between two passes, on one thread or one CUDA block (see decorrelate.hpp for a Team).
//
// Gaussian directions never settle, and their wandering would keep the others from settling. So
// identifiable rows are decorrelated first, and only they have to converge.
#pragma once

#include "common/decorrelate.hpp"
#include "common/identifiability.hpp"

namespace eigenwatch {

template <class Team>
class NewtonStep {
 public:
  EW_HOST_DEVICE NewtonStep(Team team, const IcaSettings& settings, const IcaSums& sums,
                            const IcaState& state, double* work)
      : team_(team),
        settings_(settings),
        sums_(sums),
        state_(state),
        size_(state.size),
        next_(work),
        decorrelation_{next_ + size_ * size_, next_ + 2 * size_ * size_, next_ + 3 * size_ * size_},
        slope_(decorrelation_.per_row + size_),
        curvature_(slope_ + size_),
        change_(curvature_ + size_),
        switched_(change_ + size_) {
    for (int part = 0; part < sums.parts; ++part) rows_ += sums.part_rows[part];
  }

  EW_HOST_DEVICE IcaProgress run(IcaProgress progress) {
    for (int i = team_.rank(); i < size_; i += team_.size()) measure(i);
    team_.sync();
    const int identifiable = identifiable_before(size_);
    for (int i = team_.rank(); i < size_; i += team_.size()) propose(i, proposal(i, identifiable));
    team_.sync();
    if (settings_.form == IcaForm::symmetric) {
      decorrelate_in_two_groups(team_, next_, identifiable, size_, decorrelation_);
    } else {
      decorrelate_in_order(team_, next_, size_, decorrelation_);
    }
    ++progress.iterations;
    for (int i = team_.rank(); i < size_; i += team_.size()) {
      accept(i, proposal(i, identifiable), progress.iterations > undamped_iterations);
    }
    team_.sync();
    return judge(progress, identifiable);
  }

 private:
  /// Early steps are long and erratic, which is not oscillation.
  static constexpr int undamped_iterations = 7;
  /// How long unidentifiable rows may search without a sign of a source.
  static constexpr int patience = 10;

  EW_HOST_DEVICE void measure(int i) {
    double bend = 0, along = 0;
    for (int part = 0; part < sums_.parts; ++part) bend += sums_.bends[part * size_ + i];
    for (int j = 0; j < size_; ++j)
      along += sums_.cross[i * size_ + j] * state_.rotation[i * size_ + j];
    bend /= rows_;
    slope_[i] = (settings_.contrast == Contrast::cube ? 0 : 1) - bend;
    curvature_[i] = along / rows_ - slope_[i];
    const double bound = gaussian_curvature_bound(settings_.contrast, size_, rows_, curvature_[i]) *
                         sqrt(variance_inflation(sums_, size_, i, rows_, bend));
    // A row that has passed keeps some credit, so that a marginal one does not flicker.
    const bool was = state_.identifiable[i] != 0;
    const bool is = fabs(curvature_[i]) > (was ? 0.75 : 1) * bound;
    state_.identifiable[i] = is ? 1 : 0;
    switched_[i] = is != was ? 1 : 0;
    if (!is) state_.damping[i] = 0;
  }

  EW_HOST_DEVICE int identifiable_before(int end) const {
    int count = 0;
    for (int i = 0; i < end; ++i) count += state_.identifiable[i] != 0 ? 1 : 0;
    return count;
  }

  /// Row i's place among the proposals, where the identifiable rows come first.
  EW_HOST_DEVICE double* proposal(int i, int identifiable) const {
    const int before = identifiable_before(i);
    return next_ + size_ * (state_.identifiable[i] != 0 ? before : identifiable + i - before);
  }

  /// E[g(y) u] - E[g'(y)] w, turned to face w. Adding some w shortens the step and moves no fixed
  /// point; the trace of it keeps the proposals independent.
  EW_HOST_DEVICE void propose(int i, double* next) const {
    const double sign = curvature_[i] < 0 ? -1 : 1;
    const double gain = sign / rows_;
    const double kept = state_.damping[i] * fabs(curvature_[i]) + 1e-9 - sign * slope_[i];
    for (int j = 0; j < size_; ++j) {
      next[j] = gain * sums_.cross[i * size_ + j] + kept * state_.rotation[i * size_ + j];
    }
  }

  /// Steps are measured as if undamped, so that damping cannot pass for convergence.
  EW_HOST_DEVICE void accept(int i, const double* next, bool may_damp) {
    double* const row = state_.rotation + i * size_;
    double* const last_step = state_.last_step + i * size_;
    double& damping = state_.damping[i];
    double cosine = 0, agreement = 0, last_square = 0;
    for (int j = 0; j < size_; ++j) {
      const double step = (next[j] - row[j]) * (1 + damping);
      cosine += next[j] * row[j];
      agreement += step * last_step[j];
      last_square += last_step[j] * last_step[j];
      last_step[j] = step;
      row[j] = next[j];
    }
    change_[i] = fabs(1 - fabs(cosine)) * (1 + damping) * (1 + damping);
    if (!may_damp) return;
    if (agreement < -last_square / 2 && change_[i] > settings_.tolerance) {
      damping = fmin(2 * damping + 0.5, 15.0);
    } else if (agreement > last_square / 2) {
      damping *= 0.7;
    }
  }

  EW_HOST_DEVICE IcaProgress judge(IcaProgress progress, int identifiable) const {
    double rest_change = 0, rest_strength = 0;
    bool switched = false;
    progress.change = 0;
    for (int i = 0; i < size_; ++i) {
      switched = switched || switched_[i] != 0;
      if (state_.identifiable[i] != 0) {
        progress.change = fmax(progress.change, change_[i]);
      } else {
        rest_change = fmax(rest_change, change_[i]);
        rest_strength += curvature_[i] * curvature_[i];
      }
    }
    const bool found = identifiable > progress.most_identifiable;
    const bool rising = rest_strength > 1.2 * progress.strongest_rest;
    progress.quiet_iterations = found || rising ? 0 : progress.quiet_iterations + 1;
    progress.strongest_rest = found ? rest_strength : fmax(progress.strongest_rest, rest_strength);
    if (found) progress.most_identifiable = identifiable;

    const bool rest_is_done =
        rest_change < settings_.tolerance || (progress.quiet_iterations >= patience && !switched);
    progress.converged = progress.change < settings_.tolerance && rest_is_done;
    progress.running = !progress.converged && progress.iterations < settings_.max_iterations;
    return progress;
  }

  Team team_;
  IcaSettings settings_;
  IcaSums sums_;
  IcaState state_;
  int size_;
  double rows_ = 0;
  double* next_;
  DecorrelationWork decorrelation_;
  double* slope_;      // E[g'(y)]
  double* curvature_;  // E[y g(y) - g'(y)]
  double* change_;
  double* switched_;
};

/// Updates the rotation from one pass's sums. Every thread of the team gets the new progress.
template <class Team>
EW_HOST_DEVICE IcaProgress newton_step(Team team, const IcaSettings& settings, const IcaSums& sums,
                                       const IcaState& state, IcaProgress progress, double* work) {
  return NewtonStep<Team>(team, settings, sums, state, work).run(progress);
}

}  // namespace eigenwatch
