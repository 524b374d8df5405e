#include "io/arrays/container_file.hpp"

#include <dlfcn.h>

#include "io/refuse.hpp"

namespace eigenwatch::io {
namespace {

using ContainerEntry = decltype(&eigenwatch_open_container);

/// The module lies beside the library that holds this code, wherever that has been moved.
ContainerEntry load_formats() {
  Dl_info own{};
  ::dladdr(reinterpret_cast<void*>(&load_formats), &own);
  const auto path =
      std::filesystem::path(own.dli_fname).replace_filename(EIGENWATCH_FORMATS_MODULE);
  void* const module = ::dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* const entry = module ? ::dlsym(module, "eigenwatch_open_container") : nullptr;
  if (entry != nullptr) return reinterpret_cast<ContainerEntry>(entry);
  throw std::runtime_error(fmt::format("needs the module for HDF5, MAT and WAV: {}", ::dlerror()));
}

std::shared_ptr<const void> permit_to_stay_open() {
  constexpr long most_open = 64;
  static const auto permits = std::make_shared<char>();
  return permits.use_count() <= most_open ? permits : nullptr;
}

}  // namespace

ContainerFile::ContainerFile(FileRef file, ContainerFormat format, Index cache_bytes)
    : file_(std::move(file)),
      format_(format),
      cache_bytes_(cache_bytes),
      permit_(cache_bytes > 0 ? permit_to_stay_open() : nullptr) {}

void ContainerFile::use(const std::function<void(Container&)>& work) const {
  // The libraries would read a file that has shrunk as zeros.
  const std::optional<FileVersion> now = version_of(file_.path);
  if (!now || now->id != file_.id || now->size < file_.size) {
    refuse(file_.path, "changed while it was being read; run again");
  }
  try {
    static const ContainerEntry entry = load_formats();
    const auto open = [&](Index cache) {
      return std::unique_ptr<Container>(entry(format_, file_.path.c_str(), cache));
    };
    if (!permit_) return work(*open(0));
    const std::scoped_lock lock(mutex_);
    if (!kept_) kept_ = open(cache_bytes_);
    work(*kept_);
  } catch (const Error&) {
    throw;
  } catch (const std::runtime_error& fault) {
    refuse(file_.path, "{}", printable(fault.what()));
  }
}

}  // namespace eigenwatch::io
