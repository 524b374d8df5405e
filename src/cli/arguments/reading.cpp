#include "cli/arguments/reading.hpp"

#include <map>

namespace eigenwatch::cli {
namespace {

/// A mark by its name, or the character itself.
Setter mark_into(std::optional<char>& target, const std::map<std::string, char>& marks) {
  return [&target, marks](const std::string& text) {
    for (const auto& [name, mark] : marks) {
      if (text == name || text == std::string(1, mark)) target = mark;
    }
    return target.has_value();
  };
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

}  // namespace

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
  repeatable(add(app, "--variable", "LIST",
                 "The array of an HDF5 or MAT file; several go side by side", "a list of names",
                 list_into(reading.variables)));
  repeatable(add(app, "--columns", "LIST", "Only these: names, numbers from 0, or ranges A:B",
                 "a list of columns", list_into(reading.columns)));
  repeatable(add(app, "--exclude", "LIST", "All but these", "a list of columns",
                 list_into(reading.exclude)));
  add(app, "--time", "COLUMN", "The column or variable that holds the time", "a column",
      text_into(reading.time));
  add(app, "--time-format", "FORMAT", R"(How times are written, such as "%d/%m/%Y %H:%M")",
      "a format", text_into(reading.time_format));
  add(app, "--from", "TIME", "From this time on", "a time", text_into(reading.from));
  add(app, "--to", "TIME", "Up to but not including this time", "a time", text_into(reading.to));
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

void add_framing(CLI::App& app, Framing& framing) {
  app.option_defaults()->group("Learning, from raw waveforms");
  auto* const window = add(app, "--window", "N", "Turn every N samples into one row of features",
                           "a number of samples", number_into(framing.window, Index{1}));
  // Options are taken in this order, so that --features has the last word on bands.
  add(app, "--bands", "N", "Equal bands up to half the sampling rate [16]", "a whole number from 1",
      number_into(framing.bands, Index{1}))
      ->needs(window);
  add(app, "--features", "LIST", "rms, bands or both [rms,bands]", "rms, bands or rms,bands",
      [&framing](const std::string& list) {
        framing.rms = list != "bands";
        if (list == "rms") framing.bands = 0;
        return list == "rms" || list == "bands" || list == "rms,bands" || list == "bands,rms";
      })
      ->needs(window);
  add(app, "--cycle", "N", "Fold every N samples into one row", "a number of samples",
      number_into(framing.cycle, Index{1}))
      ->excludes(window);
}

}  // namespace eigenwatch::cli
