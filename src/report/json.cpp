#include "report/json.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/strings.hpp"

namespace eigenwatch::report {

Json::Json(Index whole) : text_(std::to_string(whole)) {}

Json::Json(double number, int digits) {
  if (std::isnan(number)) return;
  constexpr double largest = 1e300;  // Rounding the largest double would make it infinite.
  char text[32];
  text_.assign(text, std::to_chars(text, std::end(text), std::clamp(number, -largest, largest),
                                   std::chars_format::general, digits)
                         .ptr);
}

Json::Json(const std::string& text) : text_("\"") {
  for (const char c : io::printable(text)) {
    if (c == '<') {
      text_ += "\\u003c";
    } else {
      if (c == '"' || c == '\\') text_ += '\\';
      text_ += c;
    }
  }
  text_ += '"';
}

Json Json::object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  Json object = raw("{");
  for (const auto& [key, value] : members) {
    object.add("\"");
    object.text_.append(key).append("\":").append(value.text_);
  }
  return std::move(object).closed('}');
}

Json Json::raw(std::string text) {
  Json json;
  json.text_ = std::move(text);
  return json;
}

void Json::add(std::string_view item) {
  if (text_.size() > 1) text_ += ',';
  text_ += item;
}

Json Json::closed(char bracket) && {
  text_ += bracket;
  return std::move(*this);
}

}  // namespace eigenwatch::report
