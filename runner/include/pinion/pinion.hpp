// Includes the whole public interface, except supervisor.hpp, which needs CAF.
#pragma once

#include <pinion/array.hpp>
#include <pinion/border.hpp>
#include <pinion/calls.hpp>
#include <pinion/circuit.hpp>
#include <pinion/config.hpp>
#include <pinion/control.hpp>
#include <pinion/devices.hpp>
#include <pinion/ensemble.hpp>
#include <pinion/error.hpp>
#include <pinion/files.hpp>
#include <pinion/gpu_operator.hpp>
#include <pinion/host.hpp>
#include <pinion/image.hpp>
#include <pinion/model.hpp>
#include <pinion/numpy.hpp>
#include <pinion/operators.hpp>
#include <pinion/reference.hpp>
#include <pinion/runner.hpp>
#include <pinion/runtime.hpp>
#include <pinion/simulation.hpp>
#include <pinion/stored_array.hpp>
#include <pinion/version.hpp>
#include <pinion/worker.hpp>
