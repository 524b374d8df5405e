#include "cli/commands.hpp"
#include "cli/folders.hpp"
#include "cli/jobs.hpp"
#include "cli/model_folder.hpp"
#include "io/model_bytes.hpp"
#include "io/refuse.hpp"
#include "io/staged_file.hpp"

namespace eigenwatch::cli {
namespace {

struct FitJob : Job {
  Result<Model> model;
  std::optional<io::StagedFile> file;

  /// The model, and the bytes of its file.
  Index result_bytes() const {
    return failure ? 0 : 2 * stream().channels() * stream().channels() * Index{sizeof(double)};
  }
};

class Fitting {
 public:
  Fitting(const Settings& settings, Console& console)
      : settings_(settings),
        console_(console),
        engine_(settings.engine),
        inputs_(list_inputs(settings, console)),
        name_width_(name_width(inputs_)) {}

  void run() {
    if (!inputs_.empty()) make_folder(settings_.models);
    const Index half = settings_.memory / 2;
    for (const auto group : in_groups(std::span(inputs_), half, std::mem_fn(&Input::bytes))) {
      console_.progress(progress_text("fitting", inputs_, group.front()));
      std::vector<FitJob> jobs = make_jobs<FitJob>(group, half);
      attempt_each(jobs, [&](FitJob& job) { read(job); });
      for (const auto batch :
           in_groups(std::span(jobs), half, std::mem_fn(&FitJob::result_bytes))) {
        learn(batch);
        store(batch);
        report(batch);
      }
    }
  }

 private:
  std::filesystem::path file_of(const FitJob& job) const {
    return model_file(settings_.models, job.input->name);
  }

  void read(FitJob& job) const {
    if (settings_.if_exists == IfExists::refuse && std::filesystem::exists(file_of(job))) {
      throw model_exists(file_of(job));
    }
    job.read(settings_.reading);
  }

  void learn(std::span<FitJob> jobs) const {
    std::vector<Stream> streams;
    for (const FitJob& job : jobs) {
      if (!job.failure) streams.push_back(job.stream());
    }
    Results<Model> models = engine_.fit(streams, settings_.fit);
    auto model = models.begin();
    for (FitJob& job : jobs) {
      if (job.failure) continue;
      job.model = std::move(*model++);
      job.add_notes(job.model.notes);
      if (!job.model.ok()) job.failure = job.model.error();
    }
  }

  /// As save(), except that a large batch waits for the disk once.
  void store(std::span<FitJob> jobs) const {
    const bool sync_together = jobs.size() > 32;
    attempt_each(jobs, [&](FitJob& job) {
      job.file.emplace(file_of(job));
      job.file->write(io::model_bytes(job.model.value()));
      if (!sync_together) job.file->sync();
      job.file->close();
    });
    if (sync_together) io::sync_all(settings_.models);
    for (FitJob& job : jobs) job.attempt([&] { job.file->publish(settings_.if_exists); });
  }

  void report(std::span<FitJob> jobs) {
    std::string table;
    const bool ica = settings_.fit.method == Method::ica;
    const auto add_line = [&](std::string_view name, auto rows, auto channels, auto components,
                              std::string_view separation, const auto&... last) {
      table += fmt::format("{:{}}  {:>10}  {:>8}  {:>10}{}", name, name_width_, rows, channels,
                           components, ica ? separation : "");
      table += fmt::format("  {:>10}  {}\n", last...);
    };
    const auto separation = [](const auto&... cells) {
      return fmt::format("  {:>12}  {:>10}  {:>7}  {:9}", cells...);
    };
    for (FitJob& job : jobs) {
      if (!job.report(console_)) continue;
      if (!std::exchange(headed_, true)) {
        add_line("stream", "rows", "channels", "components",
                 separation("identifiable", "iterations", "change", "converged"), "limit",
                 "device");
      }
      const Result<Model> result = std::move(job.model);  // Makes room for the next batch.
      const Model& model = result.value();
      add_line(
          io::printable(job.input->name), model.pca.rows, model.pca.channels(),
          model.n_components(),
          separation(model.ica.n_identifiable(), model.ica.iterations,
                     fmt::format("{:.1e}", model.ica.change), model.ica.converged ? "yes" : "no"),
          fmt::format("{:.5g}", model.limit), result.device);
    }
    console_.print(table);
  }

  const Settings& settings_;
  Console& console_;
  const Engine engine_;
  const std::vector<Input> inputs_;
  const std::size_t name_width_;
  bool headed_ = false;
};

}  // namespace

void fit(const Settings& settings, Console& console) {
  validate(settings.fit);
  Fitting(settings, console).run();
}

}  // namespace eigenwatch::cli
