#include "cli/arguments.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <map>

#include "io/refuse.hpp"
#include "io/text/cells.hpp"
#include "io/words.hpp"

namespace eigenwatch::cli {
namespace {

constexpr const char* ica_group = "Learning, with --method ica";

/// Takes an option's value, and returns whether it is acceptable.
using Setter = std::function<bool(const std::string&)>;

/// `form` stands for the value in the help; `expected` describes it after a mistake.
CLI::Option* add(CLI::App& app, const std::string& name, const std::string& form,
                 const std::string& help, const std::string& expected, const Setter& set) {
  const auto take = [=](const CLI::results_t& values) {
    for (const std::string& value : values) {
      if (set(value)) continue;
      throw UsageError(fmt::format("{} takes {}, not {}", name, expected, io::cited(value)));
    }
    return true;
  };
  return app.add_option(name, CLI::callback_t(take), help)->type_name(form);
}

CLI::Option* repeatable(CLI::Option* option) {
  return option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

template <class Target>
Setter text_into(Target& target) {
  return [&target](const std::string& text) {
    target = text;
    return !text.empty();
  };
}

/// `parse` returns nothing for text that it does not accept.
template <class Target, class Parse>
Setter parsed_into(Target& target, Parse parse) {
  return [&target, parse](const std::string& text) {
    const auto value = parse(text);
    if (value) target = *value;  // NOLINT(bugprone-optional-value-conversion): some are plain.
    return value.has_value();
  };
}

template <class Number, class Target>
Setter number_into(Target& target, Number least) {
  return parsed_into(target, [least](const std::string& text) {
    const auto value = io::parse_whole<Number>(text);
    return value >= least ? value : std::nullopt;
  });
}

/// Items are separated by commas; quotes protect a comma in a name.
Setter list_into(std::vector<std::string>& items) {
  return [&items](const std::string& text) {
    for (const std::string_view item : io::split(text, {})) items.push_back(io::unquote(item));
    return !text.empty();
  };
}

template <class Enum>
void add_word(CLI::App& app, const std::string& name, const std::string& help, Enum& target) {
  const std::vector<std::string> words = io::words(target);
  add(app, name, fmt::format("{}", fmt::join(words, "|")),
      fmt::format("{} [{}]", help, io::word_for(target)),
      fmt::format("{}", fmt::join(words, " or ")), parsed_into(target, io::meaning_of<Enum>));
}

/// A mark by its name, or the character itself.
Setter mark_into(std::optional<char>& target, const std::map<std::string, char>& marks) {
  return [&target, marks](const std::string& text) {
    for (const auto& [name, mark] : marks) {
      if (text == name || text == std::string(1, mark)) target = mark;
    }
    return target.has_value();
  };
}

std::optional<Index> parse_size(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string_view unit = text.substr(digits);
  const std::size_t power =
      unit.empty() ? 0 : std::string_view("bkmgt").find(io::to_lower(unit[0]));
  if (power == text.npos || (unit.size() > 1 && !io::is_one_of(unit.substr(1), {"B", "iB"}))) {
    return std::nullopt;
  }
  const double bytes = std::ldexp(io::parse_whole<double>(text.substr(0, digits)).value_or(0),
                                  10 * static_cast<int>(power));
  return bytes >= 0x1p20 && bytes <= 0x1p60 ? std::optional<Index>(bytes) : std::nullopt;
}

/// N stands for 0, so that job arrays may count from either 0 or 1.
std::optional<Shard> parse_shard(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == text.npos) return std::nullopt;
  const Index number = io::parse_whole<Index>(text.substr(0, slash)).value_or(-1);
  const Index count = io::parse_whole<Index>(text.substr(slash + 1)).value_or(0);
  if (count < 1 || number < 0 || number > count) return std::nullopt;
  return Shard{number % count, count};
}

Index default_memory() {
  const Index installed = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  return std::min(installed / 4, Index{2} << 30);
}

void add_output(CLI::App& app, const std::string& help, std::filesystem::path& folder,
                bool required = false) {
  add(app, "-o,--output", "DIR", help, "a folder", text_into(folder))->required(required);
}

CLI::Option* add_overwrite(CLI::App& app, Settings& settings) {
  return app.add_flag_callback(
      "--overwrite", [&] { settings.if_exists = IfExists::overwrite; }, "Replace existing models");
}

void add_retraining(CLI::App& app, Settings& settings) {
  app.option_defaults()->group("Where a model exists");
  auto* const overwrite = add_overwrite(app, settings);
  app.add_flag("--resume", settings.resume,
               "Keep it if its input and options are unchanged, else fit again")
      ->excludes(overwrite);
  auto* const update =
      app.add_flag("--update", settings.update, "Merge into it the rows that it has not seen")
          ->excludes(overwrite);
  add(app, "--half-life", "ROWS", "Halve the weight of older rows for every ROWS new ones",
      "a number of rows", number_into(settings.updating.half_life, 0.0))
      ->needs(update);
  app.add_flag("--accept-alarms", settings.updating.accept_alarms,
               "Learn sustained and gross alarms too, also those left out before")
      ->needs(update);
}

void add_seed(CLI::App& app, const std::string& help, Settings& settings) {
  add(app, "--seed", "N", help + " [0]", "a whole number from 0",
      number_into(settings.fit.seed, std::uint64_t{0}));
}

void add_models(CLI::App& app, Settings& settings) {
  add(app, "MODELS", "", "A folder of models, or one model file", "a path",
      text_into(settings.models))
      ->required();
  add(app, "--model", "NAME", "Use only this model", "a name", text_into(settings.model));
}

void add_text_options(CLI::App& app, io::TextOptions& text) {
  app.option_defaults()->group("Text files, where the layout is unclear");
  add(app, "--separator", "MARK", "comma, semicolon, tab, bar or blanks",
      "comma, semicolon, tab, bar or blanks",
      mark_into(
          text.separator,
          {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"blanks", ' '}}));
  add(app, "--decimal", "MARK", "point or comma", "point or comma",
      mark_into(text.decimal, {{"point", '.'}, {"comma", ','}}));
  add(app, "--header", "LINE|none", "The line, from 1, that names the columns",
      "a line number from 1, or none", [&text](const std::string& value) {
        text.header_line = io::no_header;
        return value == "none" || number_into(text.header_line, Index{1})(value);
      });
}

void add_inputs(CLI::App& app, Settings& settings) {
  app.option_defaults()->group("Reading");
  app.add_option("INPUT", settings.inputs,
                 "One stream each: a file, a folder of consecutive parts, or NAME=PATH")
      ->type_name("");
  app.add_flag("--each", settings.each, "Every entry of a folder is a stream of its own");
  add(app, "--manifest", "FILE", "More inputs, as lines of name,path", "a file",
      text_into(settings.manifest));
  add(app, "--shard", "I/N", "Only the I-th of N shares of the streams, as in a job array",
      "I/N, with I from 0 to N - 1 or from 1 to N", parsed_into(settings.shard, parse_shard));

  io::ReadOptions& reading = settings.reading;
  repeatable(add(app, "--columns", "LIST", "Only these: names, numbers from 0, or ranges A:B",
                 "a list of columns", list_into(reading.columns)));
  repeatable(add(app, "--exclude", "LIST", "All but these", "a list of columns",
                 list_into(reading.exclude)));
  add(app, "--time", "COLUMN", "The column that holds the time", "a column",
      text_into(reading.time));
  add(app, "--rows", "A:B", "From row A, counted from 0, up to but not including B",
      "A:B, A: or :B, with A from 0 and below B", parsed_into(reading.rows, io::Bounds::parse));
  app.add_flag("--transpose", reading.transpose, "The file holds one sensor per row");
  repeatable(add(app, "--missing", "VALUE", "A value that marks a gap; may be repeated", "a value",
                 [&reading](const std::string& value) {
                   reading.missing.push_back(value);
                   return true;
                 }));
  add_text_options(app, reading.text);
}

void add_running(CLI::App& app, Settings& settings) {
  app.option_defaults()->group("Running");
  add(app, "--device", "auto|cpu|cuda[:N]", "Where to compute [auto]", "a device",
      text_into(settings.engine.device));
  add(app, "--threads", "N", "CPU threads [every core]", "a whole number from 0",
      number_into(settings.engine.threads, 0));
  add(app, "--memory", "SIZE", "For rows, models and results [2G, at most a quarter of RAM]",
      "a size of 1M or more, such as 256M or 4G", parsed_into(settings.engine.memory, parse_size));
}

void add_learning(CLI::App& app, Settings& settings) {
  FitOptions& options = settings.fit;
  app.option_defaults()->group("Learning");
  add_word(app, "--method", "The decomposition", options.method);
  auto* const components =
      add(app, "--components", "N|mean",
          "Let N lead, or those above the mean eigenvalue; ICA separates N, or else all [mean]",
          "a whole number from 1, or mean", [&options](const std::string& value) {
            return value == "mean" || number_into(options.components, Index{1})(value);
          });
  add(app, "--variance", "F", "Keep enough components for this share of the variance",
      "a share such as 0.95", number_into(options.variance, 0.0))
      ->excludes(components);
  app.add_flag_callback(
      "--no-scale", [&] { options.scale = false; }, "Do not divide by each channel's deviation");
  app.add_flag_callback(
      "--no-centre", [&] { options.centre = false; }, "Do not subtract each channel's mean");
  add(app, "--false-alarm-rate", "F", "The share of healthy rows that may alarm [0.01]",
      "a share such as 0.01", number_into(options.false_alarm_rate, 0.0));
  add_word(app, "--limits", "How alarm limits are set", options.limits);

  app.option_defaults()->group(ica_group);
  add_word(app, "--contrast", "The measure of non-Gaussianity", options.contrast);
  add_word(app, "--form", "All components at once, or one by one", options.form);
  add(app, "--tolerance", "F", "Stop once no component turns by more, as 1 - |cosine| [0.0001]",
      "a number such as 1e-4", number_into(options.tolerance, 0.0));
  add(app, "--max-iterations", "N", "Stop after this many [200]", "a whole number from 1",
      number_into(options.max_iterations, Index{1}));
  add_seed(app, "Picks the starting rotation", settings);
}

void add_timing(CLI::App& app, Settings& settings) {
  app.add_flag("--timing", settings.timing, "Say where the time went [on a terminal]");
}

void note_stated_options(const CLI::App& app, Settings& settings) {
  for (const CLI::Option* const option : app.parse_order()) {
    settings.stated.push_back(option->get_name());
    if (option->get_group() == ica_group && settings.fit.method != Method::ica) {
      throw UsageError(option->get_name() + " applies only with --method ica");
    }
  }
}

void add_commands(CLI::App& app, Invocation& invocation) {
  Settings& settings = invocation.settings;
  const auto command = [&](const char* name, auto* run, const char* help) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&invocation, run] {
      invocation.command = run;
    });
  };

  CLI::App& demo_app = command("demo", demo, "Find damage in a simulated fleet of bridges");
  add_output(demo_app, "Also write the data, models and scores here", settings.output);
  add_overwrite(demo_app, settings);
  add_seed(demo_app, "Picks the fleet", settings);
  add_running(demo_app, settings);

  CLI::App& fit_app = command("fit", fit, "Learn one model per stream from healthy data");
  add_output(fit_app, "The folder of models", settings.models, true);
  add_retraining(fit_app, settings);
  add_learning(fit_app, settings);
  add_inputs(fit_app, settings);
  add_running(fit_app, settings);
  add_timing(fit_app, settings);

  CLI::App& score_app = command("score", score, "Write each row's score and alarm as CSV");
  score_app.add_flag("--fail-on-alarm", settings.fail_on_alarm, "Exit with 3 if any row alarms");
  CLI::App& transform_app = command("transform", transform, "Write each row's components as CSV");
  for (CLI::App* const applying : {&score_app, &transform_app}) {
    add_models(*applying, settings);
    add_output(*applying, "One file per stream here [standard output]", settings.output);
    add_inputs(*applying, settings);
    add_running(*applying, settings);
    add_timing(*applying, settings);
  }

  CLI::App& show_app = command("show", show, "Describe stored models");
  add_models(show_app, settings);
  show_app.add_flag("--json", settings.json, "Print a JSON array with one object per model");

  command("devices", devices, "List the CPU and the GPUs")
      .add_flag("--check", settings.check, "Run a small job with known answers on each");
}

}  // namespace

Invocation parse_arguments(int count, const char* const* arguments, Console& console) {
  Invocation invocation;
  CLI::App app("Finds early damage in fleets of sensor streams. Try: eigenwatch demo",
               "eigenwatch");
  app.set_version_flag("--version", "eigenwatch " EIGENWATCH_VERSION);
  app.require_subcommand(0, 1);
  add_commands(app, invocation);
  try {
    app.parse(count, arguments);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text, text);
    console.print(text.str());
    return {};
  } catch (const CLI::ParseError& error) {
    throw UsageError(std::string(error.what()) + "; see --help");
  }
  if (!invocation.command) {
    throw UsageError("give a command: demo, fit, score, transform, show or devices; see --help");
  }
  Settings& settings = invocation.settings;
  note_stated_options(*app.get_subcommands().front(), settings);
  settings.memory = settings.engine.memory > 0 ? settings.engine.memory : default_memory();
  // The rest is for the rows and results that the command holds.
  settings.engine.memory /= memory_shares;
  return invocation;
}

}  // namespace eigenwatch::cli
