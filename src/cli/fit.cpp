#include "cli/commands.hpp"
#include "cli/fit_table.hpp"
#include "cli/folders.hpp"
#include "cli/lanes.hpp"
#include "cli/model_folder.hpp"
#include "cli/staging.hpp"
#include "cli/timing.hpp"
#include "io/refuse.hpp"

namespace eigenwatch::cli {
namespace {

using Task = FitJob::Task;

/// Each retry means that another run has finished the stream, so only a crowd of them gets this
/// far.
constexpr int most_retries = 20;

class Fitting {
 public:
  Fitting(const Settings& settings, Console& console)
      : settings_(settings),
        console_(console),
        engine_(settings.engine),
        inputs_(list_inputs(settings, console).streams),
        table_(settings, inputs_) {}

  void run() {
    if (inputs_.empty()) return;
    make_folder(settings_.models);
    staging_.emplace(settings_.models);
    const auto input_bytes = [&](const Input& input) {
      const auto stored = settings_.update ? io::version_of(file_of(input)) : std::nullopt;
      return input.bytes + (stored ? stored->size : 0);
    };
    run_in_lanes(settings_, console_, "fitting", inputs_, input_bytes,
                 [&](const Group& group) { return fit_group(group); });
    if (skipped_ > 0) {
      console_.note(settings_.models.native(),
                    fmt::format("skipped {} as already done", io::counted(skipped_, "stream")));
    }
    console_.close_with(timing_.summary(engine_), settings_.timing);
  }

 private:
  std::filesystem::path file_of(const Input& input) const {
    return model_file(settings_.models, input.name);
  }

  Report fit_group(const Group& group) {
    const auto jobs =
        std::make_shared<std::vector<FitJob>>(make_jobs<FitJob>(group.inputs, group.memory));
    process(*jobs, group.memory);
    for (FitJob& job : *jobs) {
      // Starting again from the other run's model keeps the rows of both.
      for (int retry = 0; job.outrun && retry < most_retries; ++retry) {
        job = std::move(make_jobs<FitJob>({job.input, 1}, group.memory)[0]);
        process({&job, 1}, group.memory);
      }
      if (job.outrun) {
        job.failure = {Status::write_error, file_of(*job.input).native() +
                                                " keeps changing under other runs; run again"};
      }
      job.release();
    }
    return [this, jobs] { report(*jobs); };
  }

  void process(std::span<FitJob> jobs, Index memory) {
    timing_.reading([&] {
      attempt_each(jobs, [&](FitJob& job) { job.plan(settings_, file_of(*job.input)); });
    });
    for (const auto batch : in_groups(jobs, memory, std::mem_fn(&FitJob::result_bytes))) {
      learn(batch, Task::fit, [&](const ModelRefs&, const Fleet& fleet) {
        return engine_.fit(fleet, settings_.fit);
      });
      learn(batch, Task::update, [&](const ModelRefs& models, const Fleet& fleet) {
        return engine_.update(models, fleet, settings_.updating);
      });
      timing_.writing([&] { stage(batch); });
    }
    timing_.writing([&] { publish(jobs); });
  }

  static void learn(std::span<FitJob> batch, Task task, const auto& call_engine) {
    std::vector<FitJob*> jobs;
    ModelRefs models;
    std::vector<Stream> streams;
    for (FitJob& job : batch) {
      if (!job.has(task)) continue;
      jobs.push_back(&job);
      streams.push_back(job.stream());
      if (job.model) models.emplace_back(*job.model);
    }
    if (jobs.empty()) return;
    auto results = call_engine(models, streams);
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      jobs[i]->attempt([&] { jobs[i]->take(std::move(results[i])); });
    }
  }

  void stage(std::span<FitJob> batch) const {
    attempt_each(batch, [&](FitJob& job) {
      if (job.task == Task::nothing) return;
      const std::string bytes = job.finish();
      job.file = staging_->begin(file_of(*job.input));
      job.file->write(bytes);
      job.file->close();
    });
  }

  /// Nothing replaces a model before it is safely on disk. Many files wait for the disk together.
  void publish(std::span<FitJob> jobs) const {
    const bool together =
        std::ranges::count_if(jobs, [](const FitJob& job) { return job.file != nullptr; }) > 32;
    if (together) io::sync_all(settings_.models);
    for (FitJob& job : jobs) {
      if (!job.file) continue;
      job.attempt([&] {
        if (!together) job.file->sync();
        job.outrun = !job.file->publish_over(job.found);
      });
    }
  }

  void report(std::span<const FitJob> jobs) {
    std::string text;
    for (const FitJob& job : jobs) {
      if (!job.report(console_)) continue;
      if (settings_.resume && job.task == Task::nothing) {
        ++skipped_;
      } else {
        text += table_.line(job.input->name, job.outcome);
      }
    }
    console_.print(text);
  }

  const Settings& settings_;
  Console& console_;
  Timing timing_;
  const Engine engine_;
  const std::vector<Input> inputs_;
  std::optional<Staging> staging_;
  FitTable table_;
  Index skipped_ = 0;
};

}  // namespace

void fit(const Settings& settings, Console& console) {
  validate(settings.fit);
  validate(settings.updating);
  Fitting(settings, console).run();
}

}  // namespace eigenwatch::cli
