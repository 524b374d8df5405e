#include "backend/cuda/rule_table.hpp"

#include <algorithm>
#include <map>

#include "core/parallel.hpp"
#include "core/precision.hpp"

namespace eigenwatch::cuda {
namespace {

Variant variant_for(const Projection& projection, Precision input) {
  int width = padded_width(projection.channels());
  // Even without outputs there must be a product, which is what shows a gap.
  int outputs = padded_width(std::max<Index>(projection.outputs, 1));
  if (const int side = std::max(width, outputs); side <= tuning::narrow_channels) {
    width = outputs = fused_width(side);
  }
  return {input, std::max(input, projection.arithmetic), width, outputs};
}

/// One rule on its way to the device, as consecutive parts of a packing.
class PackedRule {
 public:
  enum Part { mean, weights, variances, blame_weights, blame_scale, fixed, part_count };

  PackedRule(const RuleRequest& request, RuleUse use, Packing& packing)
      : projection_(*request.projection),
        rule_(request.rule),
        variant_(variant_for(projection_, request.input)),
        verdicts_(use == RuleUse::verdicts) {
    const Index value_bytes = bytes_per_value(variant_.arithmetic);
    const Index row_bytes = pitch_of(variant_.width) * value_bytes;
    at_ = {packing.add(projection_.channels(), sizeof(double)),
           packing.add(variant_.outputs, row_bytes),
           packing.add(rule_ ? variant_.outputs : 0, value_bytes),
           packing.add(verdicts_ ? variant_.outputs : 0, row_bytes),
           packing.add(rule_ ? projection_.channels() : 0, sizeof(double)),
           packing.add(fixed_count(), sizeof(FixedChannel))};
  }

  void compute_offsets() { offsets_ = projection_.rounding_offsets(variant_.arithmetic); }

  void pack(Part part, RowRange items, std::byte* pinned) const {
    if (part == mean) return pack_items(projection_.mean.data(), items, pinned);
    if (part == blame_scale) return pack_items(rule_->blame_scale.data(), items, pinned);
    if (part == fixed) return pack_items(rule_->fixed.data(), items, pinned);
    with_type(variant_.arithmetic,
              [&]<class T>(T) { pack_by_output(part, items, reinterpret_cast<T*>(pinned)); });
  }

  DeviceRule on_device(const std::byte* packing) const {
    const auto doubles = [&](Part part) {
      return reinterpret_cast<const double*>(packing + at_[part]);
    };
    return {.variant = variant_,
            .outputs = static_cast<int>(projection_.outputs),
            .leading = rule_ ? static_cast<int>(rule_->leading) : 0,
            .weights = packing + at_[weights],
            .variances = packing + at_[variances],
            .blame_weights = packing + at_[blame_weights],
            .verdict = {.mean = doubles(mean),
                        .blame_scale = doubles(blame_scale),
                        .channels = static_cast<std::int32_t>(projection_.channels()),
                        .fixed = reinterpret_cast<const FixedChannel*>(packing + at_[fixed]),
                        .fixed_count = fixed_count(),
                        .limit = verdicts_ ? rule_->limit : 0}};
  }

 private:
  std::int32_t fixed_count() const {
    return verdicts_ ? static_cast<std::int32_t>(rule_->fixed.size()) : 0;
  }

  template <class T>
  void pack_by_output(Part part, RowRange outputs, T* to) const {
    const Index channels = projection_.channels();
    const Index pitch = part == variances ? 1 : pitch_of(variant_.width);
    std::fill_n(to, outputs.count * pitch, T{0});
    const Index end = std::min(outputs.end(), projection_.outputs);
    for (Index o = outputs.first; o < end; ++o, to += pitch) {
      const double* row = &projection_.weights[o * channels];
      if (part == variances) {
        *to = static_cast<T>(rule_->variances[o]);
      } else if (part == weights) {
        std::copy_n(row, channels, to);
        to[variant_.width] = static_cast<T>(offsets_[o]);
      } else {
        // The product is at most 1, though either factor may be out of float's range.
        std::transform(row, row + channels, rule_->blame_scale.begin(), to, std::multiplies{});
      }
    }
  }

  const Projection& projection_;
  const ScoreRule* rule_;
  Variant variant_;
  bool verdicts_;
  std::array<Index, part_count> at_{};
  std::vector<double> offsets_;
};

}  // namespace

std::vector<DeviceRule> upload_rules(Lane& lane, std::span<const RuleRequest> requests,
                                     RuleUse use) {
  Packing packing;
  std::vector<PackedRule> distinct;
  std::map<std::pair<const Projection*, Precision>, std::size_t> known;
  std::vector<std::size_t> chosen;
  for (const RuleRequest& request : requests) {
    const auto [entry, is_new] =
        known.try_emplace({request.projection, request.input}, distinct.size());
    if (is_new) distinct.emplace_back(request, use, packing);
    chosen.push_back(entry->second);
  }
  parallel_for(std::ssize(distinct), [&](Index r) { distinct[r].compute_offsets(); });
  const std::byte* device = lane.upload(packing, [&](Index part, RowRange items, std::byte* to) {
    distinct[part / PackedRule::part_count].pack(
        static_cast<PackedRule::Part>(part % PackedRule::part_count), items, to);
  });

  std::vector<DeviceRule> rules;
  rules.reserve(chosen.size());
  for (const std::size_t r : chosen) rules.push_back(distinct[r].on_device(device));
  return rules;
}

}  // namespace eigenwatch::cuda
