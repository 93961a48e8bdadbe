/* What every test app needs: a device, buffers and the shared kernels. Any failure ends the process. */
#ifndef APPS_APP_H
#define APPS_APP_H

#include "opencl.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Nearly every launch covers one block in groups of one size, since PoCL compiles again for each size. */
#define WORDS ((size_t)256)
#define BLOCK (WORDS * sizeof(cl_uint))
#define HALF (BLOCK / 2)
#define GROUP ((size_t)16)
#define MEGABYTE ((size_t)1 << 20)

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SIZES(...) ((const size_t[]){__VA_ARGS__})
#define ORIGIN SIZES(0, 0, 0)
#define NO_EVENTS 0, NULL, NULL

extern cl_platform_id platform;
extern cl_device_id device;
extern cl_context context;
/* The helpers below enqueue here. An app may point it at another queue. */
extern cl_command_queue queue;

/* Opens the first platform's first device, in a context with up to `devices` of them. */
void open_device(cl_uint devices);
/* Releases everything that was kept. */
void close_device(void);

_Noreturn void fail(const char *reason);
/* Exits with 77, which the tests take as a skip. */
void need(bool present, const char *feature);

extern _Thread_local cl_int creation_status;
void check(cl_int status, const char *call);
void *created(void *object, const char *call);
#define CHECK(call) check(call, #call)
/* Calls a function whose last parameter receives the status. */
#define CREATE(function, ...) created(function(__VA_ARGS__, &creation_status), #function)

/* Seeded bytes, the same in every run. */
uint32_t next_random(uint32_t *state);
void fill_noise(void *bytes, size_t size, uint32_t seed);

/* The caller releases what create_buffer returns; close_device releases what the others return. */
cl_mem create_buffer(cl_mem_flags flags, size_t size, const void *host);
void release(cl_mem memory);
cl_mem keep(cl_mem memory);
cl_mem buffer(size_t size);
cl_mem noise_buffer(cl_mem_flags flags, size_t size, uint32_t seed);
cl_mem weights(uint32_t seed);
cl_command_queue new_queue(cl_device_id target, cl_command_queue_properties properties);
void swap(cl_mem *a, cl_mem *b);

void upload(cl_mem memory, const void *block);
void download(cl_mem memory, void *block);

cl_program program_from(const char *source);
cl_program build(cl_program program, const char *options);
/* The programs of kernels.cl and images.cl, built at first use, and one lasting kernel object a name. */
cl_program shared_program(void);
cl_kernel kernel(const char *name);
cl_kernel image_kernel(const char *name);

/* Sets the leading arguments to memory objects and returns the kernel. */
cl_kernel bind_memory(cl_kernel target, const cl_mem *objects, size_t count);
#define BIND(target, ...)                                                                                    \
    bind_memory(target, (cl_mem[]){__VA_ARGS__}, sizeof((cl_mem[]){__VA_ARGS__}) / sizeof(cl_mem))
cl_kernel set_bytes(cl_kernel target, cl_uint index, size_t size, const void *value);
cl_kernel set_uint(cl_kernel target, cl_uint index, cl_uint value);

void launch_items(cl_kernel target, size_t items);
void launch(cl_kernel target);
void scramble(cl_mem out, cl_mem in, cl_uint salt);
void blend(cl_mem out, cl_mem a, cl_mem b);
void finish(void);

#endif
