#include "report/trace.hpp"

#include "eigenwatch/alarms.hpp"

namespace eigenwatch::report {

Trace::Trace(const Model& model, Index rows, Index most_stretches)
    : model_(model),
      stride_(std::max<Index>((rows + most_stretches - 1) / most_stretches, 1)),
      stretches_((rows + stride_ - 1) / stride_) {}

void Trace::add(const Scores& scores, Index first_row) {
  Index place = first_row / stride_;
  Index offset = first_row % stride_;
  for (Index r = 0; r < scores.score.size(); ++r) {
    const double level = times_limit(model_, scores.score[r], scores.limit);
    Stretch& stretch = stretches_[place];
    if (!std::isnan(level)) {
      if (!(level >= stretch.low)) stretch.low = level;
      if (!(level <= stretch.high)) {
        stretch.high = level;
        stretch.peak_offset = offset;
      }
      stretch.sum += level;
      ++stretch.scored;
      stretch.alarms += scores.alarm[r];
      if (scores.out_of_range.size() > 0) stretch.out_of_range += scores.out_of_range[r];
    }
    if (++offset == stride_) {
      offset = 0;
      ++place;
    }
  }
}

double Trace::peak() const {
  double peak = NAN;
  for (const Stretch& stretch : stretches_) peak = std::fmax(peak, stretch.high);
  return peak;
}

Json Trace::outline(Index parts) const {
  const Index count = std::ssize(stretches_);
  parts = std::min(parts, count);
  return Json::array(indices(parts), [&](Index part) {
    double alarms = 0, scored = 0;
    for (Index s = part * count / parts; s < (part + 1) * count / parts; ++s) {
      alarms += static_cast<double>(stretches_[s].alarms);
      scored += static_cast<double>(stretches_[s].scored);
    }
    return Json(alarms / scored, 2);
  });
}

Json Trace::to_json(const Timeline& timeline) const {
  std::vector<Index> peak_rows;
  for (Index first = 0; const Stretch& stretch : stretches_) {
    peak_rows.push_back(std::exchange(first, first + stride_) + stretch.peak_offset);
  }
  const auto mean = [](const Stretch& s) { return s.sum / static_cast<double>(s.scored); };
  const bool covariates = !model_.options.covariates.empty();
  const auto if_thinned = [&](auto field) {
    return stride_ > 1 ? Json::array(stretches_, field) : Json();
  };
  return Json::object(
      {{"stride", stride_},
       {"high", Json::array(stretches_, &Stretch::high)},
       {"low", if_thinned(&Stretch::low)},
       {"mean", if_thinned(mean)},
       {"peakOffset", if_thinned(&Stretch::peak_offset)},
       {"scored", Json::array(stretches_, &Stretch::scored)},
       {"alarms", Json::array(stretches_, &Stretch::alarms)},
       {"outOfRange", covariates ? Json::array(stretches_, &Stretch::out_of_range) : Json()},
       {"times", timeline.times ? Json::array(timeline.times_of(peak_rows)) : Json()}});
}

}  // namespace eigenwatch::report
