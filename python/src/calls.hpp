// The engine's calls. Each takes (streams, models, keywords) and gives one outcome per stream.
#pragma once

#include "record.hpp"

namespace eigenwatch::python {

void bind_calls(nb::module_& module);

}  // namespace eigenwatch::python
