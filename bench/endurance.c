/*
 * Repeats one use of the library, and prints a line for each checkpoint: the count so far, anonymous memory
 * and PSS in bytes, and open descriptors. The control repeats plain OpenCL calls, to show the driver's share.
 */

#include <dirent.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <thneed.h>

#include "../samples/model_runner/device.h"
#include "memory_figure.h"

enum { CHECKPOINTS = 10, MAX_SESSIONS = 16 };

static const char rollup[] = "/proc/self/smaps_rollup";
static const char usage[] = "usage: endurance frames|cycles|control|sessions|trusting-sessions COUNT MODEL\n";

struct runner {
    thneed_session *session;
    char *ports;
};

static size_t descriptor_count(void)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        err(EXIT_FAILURE, "/proc/self/fd");
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count - 1; /* without the folder's own */
}

static void checkpoint(size_t done, size_t count)
{
    if (count < CHECKPOINTS || done % (count / CHECKPOINTS) == 0)
        printf("%zu %zu %zu %zu\n", done, memory_figure(rollup, "Anonymous:"), memory_figure(rollup, "Pss:"),
               descriptor_count());
}

static void check(thneed_status status)
{
    if (status != THNEED_OK)
        errx(EXIT_FAILURE, "%s", thneed_last_error());
}

static size_t port_bytes(const thneed_model *model)
{
    size_t size = 0;
    const thneed_port *port;
    for (size_t i = 0; (port = thneed_model_input(model, i)); i++)
        size += port->size;
    for (size_t i = 0; (port = thneed_model_output(model, i)); i++)
        size += port->size;
    return size;
}

static void runner_open(struct runner *runner, const thneed_model *model, bool trust_weights)
{
    thneed_session_options options = {sizeof options, .trust_weights = trust_weights};
    check(thneed_session_create(model, &options, &runner->session));
    char *memory = runner->ports = calloc(port_bytes(model) + 1, 1);
    if (!memory)
        errx(EXIT_FAILURE, "no memory for the ports");
    const thneed_port *port;
    for (size_t i = 0; (port = thneed_model_input(model, i)); i++, memory += port->size)
        if (!port->optional)
            check(thneed_session_set_input(runner->session, port->name, memory, port->size));
    for (size_t i = 0; (port = thneed_model_output(model, i)); i++, memory += port->size)
        check(thneed_session_set_output(runner->session, port->name, memory, port->size));
}

static void runner_close(struct runner *runner)
{
    thneed_session_destroy(runner->session);
    free(runner->ports);
}

static thneed_model *load(const char *path)
{
    thneed_model *model;
    check(thneed_model_load(path, &model));
    return model;
}

static void repeat_frames(const char *path, size_t count)
{
    thneed_model *model = load(path);
    struct runner runner;
    runner_open(&runner, model, false);
    for (size_t done = 1; done <= count; done++) {
        check(thneed_session_run(runner.session));
        checkpoint(done, count);
    }
    runner_close(&runner);
    thneed_model_destroy(model);
}

static void repeat_cycles(const char *path, size_t count)
{
    for (size_t done = 1; done <= count; done++) {
        thneed_model *model = load(path);
        struct runner runner;
        runner_open(&runner, model, false);
        check(thneed_session_run(runner.session));
        runner_close(&runner);
        thneed_model_destroy(model);
        checkpoint(done, count);
    }
}

static void add_sessions(const char *path, size_t count, bool trust_weights)
{
    static struct runner runners[MAX_SESSIONS];
    if (count > MAX_SESSIONS)
        errx(EXIT_FAILURE, "expected at most %d sessions", MAX_SESSIONS);
    thneed_model *model = load(path);
    for (size_t i = 0; i < count; i++) {
        runner_open(&runners[i], model, trust_weights);
        check(thneed_session_run(runners[i].session));
        checkpoint(i + 1, count);
    }
    for (size_t i = 0; i < count; i++)
        runner_close(&runners[i]);
    thneed_model_destroy(model);
}

static void launch_once(const struct device *device, cl_program program)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, "number", &status);
    check_opencl(status, "creating a kernel");
    const size_t size = 64;
    cl_mem buffer = device_create_buffer(device, size * sizeof(cl_uint), NULL);
    check_opencl(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer), "binding the buffer");
    check_opencl(clEnqueueNDRangeKernel(device->queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL),
                 "launching");
    check_opencl(clFinish(device->queue), "running a kernel");
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
}

static unsigned char *compile_control(size_t *size)
{
    struct device device = device_open();
    cl_program program = device_build_program(
        &device, "kernel void number(global uint *output) { output[get_global_id(0)] = get_global_id(0); }");
    launch_once(&device, program);
    check_opencl(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof *size, size, NULL),
                 "sizing a binary");
    unsigned char *binary = malloc(*size);
    if (!binary)
        errx(EXIT_FAILURE, "no memory for a binary");
    check_opencl(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL),
                 "reading a binary");
    clReleaseProgram(program);
    device_close(&device);
    return binary;
}

/* The least that any loader does: a context, a queue, one program from its binary, and one launch. */
static void repeat_control(size_t count)
{
    size_t size;
    unsigned char *binary = compile_control(&size);
    for (size_t done = 1; done <= count; done++) {
        struct device device = device_open();
        cl_int status;
        cl_program program = clCreateProgramWithBinary(device.context, 1, &device.id, &size,
                                                       &(const unsigned char *){binary}, NULL, &status);
        check_opencl(status, "loading a binary");
        check_opencl(clBuildProgram(program, 1, &device.id, NULL, NULL, NULL), "building a binary");
        launch_once(&device, program);
        clReleaseProgram(program);
        device_close(&device);
        checkpoint(done, count);
    }
    free(binary);
}

int main(int argc, char **argv)
{
    size_t count = argc == 4 ? strtoul(argv[2], NULL, 10) : 0;
    const char *mode = count ? argv[1] : "";
    if (strcmp(mode, "frames") == 0) {
        repeat_frames(argv[3], count);
    } else if (strcmp(mode, "cycles") == 0) {
        repeat_cycles(argv[3], count);
    } else if (strcmp(mode, "control") == 0) {
        repeat_control(count);
    } else if (strcmp(mode, "sessions") == 0) {
        add_sessions(argv[3], count, false);
    } else if (strcmp(mode, "trusting-sessions") == 0) {
        add_sessions(argv[3], count, true);
    } else {
        (void)fputs(usage, stderr);
        return 2;
    }
    return EXIT_SUCCESS;
}
