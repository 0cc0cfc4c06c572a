// The other way in: a backend with no operator at all, which compiles and launches the host's kernels and so runs every
// one. OpenCL stands for a vendor's driver. For brevity each command finishes before it returns: there are no events.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "umat_hal.h"

static const umat_hal_host *host;
static cl_device_id hardware;

struct umat_hal_device {
    cl_context context;
};
struct umat_hal_kernel {
    cl_kernel function;
    size_t workgroup[3];
    // A cl_kernel holds its arguments, and several streams may launch it at once.
    pthread_mutex_t lock;
};
// A buffer's handle is its cl_mem, and a stream's is its cl_command_queue.

static umat_hal_status fail(umat_hal_status status, const char *text) {
    host->set_error(text);
    return status;
}

static umat_hal_status check(cl_int code) {
    char text[64];
    snprintf(text, sizeof text, "OpenCL answered %d", code);
    int is_memory = code == CL_INVALID_BUFFER_SIZE || code == CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return code == CL_SUCCESS ? UMAT_HAL_OK : fail(is_memory ? UMAT_HAL_OUT_OF_MEMORY : UMAT_HAL_FAILED, text);
}

static umat_hal_status finish(umat_hal_stream *stream, cl_int queued) {
    return check(queued == CL_SUCCESS ? clFinish((cl_command_queue)stream) : queued);
}

static umat_hal_status device_count(uint32_t *count) {
    cl_platform_id platform;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &hardware, NULL)) {
        return fail(UMAT_HAL_UNAVAILABLE, "the first OpenCL driver has no device that is a CPU");
    }
    *count = 1;
    return UMAT_HAL_OK;
}

static umat_hal_status device_describe(uint32_t index, umat_hal_device_info *info) {
    (void)index;
    // The host writes its kernels for these features and limits. Claim little at first, and more once the suite passes.
    umat_hal_device_info ours = {
        .size = info->size,
        .kind = UMAT_HAL_DEVICE_SOFTWARE,
        .features = UMAT_HAL_FEATURE_SYNCHRONOUS | UMAT_HAL_FEATURE_HOST_MEMORY | UMAT_HAL_FEATURE_I64 |
                    UMAT_HAL_FEATURE_STORAGE_8 | UMAT_HAL_FEATURE_STORAGE_16 | UMAT_HAL_FEATURE_EXACT_FMA,
        .base_alignment = 128,
        .kernel_format = UMAT_HAL_KERNEL_OPENCL_C,
        .kernel_version = 120,
        .max_workgroup_size = 256,
        .max_grid = {65535, 65535, 65535},
        .shared_memory_bytes = 32 << 10,
        .max_buffers = 16,
        .inline_scalar_bytes = 256,
    };
    clGetDeviceInfo(hardware, CL_DEVICE_NAME, sizeof ours.name, ours.name, NULL);
    clGetDeviceInfo(hardware, CL_DRIVER_VERSION, sizeof ours.driver, ours.driver, NULL);
    memcpy(info, &ours, info->size < sizeof ours ? info->size : sizeof ours);
    return UMAT_HAL_OK;
}

static umat_hal_status device_open(uint32_t index, umat_hal_device **device) {
    static umat_hal_device only;
    cl_int code;
    (void)index;
    only.context = clCreateContext(NULL, 1, &hardware, NULL, NULL, &code);
    if (code == CL_SUCCESS) *device = &only;
    return check(code);
}

// The device is a CPU, so both kinds of memory are the host's, which the driver uses in place.
static void CL_CALLBACK free_bytes(cl_mem memory, void *bytes) {
    (void)memory;
    free(bytes);
}

static umat_hal_status buffer_allocate(umat_hal_device *device, uint64_t bytes, uint32_t kind,
                                       umat_hal_buffer **buffer) {
    (void)kind;
    cl_int code;
    uint8_t *block = calloc(bytes + 128, 1);
    if (!block) return fail(UMAT_HAL_OUT_OF_MEMORY, "the host has no room for the buffer");
    cl_mem memory = clCreateBuffer(device->context, CL_MEM_USE_HOST_PTR, bytes, block + -(uintptr_t)block % 128, &code);
    if (code == CL_SUCCESS) {
        clSetMemObjectDestructorCallback(memory, free_bytes, block);
        *buffer = (umat_hal_buffer *)memory;
    } else {
        free(block);
    }
    return check(code);
}

static void buffer_free(umat_hal_device *device, umat_hal_buffer *buffer) {
    (void)device;
    clReleaseMemObject((cl_mem)buffer);
}

static uint8_t *bytes_of(umat_hal_buffer *buffer) {
    uint8_t *bytes = NULL;
    clGetMemObjectInfo((cl_mem)buffer, CL_MEM_HOST_PTR, sizeof bytes, &bytes, NULL);
    return bytes;
}

static umat_hal_status buffer_map(umat_hal_device *device, umat_hal_buffer *buffer, uint32_t access,
                                  uint8_t **address) {
    (void)device, (void)access;
    *address = bytes_of(buffer);
    return UMAT_HAL_OK;
}

static umat_hal_status stream_create(umat_hal_device *device, umat_hal_stream **stream) {
    cl_int code;
    cl_command_queue queue = clCreateCommandQueue(device->context, hardware, 0, &code);
    if (code == CL_SUCCESS) *stream = (umat_hal_stream *)queue;
    return check(code);
}

static void stream_destroy(umat_hal_device *device, umat_hal_stream *stream) {
    (void)device;
    clReleaseCommandQueue((cl_command_queue)stream);
}

static umat_hal_status stream_copy(umat_hal_device *device, umat_hal_stream *stream, const umat_hal_copy *copy) {
    (void)device, (void)stream;
    const uint8_t *from = bytes_of(copy->source.buffer) + copy->source.offset;
    uint8_t *to = bytes_of(copy->destination.buffer) + copy->destination.offset;
    for (uint64_t row = 0; row < copy->rows; row++) {
        memcpy(to + row * copy->destination.pitch, from + row * copy->source.pitch, copy->row_bytes);
    }
    return UMAT_HAL_OK;
}

// With no kernel_binary entry, the host never offers a binary, and each process compiles for itself.
static umat_hal_status kernel_create(umat_hal_device *device, const umat_hal_kernel_source *source,
                                     umat_hal_kernel **kernel) {
    const char *text = (const char *)source->code;
    size_t length = source->code_bytes;
    cl_int code;
    cl_program program = clCreateProgramWithSource(device->context, 1, &text, &length, &code);
    if (code != CL_SUCCESS) return check(code);
    code = clBuildProgram(program, 1, &hardware, "-cl-std=CL1.2 -w", NULL, NULL);
    cl_kernel function = code == CL_SUCCESS ? clCreateKernel(program, source->entry, &code) : NULL;
    umat_hal_kernel *made = function ? malloc(sizeof *made) : NULL;
    if (made) {
        *made = (umat_hal_kernel){.function = function};
        for (int axis = 0; axis < 3; axis++) made->workgroup[axis] = source->workgroup[axis];
        pthread_mutex_init(&made->lock, NULL);
        *kernel = made;
    } else {
        char log[8192] = "the kernel could not be built";
        clGetProgramBuildInfo(program, hardware, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        host->set_error(log);
        if (function) clReleaseKernel(function);
    }
    clReleaseProgram(program);
    return made ? UMAT_HAL_OK : UMAT_HAL_FAILED;
}

static void kernel_destroy(umat_hal_device *device, umat_hal_kernel *kernel) {
    (void)device;
    clReleaseKernel(kernel->function);
    pthread_mutex_destroy(&kernel->lock);
    free(kernel);
}

static umat_hal_status kernel_launch(umat_hal_device *device, umat_hal_stream *stream, umat_hal_kernel *kernel,
                                     const umat_hal_launch *launch) {
    (void)device;
    size_t threads[3];
    for (int axis = 0; axis < 3; axis++) threads[axis] = launch->grid[axis] * kernel->workgroup[axis];
    cl_uint argument = 0;
    cl_int code = CL_SUCCESS;
    pthread_mutex_lock(&kernel->lock);
    for (uint32_t index = 0; index < launch->binding_count && !code; index++) {
        cl_mem base = (cl_mem)launch->bindings[index].buffer;
        cl_ulong offset = launch->bindings[index].offset;
        code = clSetKernelArg(kernel->function, argument++, sizeof base, &base);
        if (!code) code = clSetKernelArg(kernel->function, argument++, sizeof offset, &offset);
    }
    if (!code && launch->scalar_bytes) {
        code = clSetKernelArg(kernel->function, argument, launch->scalar_bytes, launch->scalars);
    }
    cl_command_queue queue = (cl_command_queue)stream;
    if (!code) {
        code = clEnqueueNDRangeKernel(queue, kernel->function, 3, NULL, threads, kernel->workgroup, 0, NULL, NULL);
    }
    pthread_mutex_unlock(&kernel->lock);
    return finish(stream, code);
}

umat_hal_status umat_hal_plugin_entry(const umat_hal_host *services, const umat_hal_plugin **plugin) {
    static const umat_hal_plugin table = {
        .size = sizeof table,
        .abi_version = UMAT_HAL_ABI_VERSION,
        .name = BACKEND_NAME,
        .version = "1.0.0",
        .device_count = device_count,
        .device_describe = device_describe,
        .device_open = device_open,
        .buffer_allocate = buffer_allocate,
        .buffer_free = buffer_free,
        .buffer_map = buffer_map,
        .stream_create = stream_create,
        .stream_destroy = stream_destroy,
        .stream_copy = stream_copy,
        .kernel_create = kernel_create,
        .kernel_destroy = kernel_destroy,
        .kernel_launch = kernel_launch,
    };
    host = services;
    *plugin = &table;
    return UMAT_HAL_OK;
}
