// Named facts and vectors in the safetensors layout, with a format version and a checksum.
#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace eigenwatch::io {

enum class TensorType { f64, i64, u8 };

struct Tensor {
  TensorType type = TensorType::u8;
  std::string bytes;
};

struct Archive {
  std::map<std::string, std::string> facts;  ///< The values must be UTF-8.
  std::map<std::string, Tensor> tensors;
};

/// The bytes of the file.
std::string pack(const Archive& archive);

/// Throws Error if the file is foreign, newer, cut off or damaged. It allocates little more than
/// the file's size, whatever the header claims.
Archive unpack(const std::filesystem::path& file);

[[noreturn]] void refuse_damaged(const std::filesystem::path& file, const std::string& cause);
[[noreturn]] void refuse_newer(const std::filesystem::path& file, const std::string& novelty);

}  // namespace eigenwatch::io
