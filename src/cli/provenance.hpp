// What a model was fitted from, and how: what --resume and --update compare with their own call.
#pragma once

#include "cli/inputs.hpp"

namespace eigenwatch::cli {

/// An input and the options for reading it, as they are before a fit reads it.
class Provenance {
 public:
  Provenance(const Input& input, const io::ReadOptions& options);

  void write_to(Model& model) const;
  /// After an update, no one input stands behind a model.
  static void erase_from(Model& model);
  static bool is_in(const Model& model);
  /// Whether the model, whose file has this version, was fitted from just this.
  bool matches(const Model& model, const io::FileVersion& version) const;

 private:
  io::Hash digest_ = 0;
  /// The latest change to a file that is too long for the digest to cover it whole.
  std::int64_t unseen_change_ = 0;
};

/// Throws Error if an option that the user gave differs from the model's.
void refuse_conflicts(const Settings& settings, const FitOptions& stored);

}  // namespace eigenwatch::cli
