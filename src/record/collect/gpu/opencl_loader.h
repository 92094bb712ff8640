/* opencl_loader: tells whether a library is an OpenCL loader into which tare can put its layer. */
#pragma once

#include "binary/binary.h"

bool opencl_loader_has_layers(struct binary *library);
