// MAT files of versions 5 to 7, through matio. Version 7.3 is HDF5.
#include <matio.h>

#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "io/formats/formats.hpp"

namespace eigenwatch::io {
namespace {

/// matio reports some faults only to its log.
thread_local std::string logged_fault;

void throw_logged_fault(bool failed) {
  const std::string cause = std::exchange(logged_fault, {});
  if (!failed && cause.empty()) return;
  throw std::runtime_error("is a damaged MAT file" + (cause.empty() ? "" : " (" + cause + ")") +
                           "; copy or save it again");
}

/// After its header, the file is a chain of elements, each led by its type and length.
/// matio reads on past the end of the file without a word.
void require_whole_elements(const char* path, Index file_bytes) {
  constexpr Index header_bytes = 128;
  std::ifstream file(path, std::ios::binary);
  const bool swapped = file.seekg(header_bytes - 2).get() == 'M';
  std::array<std::uint32_t, 2> tag{};
  for (Index at = header_bytes; file.seekg(at).read(reinterpret_cast<char*>(&tag), sizeof tag);) {
    at += Index{sizeof tag} + (swapped ? __builtin_bswap32(tag[1]) : tag[1]);
    if (at > file_bytes) fail_truncated(at, file_bytes);
  }
}

/// Calls `body` with a value of the type that matio gives for a numeric class.
void with_class(matio_classes numeric, const auto& body) {
  // In the order of matio's enumeration.
  const std::tuple<double, float, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t,
                   std::int32_t, std::uint32_t, std::int64_t, std::uint64_t>
      zeros{};
  int place = MAT_C_DOUBLE;
  std::apply([&](auto... zero) { ((place++ == numeric ? body(zero) : void()), ...); }, zeros);
}

class MatFile final : public Container {
 public:
  explicit MatFile(const char* path)
      : bytes_(static_cast<Index>(std::filesystem::file_size(path))) {
    static std::once_flag once;
    std::call_once(once, Mat_LogInitFunc, "eigenwatch", [](int level, char* message) {
      if (level <= MATIO_LOG_LEVEL_CRITICAL && logged_fault.empty()) logged_fault = message;
    });
    file_.reset(Mat_Open(path, MAT_ACC_RDONLY));
    throw_logged_fault(!file_);
    require_whole_elements(path, bytes_);
    while (matvar_t* const top = Mat_VarReadNextInfo(file_.get())) {
      tops_.emplace_back(top, Mat_VarFree);
      if (top->name != nullptr) list(top->name, top, top->compression != MAT_COMPRESSION_NONE);
    }
    // Objects, such as tables and strings, are beyond matio but do not harm the arrays beside them.
    logged_fault.clear();
  }

  std::vector<Variable> variables() override { return variables_; }

  void require_complete(const Variable& variable) override {
    constexpr double most_compression = 1032;  // Of deflate.
    const matvar_t& array = *arrays_.at(variable.name);
    double values = 1;
    for (const Index length : variable.shape) values *= static_cast<double>(length);
    const bool compressed = array.compression != MAT_COMPRESSION_NONE;
    if (values > INT_MAX || values > bytes_ * (compressed ? most_compression : 1)) {
      throw std::runtime_error("is a damaged MAT file: " + variable.name +
                               " claims more values than it can hold; copy or save it again");
    }
  }

  void read(const Variable& variable, std::span<const Index> start, std::span<const Index> count,
            void* destination) override {
    matvar_t* const array = arrays_.at(variable.name);
    with_class(array->class_type, [&]<class Stored>(Stored) {
      using Value = std::conditional_t<std::is_floating_point_v<Stored>, Stored, double>;
      // Run by run, since matio's own blocks lose their start where they take whole columns.
      const Index height = variable.shape.back();
      Index values = 1;
      for (const Index length : count) values *= length;
      const Index run = count.back() == height ? values : count.back();
      const Index first = start[0] * height + start.back();
      for (Index i = 0; i < values / run; ++i) {
        read_run<Stored>(array, first + i * height, run,
                         static_cast<Value*>(destination) + i * run);
      }
    });
  }

 private:
  template <class Stored, class Value>
  void read_run(matvar_t* array, Index first, Index count, Value* values) {
    std::vector<Stored> integers(std::is_same_v<Stored, Value> ? 0 : count);
    void* const stored = integers.empty() ? static_cast<void*>(values) : integers.data();
    throw_logged_fault(Mat_VarReadDataLinear(file_.get(), array, stored, first, 1, count) != 0);
    std::copy(integers.begin(), integers.end(), values);
  }

  void list(const std::string& name, matvar_t* array, bool compressed) {
    if (array == nullptr || array->dims == nullptr || array->rank < 2) return;
    std::vector<Index> shape(array->dims, array->dims + array->rank);
    std::ranges::reverse(shape);
    if (array->class_type == MAT_C_STRUCT && shape == std::vector<Index>{1, 1}) {
      char* const* const fields = Mat_VarGetStructFieldnames(array);
      for (unsigned f = 0; fields != nullptr && f < Mat_VarGetNumberOfFields(array); ++f) {
        list(name + "/" + fields[f], Mat_VarGetStructFieldByIndex(array, f, 0), compressed);
      }
    }
    const bool numeric = array->class_type >= MAT_C_DOUBLE && array->class_type <= MAT_C_UINT64;
    if (!numeric || array->isComplex || !arrays_.emplace(name, array).second) return;
    const auto precision =
        array->class_type == MAT_C_SINGLE ? Precision::float32 : Precision::float64;
    variables_.push_back({name, shape, precision, {}, compressed || array->rank > 2});
    require_few_enough(variables_);
  }

  Index bytes_;
  std::unique_ptr<mat_t, int (*)(mat_t*)> file_{nullptr, Mat_Close};
  std::vector<std::unique_ptr<matvar_t, void (*)(matvar_t*)>> tops_;
  std::map<std::string, matvar_t*> arrays_;
  std::vector<Variable> variables_;
};

}  // namespace

std::unique_ptr<Container> open_mat(const char* path) { return std::make_unique<MatFile>(path); }

}  // namespace eigenwatch::io
