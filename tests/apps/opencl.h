/* All of OpenCL, old calls included. Comes first in every file, since it also sets libc's feature level. */
#ifndef APPS_OPENCL_H
#define APPS_OPENCL_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#undef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#undef CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#undef CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS

#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

#ifdef LOAD_OPENCL
#include "load_opencl.h"
#endif

#endif
