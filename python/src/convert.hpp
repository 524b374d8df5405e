// Between Python's objects and the structs of fields.hpp.
#pragma once

#include <nanobind/ndarray.h>

#include <algorithm>

#include "fields.hpp"

namespace eigenwatch::python {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

/// A field of these types is a result in its own right.
template <class T>
concept NestedRecord = std::is_same_v<T, Pca> || std::is_same_v<T, Ica> ||
                       std::is_same_v<T, Factors> || std::is_same_v<T, Model>;

template <class T>
concept Numbers =
    (is_a<T, std::vector> || is_a<T, Array>) && std::is_arithmetic_v<typename T::value_type>;

using HostArray = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;

/// Bytes that are not UTF-8, as in a file's name, survive the way there and back.
nb::object text_to_python(std::string_view text);
std::string text_from_python(nb::handle text);

/// With no `columns`, a vector. It borrows from `owner`, or is a copy where that is null.
nb::object array_to_python(const void* data, nb::dlpack::dtype type, Index size, Index columns,
                           nb::handle owner, bool writable);

nb::dlpack::dtype dtype_of(Precision precision);

/// The library's bytes are all flags.
template <class T>
constexpr nb::dlpack::dtype dtype_of() {
  return nb::dtype<std::conditional_t<std::is_same_v<T, std::uint8_t>, bool, T>>();
}

/// Collects the field that is wanted, or all but the derived ones.
struct Exporter {
  nb::handle owner = {};
  std::shared_ptr<void> storage = {};  ///< What the owner holds.
  std::string_view wanted = {};
  nb::dict found = {};

  template <class T>
  void operator()(const char* name, T& value, Index columns = 0) {
    if (wanted.empty() || wanted == name) found[name] = convert(value, columns);
  }

  void derived(const char* name, auto compute) {
    if (wanted != name) return;
    auto value = compute();
    found[name] = Exporter{}.convert(value);
  }

  template <class T>
  nb::object convert(T& value, Index columns = 0) const {
    if constexpr (std::is_arithmetic_v<T>) {
      return nb::cast(value);
    } else if constexpr (std::is_enum_v<T>) {
      return nb::str(names_of(value)[static_cast<std::size_t>(value)]);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return text_to_python(value);
    } else if constexpr (std::is_same_v<T, ComponentCount>) {
      return value.automatic ? nb::str("auto") : convert(value.count);
    } else if constexpr (std::is_same_v<T, RowRange>) {
      return nb::handle(reinterpret_cast<PyObject*>(&PyRange_Type))(value.first, value.end());
    } else if constexpr (is_a<T, std::optional>) {
      return value ? convert(*value) : nb::none();
    } else if constexpr (std::is_same_v<T, Values>) {
      return array_to_python(value.data(), dtype_of(value.precision()), value.size(), columns,
                             owner, true);
    } else if constexpr (Numbers<T>) {  // A vector is part of a model, which must not change.
      return array_to_python(value.data(), dtype_of<typename T::value_type>(), std::ssize(value),
                             columns, owner, is_a<T, Array>);
    } else if constexpr (is_a<T, std::vector>) {
      nb::list items;
      for (auto& item : value) items.append(convert(item));
      return items;
    } else if constexpr (is_a<T, std::map>) {
      nb::dict items;
      for (auto& [key, item] : value) items[text_to_python(key)] = convert(item);
      return items;
    } else if constexpr (NestedRecord<T>) {
      return nb::cast(Record{std::shared_ptr<T>(storage, &value)});
    } else {
      Exporter inner{owner, storage};
      visit_fields(value, inner);
      return inner.found;
    }
  }
};

/// Throws TypeError.
[[noreturn]] void refuse_value(const char* name, const char* expected, nb::handle given);
/// The position of a name, in which a hyphen may stand for an underscore. Throws ValueError.
std::size_t choice_from_python(const char* name, nb::handle given,
                               std::span<const char* const> choices);

/// Sets the fields that a dictionary names.
class Importer {
 public:
  /// Throws TypeError for a name that the struct does not have.
  template <class T>
  static void fill(T& target, const nb::dict& given) {
    if (given.empty()) return;
    Importer importer(given);
    visit_fields(target, importer);
    importer.refuse_unknown();
  }

  template <class T>
  void operator()(const char* name, T& value, Index = 0) {
    for (const auto& [key, given] : given_) {
      if (key != name) continue;
      convert(name, given, value);
      known_.push_back(key);
    }
  }

  void derived(const char*, auto) {}

  template <class T>
  static void convert(const char* name, nb::handle given, T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      const bool is_text = nb::isinstance<nb::str>(given);
      if (is_text || given.is_none()) refuse_value(name, "True or False", given);
      value = static_cast<bool>(nb::bool_(given));
    } else if constexpr (std::is_same_v<T, char>) {
      if (!nb::try_cast(given, value)) refuse_value(name, "one character", given);
    } else if constexpr (std::is_integral_v<T>) {
      if (PyBool_Check(given.ptr()) || !PyIndex_Check(given.ptr()) || !nb::try_cast(given, value))
        refuse_value(name, std::is_signed_v<T> ? "an integer" : "an integer from 0", given);
    } else if constexpr (std::is_floating_point_v<T>) {
      if (!nb::try_cast(given, value)) refuse_value(name, "a number", given);
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(choice_from_python(name, given, names_of(value)));
    } else if constexpr (std::is_same_v<T, std::string>) {
      if (!nb::isinstance<nb::str>(given)) refuse_value(name, "a string", given);
      value = text_from_python(given);
    } else if constexpr (std::is_same_v<T, ComponentCount>) {
      value.automatic = nb::isinstance<nb::str>(given) && text_from_python(given) == "auto";
      if (!value.automatic) convert(name, given, value.count);
    } else if constexpr (std::is_same_v<T, RowRange>) {
      value = {nb::cast<Index>(given.attr("start")), static_cast<Index>(nb::len(given))};
    } else if constexpr (is_a<T, std::optional>) {
      if (!given.is_none()) convert(name, given, value.emplace());
    } else if constexpr (std::is_same_v<T, Values>) {
      const bool narrow = nb::cast<HostArray>(given).dtype() == nb::dtype<float>();
      const Precision precision = narrow ? Precision::float32 : Precision::float64;
      const HostArray array = array_of(name, given, dtype_of(precision));
      value = Values(precision, static_cast<Index>(array.size()));
      copy_bytes(array, value.data());
    } else if constexpr (Numbers<T>) {
      const HostArray array = array_of(name, given, dtype_of<typename T::value_type>());
      value = T(array.size());
      copy_bytes(array, value.data());
    } else if constexpr (is_a<T, std::vector>) {
      if (nb::isinstance<nb::str>(given)) refuse_value(name, "a list", given);
      for (const nb::handle item : given) convert(name, item, value.emplace_back());
    } else if constexpr (NestedRecord<T>) {
      value = nb::cast<const Record&>(given).as<T>();
    } else {
      fill(value, nb::cast<nb::dict>(given));
    }
  }

 private:
  explicit Importer(const nb::dict& given);
  void refuse_unknown() const;
  static HostArray array_of(const char* name, nb::handle given, nb::dlpack::dtype type);
  static void copy_bytes(const HostArray& array, void* destination);

  std::vector<std::pair<std::string_view, nb::handle>> given_;
  std::vector<std::string_view> known_;
};

template <class T>
T from_keywords(const nb::dict& keywords) {
  T value;
  Importer::fill(value, keywords);
  return value;
}

/// A copy.
template <class T>
nb::object to_python(T value, Index columns = 0) {
  return Exporter{}.convert(value, columns);
}

template <class T>
T from_python(const char* name, nb::handle given) {
  T value{};
  Importer::convert(name, given, value);
  return value;
}

}  // namespace eigenwatch::python
