// The kinds of value that an option takes.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/settings.hpp"
#include "io/refuse.hpp"
#include "io/text/cells.hpp"
#include "io/words.hpp"

namespace eigenwatch::cli {

/// Takes an option's value, and returns whether it is acceptable.
using Setter = std::function<bool(const std::string&)>;

/// `form` stands for the value in the help; `expected` describes it after a mistake.
inline CLI::Option* add(CLI::App& app, const std::string& name, const std::string& form,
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

inline CLI::Option* repeatable(CLI::Option* option) {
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
inline Setter list_into(std::vector<std::string>& items) {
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

}  // namespace eigenwatch::cli
