// The whole public API.
#pragma once

#include "eigenwatch/devices.hpp"
#include "eigenwatch/engine.hpp"
#include "eigenwatch/model_file.hpp"
#include "eigenwatch/pipeline.hpp"
