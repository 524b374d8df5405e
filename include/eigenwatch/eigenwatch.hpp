// The whole public API.
#pragma once

#include "eigenwatch/devices.hpp"
#include "eigenwatch/digest.hpp"
#include "eigenwatch/engine.hpp"
#include "eigenwatch/evaluation.hpp"
#include "eigenwatch/events.hpp"
#include "eigenwatch/model_file.hpp"
#include "eigenwatch/pipeline.hpp"
#include "eigenwatch/report.hpp"
