#include "eigenwatch/report.hpp"

#include "cli/commands.hpp"
#include "cli/fleet_summary.hpp"
#include "cli/folders.hpp"
#include "cli/outputs.hpp"
#include "cli/slicing.hpp"
#include "io/strings.hpp"

namespace eigenwatch::cli {
namespace {

class Reporting final : public StreamWork {
 public:
  Reporting(const Subject& subject, const Slicing& slicing, io::StagedFile& page,
            FleetSummary& fleet)
      : subject_(subject),
        report_(slicing.engine(), subject.model, subject.rows,
                std::ssize(slicing.inputs().streams)),
        page_(page),
        fleet_(fleet) {}

  void take(const Slice& slice) override { report_.add(slice.input, slice.scores); }

  Report finish() override {
    return [&page = page_, &fleet = fleet_,
            section = report_.section(subject_.input.name, subject_.timeline, subject_.notes),
            summary = describe_alarms(subject_, report_.summary())] {
      page.write(section);
      fleet.add(summary);
    };
  }

 private:
  Subject subject_;
  StreamReport report_;
  io::StagedFile& page_;
  FleetSummary& fleet_;
};

/// A slip of the shell's completion must not cost a baseline or a recording.
void check_page_name(const std::filesystem::path& file) {
  if (io::is_one_of(file.extension().native(), {".html", ".htm"})) return;
  throw UsageError(file.native() + " does not end in .html; pass -o FILE.html");
}

}  // namespace

void write_report(const Settings& settings, Console& console, FleetSummary& summary) {
  const std::filesystem::path& file = settings.output;
  check_page_name(file);
  Slicing slicing(settings, console);
  const std::filesystem::path folder = file.has_parent_path() ? file.parent_path() : ".";
  const ReadPaths inputs(settings, slicing.inputs());
  if (inputs.contains(file) || inputs.contains(folder)) {
    throw UsageError(file.native() + " would become part of an input; pass another place to -o");
  }
  make_folder(folder);
  const Staging staging(folder);
  const auto page = staging.begin(file);
  page->write(report_opening());
  slicing.run({.verb = "reporting on", .events = true}, [&](const Subject& subject) {
    return std::make_unique<Reporting>(subject, slicing, *page, summary);
  });
  page->write(report_closing(console.failures()));
  // Where every stream failed, an earlier report is worth more.
  if (!summary.empty() || console.failures().empty()) page->publish(IfExists::overwrite);
}

void report(const Settings& settings, Console& console) {
  FleetSummary summary;
  write_report(settings, console, summary);
  summary.conclude(console);
}

}  // namespace eigenwatch::cli
