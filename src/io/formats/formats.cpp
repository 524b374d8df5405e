#include "io/formats/formats.hpp"

namespace eigenwatch::io {

Container* eigenwatch_open_container(ContainerFormat format, const char* path, Index cache_bytes) {
  if (format == ContainerFormat::wav) return open_wav(path).release();
  if (format == ContainerFormat::mat) return open_mat(path).release();
  return open_hdf5(path, format == ContainerFormat::mat_in_hdf5, cache_bytes).release();
}

void fail_truncated(Index claimed_bytes, Index held_bytes) {
  throw std::runtime_error("is truncated: its header claims " + std::to_string(claimed_bytes) +
                           " bytes, but it holds only " + std::to_string(held_bytes) +
                           "; copy or save it again");
}

void require_few_enough(std::size_t variables) {
  if (variables <= max_variables) return;
  throw std::runtime_error("holds more than the limit of " + std::to_string(max_variables) +
                           " arrays; split it");
}

}  // namespace eigenwatch::io
