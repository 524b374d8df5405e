// Kernel launches.
#pragma once

#include <driver_types.h>

#include <functional>
#include <initializer_list>
#include <type_traits>

namespace eigenwatch::emulator {

/// The most that one block may opt in to.
int shared_memory_capacity();

/// The running block's.
void* shared_memory();

/// `pointers` are the arguments that the device must be able to follow, or null.
cudaError_t launch_grid(const cudaLaunchConfig_t& config, const void* kernel,
                        std::initializer_list<const void*> pointers, std::function<void()> thread);

template <class T>
const void* pointer_or_null(const T& argument) {
  if constexpr (std::is_convertible_v<T, const void*>) return argument;
  return nullptr;
}

template <class... Parameters>
cudaError_t launch(const cudaLaunchConfig_t& config, void (*kernel)(Parameters...),
                   std::type_identity_t<Parameters>... arguments) {
  static_assert((std::is_trivially_copyable_v<Parameters> && ...),
                "a kernel's arguments reach the device as bytes");
  return launch_grid(config, reinterpret_cast<const void*>(kernel), {pointer_or_null(arguments)...},
                     [=] { kernel(arguments...); });
}

}  // namespace eigenwatch::emulator
