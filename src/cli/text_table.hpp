// Aligned columns for the terminal.
#pragma once

#include <string>
#include <vector>

namespace eigenwatch::cli {

class TextTable {
 public:
  struct Heading {
    std::string name;
    bool holds_numbers = true;  ///< They stand to the right.
  };

  explicit TextTable(std::vector<Heading> headings);

  /// One cell per heading. Control characters are made harmless.
  void add(std::vector<std::string> cells);
  std::string text() const;

 private:
  std::vector<Heading> headings_;
  std::vector<std::vector<std::string>> lines_;
};

/// "12.5%", or "-" for NaN.
std::string as_percent(double share, int decimals = 1);

}  // namespace eigenwatch::cli
