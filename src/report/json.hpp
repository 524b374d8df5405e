// JSON that is safe inside an HTML script element, with numbers no longer than a chart needs.
#pragma once

#include <functional>
#include <ranges>
#include <string>
#include <string_view>

#include "eigenwatch/array.hpp"

namespace eigenwatch::report {

class Json {
 public:
  Json() = default;  ///< null
  Json(Index whole);
  /// NaN becomes null.
  Json(double number, int digits = 4);
  Json(const std::string& text);

  static Json object(std::initializer_list<std::pair<std::string_view, Json>> members);

  template <class Items, class Convert = std::identity>
  static Json array(const Items& items, Convert convert = {}) {
    Json list = raw("[");
    for (const auto& item : items) list.add(Json(std::invoke(convert, item)).text_);
    return std::move(list).closed(']');
  }

  const std::string& text() const { return text_; }

 private:
  static Json raw(std::string text);
  void add(std::string_view item);
  Json closed(char bracket) &&;

  std::string text_ = "null";
};

/// 0 to count - 1, for Json::array.
inline auto indices(Index count) { return std::views::iota(Index{0}, count); }

}  // namespace eigenwatch::report
