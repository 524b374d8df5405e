#include "convert.hpp"

#include <cstring>

namespace eigenwatch::python {

nb::object text_to_python(std::string_view text) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it is given the size.
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal(decoded);
}

std::string text_from_python(nb::handle text) {
  PyObject* encoded = PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogateescape");
  if (encoded == nullptr) throw nb::python_error();
  const auto bytes = nb::steal<nb::bytes>(encoded);
  return {bytes.c_str(), bytes.size()};
}

nb::dlpack::dtype dtype_of(Precision precision) {
  return precision == Precision::float32 ? nb::dtype<float>() : nb::dtype<double>();
}

nb::object array_to_python(const void* data, nb::dlpack::dtype type, Index size, Index columns,
                           nb::handle owner, bool writable) {
  static constexpr double nothing = 0;
  if (size == 0) data = &nothing;
  const std::array shape{static_cast<std::size_t>(size / std::max<Index>(columns, 1)),
                         static_cast<std::size_t>(columns)};
  const std::size_t axes = columns > 0 ? 2 : 1;
  if (owner && !writable) {
    return nb::ndarray<nb::numpy, nb::ro>(data, axes, shape.data(), owner, nullptr, type).cast();
  }
  const nb::ndarray<nb::numpy> array(const_cast<void*>(data), axes, shape.data(), owner, nullptr,
                                     type);
  return owner ? nb::cast(array, nb::rv_policy::reference) : nb::cast(array, nb::rv_policy::copy);
}

void refuse_value(const char* name, const char* expected, nb::handle given) {
  nb::raise_type_error("%s must be %s, not %s", name, expected, nb::repr(given).c_str());
}

std::size_t choice_from_python(const char* name, nb::handle given,
                               std::span<const char* const> choices) {
  std::string chosen = from_python<std::string>(name, given), listed;
  std::ranges::replace(chosen, '-', '_');
  for (std::size_t i = 0; i < choices.size(); ++i) {
    if (chosen == choices[i]) return i;
    listed.append(i > 0 ? ", '" : "'").append(choices[i]).append("'");
  }
  throw std::invalid_argument(std::string(name) + " must be one of " + listed + ", not " +
                              nb::repr(given).c_str());
}

Importer::Importer(const nb::dict& given) {
  for (const auto [key, value] : given) given_.emplace_back(nb::cast<const char*>(key), value);
}

void Importer::refuse_unknown() const {
  for (const auto& [key, value] : given_) {
    if (std::ranges::find(known_, key) == known_.end())
      nb::raise_type_error("this call has no option '%s'", std::string(key).c_str());
  }
}

HostArray Importer::array_of(const char* name, nb::handle given, nb::dlpack::dtype type) {
  HostArray array;
  if (!nb::try_cast(given, array) || array.dtype() != type)
    refuse_value(name, "an array of its own type", given);
  return array;
}

void Importer::copy_bytes(const HostArray& array, void* destination) {
  if (array.nbytes() > 0) std::memcpy(destination, array.data(), array.nbytes());
}

}  // namespace eigenwatch::python
