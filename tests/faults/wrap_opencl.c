/* Releasing never fails here, since nothing could be done about it. */
#include "wrapper.h"

enum { OUT_OF_RESOURCES = -5, NO_EVENT = -1 };

static void hold_objects(long change)
{
    fault_hold((struct holdings){.objects = change});
}

#define ANSWERS(name, event_place)                                                                           \
    WRAP(name)                                                                                               \
    {                                                                                                        \
        int code = fault_strikes(FAULT_OPENCL, #name) ? OUT_OF_RESOURCES : (int)REAL(name);                  \
        hold_objects(code == 0 && (event_place) >= 0 && ARGUMENT((event_place) < 0 ? 0 : (event_place)));    \
        return code;                                                                                         \
    }

ANSWERS(clBuildProgram, NO_EVENT)
ANSWERS(clCompileProgram, NO_EVENT)
ANSWERS(clFlush, NO_EVENT)
ANSWERS(clGetCommandQueueInfo, NO_EVENT)
ANSWERS(clGetContextInfo, NO_EVENT)
ANSWERS(clGetDeviceIDs, NO_EVENT)
ANSWERS(clGetDeviceInfo, NO_EVENT)
ANSWERS(clGetEventInfo, NO_EVENT)
ANSWERS(clGetEventProfilingInfo, NO_EVENT)
ANSWERS(clGetImageInfo, NO_EVENT)
ANSWERS(clGetKernelArgInfo, NO_EVENT)
ANSWERS(clGetKernelInfo, NO_EVENT)
ANSWERS(clGetKernelWorkGroupInfo, NO_EVENT)
ANSWERS(clGetMemObjectInfo, NO_EVENT)
ANSWERS(clGetPlatformIDs, NO_EVENT)
ANSWERS(clGetPlatformInfo, NO_EVENT)
ANSWERS(clGetProgramBuildInfo, NO_EVENT)
ANSWERS(clGetProgramInfo, NO_EVENT)
ANSWERS(clGetSupportedImageFormats, NO_EVENT)
ANSWERS(clSetKernelArg, NO_EVENT)
ANSWERS(clSetMemObjectDestructorCallback, NO_EVENT)
ANSWERS(clEnqueueBarrierWithWaitList, 3)
ANSWERS(clEnqueueMarkerWithWaitList, 3)
ANSWERS(clEnqueueCopyBuffer, 8)
ANSWERS(clEnqueueCopyBufferRect, 12)
ANSWERS(clEnqueueCopyBufferToImage, 8)
ANSWERS(clEnqueueCopyImage, 8)
ANSWERS(clEnqueueCopyImageToBuffer, 8)
ANSWERS(clEnqueueFillBuffer, 8)
ANSWERS(clEnqueueFillImage, 7)
ANSWERS(clEnqueueNDRangeKernel, 8)
ANSWERS(clEnqueueReadBuffer, 8)
ANSWERS(clEnqueueReadBufferRect, 13)
ANSWERS(clEnqueueReadImage, 10)
ANSWERS(clEnqueueWriteBuffer, 8)
ANSWERS(clEnqueueWriteBufferRect, 13)
ANSWERS(clEnqueueWriteImage, 10)

/* These do their work and then report a failure, as when a command has gone wrong on the device. */
#define ANSWERS_LATE(name)                                                                                   \
    WRAP(name)                                                                                               \
    {                                                                                                        \
        int code = (int)REAL(name);                                                                          \
        return fault_strikes(FAULT_OPENCL, #name) ? OUT_OF_RESOURCES : code;                                 \
    }

ANSWERS_LATE(clFinish)
ANSWERS_LATE(clSetUserEventStatus)

static word refuse_object(word code_pointer)
{
    if (code_pointer)
        *(int *)as_pointer(code_pointer) = OUT_OF_RESOURCES;
    return 0;
}

#define CREATES(name, code_place)                                                                            \
    WRAP(name)                                                                                               \
    {                                                                                                        \
        word object = fault_strikes(FAULT_OPENCL, #name) ? refuse_object(ARGUMENT(code_place)) : REAL(name); \
        hold_objects(object != 0);                                                                           \
        return object;                                                                                       \
    }

CREATES(clCreateBuffer, 4)
CREATES(clCreateCommandQueue, 3)
CREATES(clCreateContext, 5)
CREATES(clCreateImage, 5)
CREATES(clCreateKernel, 2)
CREATES(clCreateProgramWithBinary, 6)
CREATES(clCreateProgramWithSource, 4)
CREATES(clCreateSampler, 4)
CREATES(clCreateSubBuffer, 4)
CREATES(clCreateUserEvent, 1)
CREATES(clLinkProgram, 8)

#define COUNTS_REFERENCES(noun)                                                                              \
    WRAP(clRetain##noun)                                                                                     \
    {                                                                                                        \
        int code =                                                                                           \
            fault_strikes(FAULT_OPENCL, "clRetain" #noun) ? OUT_OF_RESOURCES : (int)REAL(clRetain##noun);    \
        hold_objects(code == 0);                                                                             \
        return code;                                                                                         \
    }                                                                                                        \
    WRAP(clRelease##noun)                                                                                    \
    {                                                                                                        \
        hold_objects(-1);                                                                                    \
        return REAL(clRelease##noun);                                                                        \
    }

COUNTS_REFERENCES(CommandQueue)
COUNTS_REFERENCES(Context)
COUNTS_REFERENCES(Event)
COUNTS_REFERENCES(Kernel)
COUNTS_REFERENCES(MemObject)
COUNTS_REFERENCES(Program)
COUNTS_REFERENCES(Sampler)
