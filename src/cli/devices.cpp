#include "eigenwatch/devices.hpp"

#include <fmt/format.h>

#include "cli/commands.hpp"

namespace eigenwatch::cli {

void devices(const Settings& settings, Console& console) {
  const DeviceList list = list_devices();
  for (const DeviceInfo& device : list.devices) {
    std::string line = fmt::format("{:8}{}", device.id, device.description);
    if (device.memory > 0) line += fmt::format(", {:.1f} GiB", device.memory * 0x1p-30);
    try {
      if (settings.check) check_device(device.id);
      console.print(line + (settings.check ? ": passed its check\n" : "\n"));
    } catch (const Error& error) {
      console.print(line + ": failed its check\n");
      console.fail(fmt::format("{}: {}", device.id, error.what()));
    }
  }
  if (!list.why_no_cuda.empty()) console.note("no CUDA device", list.why_no_cuda);
}

}  // namespace eigenwatch::cli
