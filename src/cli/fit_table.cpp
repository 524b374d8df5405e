#include "cli/fit_table.hpp"

#include <fmt/format.h>

#include "io/strings.hpp"

namespace eigenwatch::cli {
namespace {

template <Index FitOutcome::* member>
std::string count(const FitOutcome& outcome) {
  return fmt::to_string(outcome.*member);
}

template <double Movement::* member>
std::string moved(const FitOutcome& outcome) {
  return outcome.movement ? fmt::format("{:.3f}", *outcome.movement.*member) : "-";
}

std::string identifiable(const FitOutcome& o) {
  return fmt::to_string(o.separation.n_identifiable());
}
std::string iterations(const FitOutcome& o) { return fmt::to_string(o.separation.iterations); }
std::string change(const FitOutcome& o) { return fmt::format("{:.1e}", o.separation.change); }
std::string converged(const FitOutcome& o) { return o.separation.converged ? "yes" : "no"; }
std::string limit(const FitOutcome& o) { return fmt::format("{:.5g}", o.limit); }
std::string device(const FitOutcome& o) { return o.device; }

}  // namespace

FitTable::FitTable(const Settings& settings, std::span<const Input> inputs)
    : name_width_(name_width(inputs)) {
  const auto add = [&](std::initializer_list<Column> more) {
    for (const Column& column : more) columns_.push_back(column);
  };
  add({{"rows", 10, count<&FitOutcome::rows>}});
  if (settings.update) {
    add({{"new", 10, count<&FitOutcome::new_rows>},
         {"left_out", 8, count<&FitOutcome::left_out>},
         {"mean_shift", 10, moved<&Movement::mean>},
         {"degrees", 7, moved<&Movement::degrees>},
         {"limit_ratio", 11, moved<&Movement::limit>}});
  } else {
    add({{"channels", 8, count<&FitOutcome::channels>},
         {"components", 10, count<&FitOutcome::components>}});
  }
  if (!settings.update && settings.fit.method == Method::ica) {
    add({{"identifiable", 12, identifiable},
         {"iterations", 10, iterations},
         {"change", 7, change},
         {"converged", 9, converged}});
  }
  add({{"limit", 10, limit}, {"device", 0, device}});
}

std::string FitTable::line(std::string_view name, const FitOutcome& outcome) {
  std::string text;
  const auto add_line = [&](std::string_view first, const auto& cell_of) {
    text += fmt::format("{:{}}", first, name_width_);
    for (const Column& column : columns_)
      text += fmt::format("  {:>{}}", cell_of(column), column.width);
    text += '\n';
  };
  if (!std::exchange(headed_, true)) add_line("stream", std::mem_fn(&Column::heading));
  add_line(io::printable(name), [&](const Column& column) { return column.cell(outcome); });
  return text;
}

}  // namespace eigenwatch::cli
