#include "backend/cuda/factor_rules.hpp"

#include "core/precision.hpp"

namespace eigenwatch::cuda {
namespace {

/// A rule's parts in a Packing, in this order: its vectors, its two matrices, its fixed channels.
constexpr std::array rule_vectors{&FactorRule::gram,  &FactorRule::inverse, &FactorRule::centre,
                                  &FactorRule::bias,  &FactorRule::typical, &FactorRule::offsets,
                                  &FactorRule::units, &FactorRule::blame};
constexpr Index weights_part = rule_vectors.size();
constexpr Index signatures_part = weights_part + 1;
constexpr Index fixed_part = weights_part + 2;
constexpr Index parts_per_rule = weights_part + 3;

struct FactorUpload {
  const FactorRule* rule;
  Variant variant;

  void add_parts(Packing& packing) const {
    for (const auto vector : rule_vectors) packing.add(std::ssize(rule->*vector), sizeof(double));
    const Index row_bytes = pitch_of(variant.width) * bytes_per_value(variant.arithmetic);
    packing.add(variant.outputs, row_bytes);
    packing.add(rule->signatures.empty() ? 0 : variant.outputs, row_bytes);
    packing.add(std::ssize(rule->fixed), sizeof(FixedChannel));
  }

  void pack(Index part, RowRange items, std::byte* pinned) const {
    if (part < weights_part) return pack_items((rule->*rule_vectors[part]).data(), items, pinned);
    if (part == fixed_part) return pack_items(rule->fixed.data(), items, pinned);
    const std::vector<double>& matrix = part == weights_part ? rule->weights : rule->signatures;
    const Index d = rule->channels(), pitch = pitch_of(variant.width);
    with_type(variant.arithmetic, [&]<class T>(T) {
      T* row = reinterpret_cast<T*>(pinned);
      for (Index k = items.first; k < items.end(); ++k, row += pitch) {
        std::fill(k < rule->sources ? std::copy_n(&matrix[k * d], d, row) : row, row + pitch, T{0});
      }
    });
  }

  DeviceFactorRule on_device(const std::byte* device, const Packing::Part* parts) const {
    const auto vector = [&](auto member) {
      return reinterpret_cast<const double*>(
          device + parts[std::ranges::find(rule_vectors, member) - rule_vectors.begin()].offset);
    };
    return {variant,
            {rule->solver, static_cast<int>(rule->sources), vector(&FactorRule::gram),
             vector(&FactorRule::inverse), rule->log_determinant},
            device + parts[weights_part].offset,
            // A stack multiplies by every panel's signatures if one job needs them.
            device + parts[rule->signatures.empty() ? weights_part : signatures_part].offset,
            vector(&FactorRule::centre),
            vector(&FactorRule::bias),
            vector(&FactorRule::typical),
            vector(&FactorRule::offsets),
            vector(&FactorRule::units),
            vector(&FactorRule::blame),
            reinterpret_cast<const FixedChannel*>(device + parts[fixed_part].offset),
            static_cast<std::int32_t>(rule->fixed.size())};
  }
};

}  // namespace

std::vector<DeviceFactorRule> upload_factor_rules(Lane& lane, const BatchRows& rows,
                                                  std::span<const FactorJob> jobs) {
  std::vector<FactorUpload> uploads;
  std::vector<Index> upload_of;
  Packing packing;
  for (const FactorJob& job : jobs) {
    const Precision input = rows.view(job.rows.stream).precision;
    if (uploads.empty() || uploads.back().rule != job.rule ||
        uploads.back().variant.input != input) {
      uploads.push_back({job.rule,
                         {input, std::max(input, job.rule->arithmetic),
                          padded_width(job.rule->channels()), padded_width(job.rule->sources)}});
      uploads.back().add_parts(packing);
    }
    upload_of.push_back(std::ssize(uploads) - 1);
  }
  const std::byte* device =
      lane.upload(packing, [&](Index part, RowRange items, std::byte* pinned) {
        uploads[part / parts_per_rule].pack(part % parts_per_rule, items, pinned);
      });
  std::vector<DeviceFactorRule> rules;
  rules.reserve(jobs.size());
  for (const Index u : upload_of)
    rules.push_back(uploads[u].on_device(device, &packing.parts()[u * parts_per_rule]));
  return rules;
}

}  // namespace eigenwatch::cuda
