#include "eigenwatch/model_file.hpp"

#include "io/model_bytes.hpp"
#include "io/refuse.hpp"
#include "io/safetensors.hpp"
#include "io/staged_file.hpp"
#include "io/strings.hpp"
#include "io/words.hpp"

namespace eigenwatch::io {
namespace {

/// The whole format, for saving and for loading. To extend it, add a line; never rename one. A
/// field that an older file lacks keeps its default, and a file with an unknown field is refused as
/// newer.
void for_each_field(auto& model, auto& field) {
  field("name", model.name);
  field("limit", model.limit);
  field("statistics.names", model.statistic_limits, &StatisticLimit::name);
  field("statistics.limits", model.statistic_limits, &StatisticLimit::limit);

  field("channels.names", model.channels.names);
  field("channels.from_header", model.channels.from_header);
  field("channels.before_selection", model.channels.before_selection);

  field("options.method", model.options.method);
  field("options.components", model.options.components);
  field("options.variance", model.options.variance);
  field("options.scale", model.options.scale);
  field("options.centre", model.options.centre);
  field("options.false_alarm_rate", model.options.false_alarm_rate);
  field("options.limits", model.options.limits);
  field("options.seed", model.options.seed);

  field("pca.rows", model.pca.rows);
  field("pca.gap_rows", model.pca.gap_rows);
  field("pca.mean", model.pca.mean);
  field("pca.scale", model.pca.scale);
  field("pca.eigenvalues", model.pca.eigenvalues);
  field("pca.components", model.pca.components);
  field("pca.n_components", model.pca.n_components);
  field("pca.constant_channels", model.pca.constant_channels, &ConstantChannel::channel);
  field("pca.constant_values", model.pca.constant_channels, &ConstantChannel::value);
  field("pca.eigenvalue_floor", model.pca.eigenvalue_floor);
  field("pca.input_precision", model.pca.input_precision);
}

template <class T>
concept Element = std::is_same_v<T, double> || std::is_same_v<T, Index>;

template <Element T>
constexpr TensorType tensor_type = std::is_same_v<T, double> ? TensorType::f64 : TensorType::i64;

template <class T>
concept Scalar = std::is_scalar_v<T> || std::is_same_v<T, std::string>;

std::string to_ascii(std::string_view text) {
  return percent_encode(text, [](unsigned char byte) { return byte < ' ' || byte > '~'; });
}

/// Scalars become facts and vectors become tensors.
struct FieldWriter {
  Archive archive;

  template <Scalar T>
  void operator()(const char* name, const T& value) {
    if constexpr (std::is_enum_v<T>) {
      archive.facts[name] = word_for(value);
    } else {
      archive.facts[name] = to_ascii(fmt::format("{}", value));
    }
  }

  template <class T>
  void operator()(const char* name, const std::optional<T>& value) {
    if (value) (*this)(name, *value);
  }

  template <Element T>
  void operator()(const char* name, const std::vector<T>& values) {
    const auto* const bytes = reinterpret_cast<const char*>(values.data());
    archive.tensors[name] = {tensor_type<T>, {bytes, bytes + values.size() * sizeof(T)}};
  }

  void operator()(const char* name, const std::vector<std::string>& texts) {
    for (std::string& lines = archive.tensors[name].bytes; const std::string& text : texts) {
      lines += to_ascii(text) + '\n';
    }
  }

  template <class Record, class T>
  void operator()(const char* name, const std::vector<Record>& records, T Record::*member) {
    std::vector<T> column;
    column.reserve(records.size());
    for (const Record& record : records) column.push_back(record.*member);
    (*this)(name, column);
  }
};

/// Takes each field out of the archive, so that only unknown ones remain.
struct FieldReader {
  const std::filesystem::path& file;
  Archive archive;

  template <Scalar T>
  void operator()(const char* name, T& value) {
    const auto fact = archive.facts.extract(name);
    if (!fact) return;
    const std::optional<T> parsed = parse<T>(fact.mapped());
    if (!parsed) refuse_newer(file, fmt::format("{} is {}", name, cited(fact.mapped())));
    value = *parsed;
  }

  template <class T>
  void operator()(const char* name, std::optional<T>& value) {
    if (archive.facts.contains(name)) (*this)(name, value.emplace());
  }

  template <Element T>
  void operator()(const char* name, std::vector<T>& values) {
    const std::string bytes = take_tensor(name, tensor_type<T>);
    values.resize(bytes.size() / sizeof(T));
    bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
  }

  void operator()(const char* name, std::vector<std::string>& texts) {
    const std::string bytes = take_tensor(name, TensorType::u8);
    const std::string_view lines = bytes;
    for (std::size_t at = 0, end = 0; (end = lines.find('\n', at)) != lines.npos; at = end + 1) {
      if (std::ssize(texts) == max_channels) refuse_damaged(file, "it lists too many names");
      texts.push_back(percent_decode(lines.substr(at, end - at)));
    }
  }

  template <class Record, class T>
  void operator()(const char* name, std::vector<Record>& records, T Record::*member) {
    std::vector<T> column;
    (*this)(name, column);
    records.resize(std::max(records.size(), column.size()));
    for (std::size_t i = 0; i < column.size(); ++i) records[i].*member = std::move(column[i]);
  }

  std::string take_tensor(const char* name, TensorType type) {
    const auto tensor = archive.tensors.extract(name);
    if (!tensor) return {};
    if (tensor.mapped().type != type) refuse_damaged(file, cited(name) + " has the wrong type");
    return std::move(tensor.mapped().bytes);
  }

  template <class T>
  static std::optional<T> parse(const std::string& text) {
    if constexpr (std::is_enum_v<T>) {
      return meaning_of<T>(text);
    } else if constexpr (std::is_same_v<T, std::string>) {
      return percent_decode(text);
    } else if constexpr (std::is_same_v<T, bool>) {
      return text == "true" || text == "false" ? std::optional(text == "true") : std::nullopt;
    } else {
      return parse_whole<T>(text);
    }
  }

  void refuse_unknown(const auto& remaining) const {
    if (!remaining.empty()) refuse_newer(file, "it holds " + cited(remaining.begin()->first));
  }
};

}  // namespace

std::string model_bytes(const Model& model) {
  FieldWriter writer;
  for_each_field(model, writer);
  return pack(writer.archive);
}

}  // namespace eigenwatch::io

namespace eigenwatch {

void save(const Model& model, const std::filesystem::path& file, IfExists if_exists) {
  io::StagedFile staged(file);
  staged.write(io::model_bytes(model));
  staged.sync();
  staged.publish(if_exists);
}

Model load(const std::filesystem::path& file) {
  io::FieldReader reader{file, io::unpack(file)};
  Model model;
  io::for_each_field(model, reader);
  reader.refuse_unknown(reader.archive.facts);
  reader.refuse_unknown(reader.archive.tensors);
  try {
    validate(model);
  } catch (const Error& error) {
    io::refuse_damaged(file, error.what());
  }
  return model;
}

}  // namespace eigenwatch
