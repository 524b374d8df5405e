#include "backend/cuda/panel_stacker.hpp"

#include <algorithm>
#include <bit>

#include "backend/cuda/check.hpp"

namespace eigenwatch::cuda {
namespace {

Index tallest(std::span<const Panel> panels) {
  Index height = 0;
  for (const Panel& panel : panels) height = std::max(height, panel.range.count);
  return height;
}

}  // namespace

// No fewer rows than channels, or a panel's Gram matrix would outweigh it.
Chunks panel_chunks(Index rows, int width) {
  return Chunks::of_at_most(std::max<Index>(tuning::panel_rows, width), rows);
}

Index panel_height(int width) { return std::min(tuning::panel_rows, tuning::panel_values / width); }

CentredStack::CentredStack(Lane& lane, std::span<const Panel> panels, const Variant& variant,
                           Gaps gaps)
    : lane_(lane),
      panels_(panels),
      stack_{variant, lane.upload(std::vector(panels.begin(), panels.end())),
             static_cast<int>(panels.size()), static_cast<int>(tallest(panels))} {
  const Index column_bytes =
      Index{stack_.count} * stack_.height * bytes_per_value(variant.arithmetic);
  stack_.centred = lane.arena().allocate(column_bytes * pitch_of(variant.width));
  stack_.projected = lane.arena().allocate(column_bytes * variant.outputs);
  check(centre_panels(stack_, gaps, lane.stream()), "centring rows");
}

Matrices CentredStack::centred(int first_channel) const {
  const Index skipped = first_channel * bytes_per_value(stack_.variant.arithmetic);
  return stacked(static_cast<std::byte*>(stack_.centred) + skipped, pitch_of(stack_.variant.width));
}

Matrices CentredStack::projected() const {
  return stacked(stack_.projected, stack_.variant.outputs);
}

Matrices CentredStack::per_panel(const std::function<const void*(const Panel&)>& address) const {
  std::vector<void*> pointers;
  pointers.reserve(panels_.size());
  for (const Panel& panel : panels_) pointers.push_back(const_cast<void*>(address(panel)));
  return {lane_.upload(pointers), pitch_of(stack_.variant.width)};
}

Matrices CentredStack::stacked(void* first, int pitch) const {
  const Index panel_bytes = bytes_per_value(stack_.variant.arithmetic) * stack_.height * pitch;
  const auto address = [&](const Panel& panel) {
    return static_cast<std::byte*>(first) + (&panel - panels_.data()) * panel_bytes;
  };
  return {per_panel(address).pointers, pitch};
}

void PanelStacker::add(const Variant& variant, const Panel& panel) {
  const auto rows = static_cast<std::size_t>(std::max(panel.range.count, tuning::least_panel_rows));
  groups_[{variant, std::bit_ceil(rows)}].push_back(panel);
}

void PanelStacker::add_all(const Variant& variant, Panel rows) {
  const Index first = rows.range.first;
  const Chunks chunks = Chunks::of_at_most(panel_height(variant.width), rows.range.count);
  for (Index c = 0; c < chunks.count(); ++c) {
    rows.range = {first + chunks[c].first, chunks[c].count};
    add(variant, rows);
  }
}

void PanelStacker::for_each_stack(Lane& lane, Gaps gaps,
                                  const std::function<void(const CentredStack&)>& work) const {
  for (const auto& [kind, panels] : groups_) {
    const Variant& variant = kind.first;
    const Index panel_bytes = tallest(panels) * (pitch_of(variant.width) + variant.outputs) *
                              bytes_per_value(variant.arithmetic);
    const Chunks stacks = Chunks::of_at_most(
        std::max<Index>(lane.budget().scratch / panel_bytes, 1), std::ssize(panels));
    for (Index s = 0; s < stacks.count(); ++s) {
      const Arena::Scope scope(lane.arena());
      work(CentredStack(lane, std::span(panels).subspan(stacks[s].first, stacks[s].count), variant,
                        gaps));
    }
  }
}

}  // namespace eigenwatch::cuda
