// The words for enumerated options, as model files and the command line spell them. Stored models
// hold these words, so they never change.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "eigenwatch/options.hpp"

namespace eigenwatch::io {

// Each list is in the order of its enumeration.
inline std::vector<std::string> words(Method) {
  return {"pca", "ica", "mfica", "fa", "nmf", "positive-pca"};
}
inline std::vector<std::string> words(Noise) { return {"diagonal", "isotropic"}; }
inline std::vector<std::string> words(Contrast) { return {"logcosh", "exp", "cube"}; }
inline std::vector<std::string> words(IcaForm) { return {"symmetric", "deflation"}; }
inline std::vector<std::string> words(LimitRule) { return {"cross-fit", "textbook"}; }
inline std::vector<std::string> words(Precision) { return {"float32", "float64"}; }

template <class Enum>
std::string word_for(Enum value) {
  return words(value).at(static_cast<std::size_t>(value));
}

template <class Enum>
std::optional<Enum> meaning_of(std::string_view word) {
  const std::vector<std::string> known = words(Enum{});
  const auto found = std::find(known.begin(), known.end(), word);
  if (found == known.end()) return std::nullopt;
  return static_cast<Enum>(found - known.begin());
}

}  // namespace eigenwatch::io
