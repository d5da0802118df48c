// `Contexts` is declared with the executor that uses it.
#pragma once

#include "opencl/executor/executor.hpp"
