#include "cli/fit_job.hpp"

#include <fmt/core.h>

#include "cli/model_folder.hpp"
#include "io/model_bytes.hpp"
#include "monitor/match_channels.hpp"

namespace eigenwatch::cli {

void FitJob::plan(const Settings& settings, const std::filesystem::path& model_file) {
  framing_ = settings.fit.framing;
  found = io::version_of(model_file);
  if (found && settings.if_exists == IfExists::refuse) {
    if (!settings.update && !settings.resume) {
      throw model_exists(model_file, "--update, --resume or --overwrite");
    }
    model = load(model_file);
  }
  if (!model || !settings.update) provenance_.emplace(*input, settings.reading);
  if (settings.update) {
    plan_update(settings);
  } else if (!model || model->options != settings.fit || !provenance_->matches(*model, *found)) {
    if (model) allow_refit(model_file);
    read(reading_options(settings));
    // Fitting and marking a short stream would open its file some twenty times.
    constexpr Index short_bytes = 1 << 20;
    if (stream().bytes() <= std::min(short_bytes, memory)) recording->stream = stream().in_memory();
    task = Task::fit;
  }
  if (task == Task::nothing) describe_model();
  if (task != Task::update) model.reset();
}

io::ReadOptions FitJob::reading_options(const Settings& settings) const {
  io::ReadOptions options = settings.reading;
  options.in_cycles = framing_.cycle.has_value();
  return options;
}

void FitJob::allow_refit(const std::filesystem::path& model_file) {
  if (!Provenance::is_in(*model)) {
    throw Error(
        Status::bad_input,
        fmt::format("{} has been updated, or was not made by this command, so a fresh fit would "
                    "lose what it has learnt; pass --update to add to it, or --overwrite",
                    model_file.native()));
  }
  notes.emplace_back("its input or options have changed, so it is fitted afresh");
}

void FitJob::plan_update(const Settings& settings) {
  if (model) {
    refuse_conflicts(settings, model->options);
    framing_ = model->options.framing;
  }
  io::ReadOptions options = reading_options(settings);
  options.memory = memory;
  NewRows rows = find_new_rows(*input, model ? &*model : nullptr, options, framing_,
                               settings.updating.accept_alarms);
  add_distinct(notes, rows.notes);
  if (rows.pieces.empty()) {
    if (model) return;
    throw Error(Status::too_few_rows, "there are no rows to learn from yet");
  }
  recording = io::Recording{rows.joined().named(input->name)};
  outcome.new_rows = stream().rows() / samples_per_row(framing_);
  new_rows_ = std::move(rows);
  task = model ? Task::update : Task::fit;
}

Index FitJob::result_bytes() const {
  // The history's blocks, and the model's own matrices.
  constexpr Index square_matrices = 16;
  constexpr Index sample_rows = 4096;
  if (failure || task == Task::nothing) return 0;
  const Index d = stream().channels() * values_per_channel(framing_);
  const Index rows = stream().rows() / samples_per_row(framing_);
  return (square_matrices * d + std::min(rows, sample_rows)) * d * Index{sizeof(double)};
}

void FitJob::take(Result<Model> fitted) {
  add_distinct(notes, fitted.notes);
  outcome.device = fitted.device;
  model = std::move(fitted).value();
}

void FitJob::take(Result<Update> updated) {
  add_distinct(notes, updated.notes);
  outcome.device = updated.device;
  Update& update = updated.value();
  model = std::move(update.model);
  outcome.movement = update.movement;
  for (const RowRange range : update.left_out) outcome.left_out += range.count;
  new_rows_->leave_out(update.left_out);
  Provenance::erase_from(*model);
  if (outcome.left_out == 0) return;
  notes.push_back(
      fmt::format("left out {} of {} new rows as sustained or gross alarms; if they are healthy, "
                  "pass --accept-alarms",
                  outcome.left_out, outcome.new_rows));
}

std::string FitJob::finish() {
  if (provenance_) provenance_->write_to(*model);
  // An update will read the model's channels alone, without any that were dead.
  const ChannelNames alive = unframed(model->channels, model->options.framing);
  if (!new_rows_) recording->stream = match_channels(alive, stream());
  if (new_rows_ && task == Task::fit) new_rows_->mark_by(alive);
  (new_rows_ ? std::move(new_rows_->ledger) : Ledger::of(*recording)).write_to(*model);
  describe_model();
  std::string bytes = io::model_bytes(*model);
  release();
  return bytes;
}

void FitJob::release() {
  recording.reset();
  new_rows_.reset();
  model.reset();
  file.reset();
}

void FitJob::describe_model() {
  outcome.rows = model->pca.rows;
  outcome.channels = std::ssize(model->channels.names);
  outcome.components = model->n_components();
  outcome.limit = model->limit;
  outcome.separation = {.identified = model->ica.identified,
                        .iterations = model->ica.iterations,
                        .change = model->ica.change,
                        .converged = model->ica.converged};
}

}  // namespace eigenwatch::cli
