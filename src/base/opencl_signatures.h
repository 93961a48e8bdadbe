/* What it takes to write a function for each line of opencl_entry_points.h. */
#pragma once

#include <CL/cl_icd.h>

typedef void context_notify(const char *, const void *, size_t, void *);
typedef void context_callback(cl_context, void *);
typedef void memory_callback(cl_mem, void *);
typedef void program_callback(cl_program, void *);
typedef void event_callback(cl_event, cl_int, void *);
typedef void svm_free_callback(cl_command_queue, cl_uint, void **, void *);
typedef void native_function(void *);

#define COUNT(...) COUNT_(__VA_ARGS__, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)
#define COUNT_(a, b, c, d, e, f, g, h, i, j, k, l, m, n, count, ...) count
#define JOIN(a, b) JOIN_(a, b)
#define JOIN_(a, b) a##b

/* Applies f(type, name) to a list of parameter types: MAP(DECLARE, types...) declares them, and
 * MAP(PASS, types...) passes them on. Names count down, so the last is always p1. */
#define MAP(f, ...) JOIN(MAP, COUNT(__VA_ARGS__))(f, __VA_ARGS__)
#define MAP1(f, type) f(type, p1)
#define MAP2(f, type, ...) f(type, p2), MAP1(f, __VA_ARGS__)
#define MAP3(f, type, ...) f(type, p3), MAP2(f, __VA_ARGS__)
#define MAP4(f, type, ...) f(type, p4), MAP3(f, __VA_ARGS__)
#define MAP5(f, type, ...) f(type, p5), MAP4(f, __VA_ARGS__)
#define MAP6(f, type, ...) f(type, p6), MAP5(f, __VA_ARGS__)
#define MAP7(f, type, ...) f(type, p7), MAP6(f, __VA_ARGS__)
#define MAP8(f, type, ...) f(type, p8), MAP7(f, __VA_ARGS__)
#define MAP9(f, type, ...) f(type, p9), MAP8(f, __VA_ARGS__)
#define MAP10(f, type, ...) f(type, p10), MAP9(f, __VA_ARGS__)
#define MAP11(f, type, ...) f(type, p11), MAP10(f, __VA_ARGS__)
#define MAP12(f, type, ...) f(type, p12), MAP11(f, __VA_ARGS__)
#define MAP13(f, type, ...) f(type, p13), MAP12(f, __VA_ARGS__)
#define MAP14(f, type, ...) f(type, p14), MAP13(f, __VA_ARGS__)
#define DECLARE(type, name) type name
#define PASS(type, name) name
