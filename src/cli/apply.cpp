// score and transform: each stream meets its model, runs through the engine in slices, and becomes
// a CSV file.
#include <cmath>

#include "cli/commands.hpp"
#include "cli/csv.hpp"
#include "cli/jobs.hpp"
#include "cli/lanes.hpp"
#include "cli/model_folder.hpp"
#include "cli/outputs.hpp"
#include "cli/timing.hpp"
#include "io/refuse.hpp"
#include "io/staged_file.hpp"

namespace eigenwatch::cli {
namespace {

/// Larger slices are no faster, and delay the first line of output.
constexpr Index most_slice_bytes = 128 << 20;

struct ApplyJob : Job {
  std::shared_ptr<const Model> model;
  std::unique_ptr<io::StagedFile> file;
  Index rows_done = 0;
  Index gap_rows = 0;
  Index alarms = 0;

  Index rows_left() const { return failure ? 0 : stream().rows() - rows_done; }

  void count_gaps(const Values& values, Index stride) {
    for (Index i = 0; i < values.size(); i += stride) gap_rows += std::isnan(values[i]);
  }
};

struct Scoring {
  static constexpr std::string_view verb = "scoring";
  static constexpr bool has_alarms = true;

  static Index values_per_row(const Model& model) { return std::ssize(model.statistic_limits) + 2; }
  static auto run(const Engine& engine, const ModelRefs& models, const Fleet& fleet) {
    return engine.score(models, fleet);
  }
  static Table tabulate(const Scores& scores, ApplyJob& job) {
    job.count_gaps(scores.score, 1);
    job.alarms += std::count(scores.alarm.begin(), scores.alarm.end(), 1);
    return table_of(scores, *job.model);
  }
};

struct Transforming {
  static constexpr std::string_view verb = "transforming";
  static constexpr bool has_alarms = false;

  static Index values_per_row(const Model& model) { return model.n_components(); }
  static auto run(const Engine& engine, const ModelRefs& models, const Fleet& fleet) {
    return engine.transform(models, fleet);
  }
  static Table tabulate(const Matrix& components, ApplyJob& job) {
    job.count_gaps(components.values, components.columns);
    std::vector<std::string> names;
    for (Index c = 1; c <= components.columns; ++c) names.push_back(fmt::format("component_{}", c));
    return table_of(components, names);
  }
};

template <class Work>
class Applying {
 public:
  Applying(const Settings& settings, Console& console)
      : settings_(settings),
        console_(console),
        engine_(settings.engine),
        models_(settings.models, settings.model),
        inputs_(list_inputs(settings, console)),
        outputs_(settings, inputs_),
        name_width_(name_width(inputs_.streams)) {
    if (models_.names().size() > 1) return;
    only_model_ = std::make_shared<const Model>(models_.load(models_.names()[0]));
    if (!settings.model) {
      console.note(settings.models.native(),
                   "using its only model, " + io::cited(only_model_->name));
    }
  }

  void run() {
    const auto input_bytes = [&](const Input& input) {
      return input.bytes + (only_model_ ? 0 : models_.bytes_of(input.name));
    };
    run_in_lanes(settings_, console_, Work::verb, inputs_.streams, input_bytes,
                 [&](const Group& group) { return apply_to(group); });
    console_.close_with(timing_.summary(engine_), settings_.timing);
  }

 private:
  Report apply_to(const Group& group) {
    const auto jobs =
        std::make_shared<std::vector<ApplyJob>>(make_jobs<ApplyJob>(group.inputs, group.memory));
    timing_.reading([&] { attempt_each(*jobs, [&](ApplyJob& job) { prepare(job); }); });
    const Index slice_bytes = std::min(group.memory, most_slice_bytes);
    const auto result_bytes = [&](const ApplyJob& job) {
      return job.failure ? 0 : job.rows_left() * bytes_per_row(job);
    };
    for (const auto batch : in_groups(std::span(*jobs), slice_bytes, result_bytes)) {
      // Only a stream that is too long to share its batch takes more than one slice.
      for (run_slices(batch, slice_bytes); batch[0].rows_left() > 0;
           run_slices(batch, slice_bytes)) {
        show_progress(batch[0]);
      }
    }
    for (ApplyJob& job : *jobs) {
      job.recording.reset();
      job.model.reset();
    }
    return [this, jobs] { report(*jobs); };
  }

  static Index bytes_per_row(const ApplyJob& job) {
    return Work::values_per_row(*job.model) * bytes_per_value(job.stream().precision());
  }

  void prepare(ApplyJob& job) const {
    outputs_.check(job.input->name);
    job.model = only_model_ ? only_model_ : std::make_shared<Model>(models_.load(job.input->name));
    io::ReadOptions options = settings_.reading;
    options.wanted = &job.model->channels;
    job.read(std::move(options));
  }

  void run_slices(std::span<ApplyJob> batch, Index slice_bytes) {
    std::vector<ApplyJob*> jobs;
    ModelRefs models;
    std::vector<Stream> slices;
    for (ApplyJob& job : batch) {
      if (job.failure) continue;
      const Index rows = std::min(job.rows_left(), slice_bytes / bytes_per_row(job) + 1);
      jobs.push_back(&job);
      models.emplace_back(*job.model);
      slices.push_back(job.stream().slice({job.rows_done, rows}));
    }
    const auto results = Work::run(engine_, models, slices);
    timing_.writing([&] {
      parallel_for(std::ssize(jobs), [&](Index i) {
        ApplyJob& job = *jobs[i];
        add_distinct(job.notes, results[i].notes);
        job.attempt([&] { write(Work::tabulate(results[i].value(), job), job); });
        if (job.rows_left() == 0) job.file.reset();
      });
    });
  }

  void write(Table table, ApplyJob& job) {
    table.first_row = job.recording->first_row + job.rows_done;
    table.times = job.recording->times;
    const Sink sink = [&](std::string_view text) {
      job.file ? job.file->write(text) : console_.print(text);
    };
    if (job.rows_done == 0) {
      if (outputs_.to_files()) job.file = outputs_.begin_file(job.input->name);
      write_header(table, sink);
    }
    write_rows(table, sink);
    job.rows_done += table.rows;
    if (job.file && job.rows_left() == 0) job.file->publish(IfExists::overwrite);
  }

  void show_progress(const ApplyJob& job) {
    console_.progress(fmt::format("{} {}: {}%", Work::verb, job.input->name,
                                  100 * job.rows_done / job.stream().rows()));
  }

  void report(std::span<ApplyJob> jobs) {
    std::string table;
    const auto add_line = [&](std::string_view name, const auto&... cells) {
      table += fmt::format("{:{}}", name, name_width_);
      table += fmt::format("  {:>10}  {:>10}  {:>7}\n", cells...);
    };
    for (ApplyJob& job : jobs) {
      if (job.gap_rows > 0) {
        job.notes.push_back(fmt::format("{} of {} rows have gaps, so their results are empty",
                                        job.gap_rows, job.rows_done));
      }
      if (job.alarms > 0 && settings_.fail_on_alarm) console_.raise_status(ExitStatus::alarm);
      if (!job.report(console_) || !Work::has_alarms || !outputs_.to_files()) continue;
      if (!std::exchange(headed_, true)) add_line("stream", "rows", "alarms", "share");
      add_line(io::printable(job.input->name), job.rows_done, job.alarms,
               fmt::format("{:.1f}%", 100.0 * job.alarms / job.rows_done));
    }
    console_.print(table);
  }

  const Settings& settings_;
  Console& console_;
  Timing timing_;
  const Engine engine_;
  const ModelFolder models_;
  const Inputs inputs_;
  const Outputs outputs_;
  const std::size_t name_width_;
  std::shared_ptr<const Model> only_model_;
  bool headed_ = false;
};

}  // namespace

void score(const Settings& settings, Console& console) {
  Applying<Scoring>(settings, console).run();
}

void transform(const Settings& settings, Console& console) {
  Applying<Transforming>(settings, console).run();
}

}  // namespace eigenwatch::cli
