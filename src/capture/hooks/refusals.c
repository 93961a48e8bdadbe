#include "capture/hooks/hooks.h"
#include "capture/state/recording.h"

#define OPENGL "memory shared with OpenGL"
#define EGL "an EGL image or dma-buf import"

/* Every entry point gets a wrapper, and the compiler drops those that REFUSE does not name. */
#define ENTRY(result_type, name, ...)                                                                        \
    static const char *feature_of_##name;                                                                    \
    __attribute__((unused)) static result_type refuse_##name(MAP(DECLARE, __VA_ARGS__))                      \
    {                                                                                                        \
        result_type result = driver.name(MAP(PASS, __VA_ARGS__));                                            \
        if (_Generic(result, cl_int : !result, default : result))                                            \
            recorder_refuse(AVOID_FEATURE, "%s, through %s", feature_of_##name, #name);                      \
        return result;                                                                                       \
    }
#include "base/opencl_entry_points.h"

#define REFUSE(name, feature) (feature_of_##name = (feature), HOOK(name, refuse_##name))

void hook_refusals(cl_icd_dispatch *table)
{
    REFUSE(clCreatePipe, "pipes");
    REFUSE(clEnqueueNativeKernel, "a native kernel");
    REFUSE(clSetProgramSpecializationConstant, "a specialization constant");
    REFUSE(clCreateFromGLBuffer, OPENGL);
    REFUSE(clCreateFromGLTexture, OPENGL);
    REFUSE(clCreateFromGLTexture2D, OPENGL);
    REFUSE(clCreateFromGLTexture3D, OPENGL);
    REFUSE(clCreateFromGLRenderbuffer, OPENGL);
    REFUSE(clEnqueueAcquireGLObjects, OPENGL);
    REFUSE(clCreateFromEGLImageKHR, EGL);
    REFUSE(clEnqueueAcquireEGLObjectsKHR, EGL);
}
