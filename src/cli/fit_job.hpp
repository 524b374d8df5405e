// One stream's way through `fit`, from what is on disk to what is to be done about it.
#pragma once

#include "cli/jobs.hpp"
#include "cli/ledger/new_rows.hpp"
#include "cli/provenance.hpp"
#include "io/staged_file.hpp"

namespace eigenwatch::cli {

/// What the table says of a stream.
struct FitOutcome {
  Index rows = 0;
  Index channels = 0;
  Index components = 0;
  Ica separation;  ///< Without its matrices.
  double limit = 0;
  Index new_rows = 0;
  Index left_out = 0;
  std::optional<Movement> movement;  ///< Of a model that was updated.
  std::string device = "-";
};

struct FitJob : Job {
  enum class Task { nothing, fit, update };

  Task task = Task::nothing;
  /// The model file as it was found. The new one may replace only that.
  std::optional<io::FileVersion> found;
  std::optional<Model> model;  ///< The stored one, until the new one takes its place.
  std::unique_ptr<io::StagedFile> file;
  bool outrun = false;  ///< Another run wrote the model file meanwhile.
  FitOutcome outcome;

  /// Looks at the model file, and reads what there is to learn.
  void plan(const Settings& settings, const std::filesystem::path& model_file);
  bool has(Task wanted) const { return !failure && task == wanted; }
  /// The memory that its new model will take.
  Index result_bytes() const;

  void take(Result<Model> fitted);
  void take(Result<Update> updated);
  /// The new model's file, with the record of its inputs. Frees the model and the rows.
  std::string finish();
  /// Frees all but what the report needs.
  void release();

 private:
  io::ReadOptions reading_options(const Settings& settings) const;
  void allow_refit(const std::filesystem::path& model_file);
  void plan_update(const Settings& settings);
  void describe_model();

  Framing framing_;
  std::optional<Provenance> provenance_;
  std::optional<NewRows> new_rows_;
};

}  // namespace eigenwatch::cli
