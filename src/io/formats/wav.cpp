// WAV, through libsndfile. Integer samples are read as shares of full scale.
#include <sndfile.h>

#include <array>
#include <mutex>

#include "io/formats/formats.hpp"

namespace eigenwatch::io {
namespace {

class WavFile final : public Container {
 public:
  explicit WavFile(const char* path) {
    static std::mutex opening;  // The cause of a failure is kept in one place for all threads.
    const std::scoped_lock lock(opening);
    file_.reset(sf_open(path, SFM_READ, &info_));
    if (!file_)
      throw std::runtime_error(std::string("cannot be read as WAV: ") + sf_strerror(nullptr));
  }

  std::vector<Variable> variables() override {
    const int coding = info_.format & SF_FORMAT_SUBMASK;
    const bool wide = coding == SF_FORMAT_PCM_32 || coding == SF_FORMAT_DOUBLE;
    return {
        {"sound", {info_.frames, info_.channels}, wide ? Precision::float64 : Precision::float32}};
  }

  /// The library takes a file that stops early for a shorter recording.
  void require_complete(const Variable&) override {
    Index claimed = find_chunk("data", {});
    // RF64 keeps its sizes apart. Elsewhere, these come from a recorder that wrote to a pipe.
    if (claimed == 0xFFFFFFFF || claimed == 0x7FFFFFFF) {
      std::array<std::int64_t, 2> sizes{};
      find_chunk("ds64", std::as_writable_bytes(std::span(sizes)));
      claimed = sizes[1];
    }
    const Index frame_bytes = sf_current_byterate(file_.get()) / info_.samplerate;
    const bool packed = (info_.format & SF_FORMAT_SUBMASK) <= SF_FORMAT_ALAW;
    if (packed && claimed >= (info_.frames + 1) * frame_bytes && frame_bytes > 0) {
      fail_truncated(claimed, info_.frames * frame_bytes);
    }
  }

  void read(const Variable& variable, std::span<const Index> start, std::span<const Index> count,
            void* destination) override {
    const bool found = sf_seek(file_.get(), start[0], SEEK_SET) == start[0];
    const Index got =
        variable.precision == Precision::float32
            ? sf_readf_float(file_.get(), static_cast<float*>(destination), count[0])
            : sf_readf_double(file_.get(), static_cast<double*>(destination), count[0]);
    if (!found || got != count[0])
      throw std::runtime_error("shrank while it was being read; run again");
  }

 private:
  /// Returns the length that the chunk claims, or 0, and copies its first bytes.
  Index find_chunk(std::string_view name, std::span<std::byte> bytes) {
    SF_CHUNK_INFO chunk{.id_size = static_cast<unsigned>(name.size())};
    name.copy(chunk.id, name.size());
    const SF_CHUNK_ITERATOR* const place = sf_get_chunk_iterator(file_.get(), &chunk);
    if (place == nullptr || sf_get_chunk_size(place, &chunk) != SF_ERR_NO_ERROR) return 0;
    const Index length = chunk.datalen;
    chunk.datalen = bytes.size();
    chunk.data = bytes.data();
    if (!bytes.empty()) sf_get_chunk_data(place, &chunk);
    return length;
  }

  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file_{nullptr, sf_close};
};

}  // namespace

std::unique_ptr<Container> open_wav(const char* path) { return std::make_unique<WavFile>(path); }

}  // namespace eigenwatch::io
