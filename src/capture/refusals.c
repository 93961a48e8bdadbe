/* Calls whose effect a model cannot hold. They work for the app as ever, and end the recording if they
 * succeed. */
#include "capture/parameters.h"
#include "capture/recorder.h"

#define SVM "shared virtual memory (SVM)"
#define OPENGL "memory shared with OpenGL"
#define EGL "an EGL image or dma-buf import"

#define REFUSED_CALLS                                                                                        \
    REFUSED(SVM, cl_int, clSetKernelArgSVMPointer, cl_kernel, cl_uint, const void *)                         \
    REFUSED(SVM, cl_int, clSetKernelExecInfo, cl_kernel, cl_kernel_exec_info, size_t, const void *)          \
    REFUSED(SVM, cl_int, clEnqueueSVMMemcpy, cl_command_queue, cl_bool, void *, const void *, size_t,        \
            cl_uint, const cl_event *, cl_event *)                                                           \
    REFUSED(SVM, cl_int, clEnqueueSVMMemFill, cl_command_queue, void *, const void *, size_t, size_t,        \
            cl_uint, const cl_event *, cl_event *)                                                           \
    REFUSED("pipes", cl_mem, clCreatePipe, cl_context, cl_mem_flags, cl_uint, cl_uint,                       \
            const cl_pipe_properties *, cl_int *)                                                            \
    REFUSED("a native kernel", cl_int, clEnqueueNativeKernel, cl_command_queue, native_function *, void *,   \
            size_t, cl_uint, const cl_mem *, const void **, cl_uint, const cl_event *, cl_event *)           \
    REFUSED("a specialization constant", cl_int, clSetProgramSpecializationConstant, cl_program, cl_uint,    \
            size_t, const void *)                                                                            \
    REFUSED(OPENGL, cl_mem, clCreateFromGLBuffer, cl_context, cl_mem_flags, cl_GLuint, cl_int *)             \
    REFUSED(OPENGL, cl_mem, clCreateFromGLTexture, cl_context, cl_mem_flags, cl_GLenum, cl_GLint, cl_GLuint, \
            cl_int *)                                                                                        \
    REFUSED(OPENGL, cl_mem, clCreateFromGLTexture2D, cl_context, cl_mem_flags, cl_GLenum, cl_GLint,          \
            cl_GLuint, cl_int *)                                                                             \
    REFUSED(OPENGL, cl_mem, clCreateFromGLTexture3D, cl_context, cl_mem_flags, cl_GLenum, cl_GLint,          \
            cl_GLuint, cl_int *)                                                                             \
    REFUSED(OPENGL, cl_mem, clCreateFromGLRenderbuffer, cl_context, cl_mem_flags, cl_GLuint, cl_int *)       \
    REFUSED(OPENGL, cl_int, clEnqueueAcquireGLObjects, cl_command_queue, cl_uint, const cl_mem *, cl_uint,   \
            const cl_event *, cl_event *)                                                                    \
    REFUSED(EGL, cl_mem, clCreateFromEGLImageKHR, cl_context, CLeglDisplayKHR, CLeglImageKHR, cl_mem_flags,  \
            const cl_egl_image_properties_khr *, cl_int *)                                                   \
    REFUSED(EGL, cl_int, clEnqueueAcquireEGLObjectsKHR, cl_command_queue, cl_uint, const cl_mem *, cl_uint,  \
            const cl_event *, cl_event *)

#define REFUSED(what, result_type, name, ...)                                                                \
    static result_type refuse_##name(MAP(DECLARE, __VA_ARGS__))                                              \
    {                                                                                                        \
        result_type result = driver.name(MAP(PASS, __VA_ARGS__));                                            \
        if (_Generic(result, cl_int : !result, default : result))                                            \
            recorder_refuse("%s, through %s", what, #name);                                                  \
        return result;                                                                                       \
    }
REFUSED_CALLS
#undef REFUSED

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     const cl_queue_properties *properties, cl_int *code)
{
    cl_command_queue queue = driver.clCreateCommandQueueWithProperties(context, device, properties, code);
    for (; queue && properties && properties[0]; properties += 2)
        if (properties[0] == CL_QUEUE_PROPERTIES && properties[1] & CL_QUEUE_ON_DEVICE)
            recorder_refuse("device-side enqueue, through a queue made with CL_QUEUE_ON_DEVICE");
    return queue;
}

void hook_refusals(cl_icd_dispatch *table)
{
#define REFUSED(what, result_type, name, ...) HOOK(name, refuse_##name);
    REFUSED_CALLS
    HOOK(clCreateCommandQueueWithProperties, create_queue);
}
