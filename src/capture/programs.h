#pragma once

#include "capture/hooks.h"

/* The record of the program's latest build, or 0. Needs the recorder's lock. */
uint64_t program_id(cl_program program);
/* For a program made through an extension's function. */
cl_program program_created_from_il(cl_program program, const void *il, size_t size);
