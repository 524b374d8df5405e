// Cuts rows into panels, and sorts those into the few stacks that cuBLAS then takes whole.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "backend/cuda/lane.hpp"
#include "cuda/panels.hpp"

namespace eigenwatch::cuda {

/// The panels of a Gram matrix; `rows` is at least 1.
Chunks panel_chunks(Index rows, int width);
/// The most rows in any other panel.
Index panel_height(int width);

/// A stack whose rows have been centred, as the host sees it.
class CentredStack {
 public:
  CentredStack(Lane& lane, std::span<const Panel> panels, const Variant& variant, Gaps gaps);

  const PanelStack& on_device() const { return stack_; }
  std::span<const Panel> panels() const { return panels_; }
  ProductShape product(int rows, int columns, int inner) const {
    return {stack_.variant.arithmetic, stack_.count, rows, columns, inner};
  }

  // cuBLAS reads these row-major matrices as their transposes: a column per row of the panel.
  Matrices centred(int first_channel = 0) const;
  Matrices projected() const;
  /// A matrix of pitch_of(width) that belongs to each panel.
  Matrices per_panel(const std::function<const void*(const Panel&)>& address) const;

 private:
  Matrices stacked(void* first, int pitch) const;

  Lane& lane_;
  std::span<const Panel> panels_;
  PanelStack stack_;
};

class PanelStacker {
 public:
  void add(const Variant& variant, const Panel& panel);
  /// Adds a panel per chunk of a range of any length.
  void add_all(const Variant& variant, Panel rows);

  /// Each stack fits the lane's scratch memory, and lasts for one call of `work`.
  void for_each_stack(Lane& lane, Gaps gaps,
                      const std::function<void(const CentredStack&)>& work) const;

 private:
  /// By variant and by height, rounded up to a power of two.
  std::map<std::pair<Variant, Index>, std::vector<Panel>> groups_;
};

}  // namespace eigenwatch::cuda
