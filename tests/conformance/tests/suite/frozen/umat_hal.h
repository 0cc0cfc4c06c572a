// The header as plugins that are already built saw it, without its comments. It never changes after a release.
#ifndef UMAT_HAL_H
#define UMAT_HAL_H
#include <stdint.h>
#if defined(_WIN32)
#define UMAT_HAL_EXPORT __declspec(dllexport)
#elif defined(__GNUC__)
#define UMAT_HAL_EXPORT __attribute__((visibility("default")))
#else
#define UMAT_HAL_EXPORT
#endif
#define UMAT_HAL_EXTENSION_INTEROP "org.umat.interop"
#define UMAT_HAL_ENTRY_SYMBOL "umat_hal_plugin_entry"
#define UMAT_HAL_DEVICE_SOFTWARE 0
#define UMAT_HAL_DEVICE_CPU 1
#define UMAT_HAL_DEVICE_DISCRETE_GPU 2
#define UMAT_HAL_DEVICE_INTEGRATED_GPU 3
#define UMAT_HAL_DEVICE_ACCELERATOR 4
#define UMAT_HAL_FEATURE_SYNCHRONOUS 1
#define UMAT_HAL_FEATURE_HOST_MEMORY 2
#define UMAT_HAL_FEATURE_PEER_COPY 4
#define UMAT_HAL_FEATURE_F64 256
#define UMAT_HAL_FEATURE_I64 512
#define UMAT_HAL_FEATURE_STORAGE_8 1024
#define UMAT_HAL_FEATURE_STORAGE_16 2048
#define UMAT_HAL_FEATURE_EXACT_FMA 4096
#define UMAT_HAL_FEATURE_EXACT_DIVIDE 8192
#define UMAT_HAL_FEATURE_EXACT_SQRT 16384
#define UMAT_HAL_FEATURE_DOT_PRODUCT 32768
#define UMAT_HAL_FEATURE_INLINE_PTX 65536
#define UMAT_HAL_KERNEL_NONE 0
#define UMAT_HAL_KERNEL_PTX 1
#define UMAT_HAL_KERNEL_OPENCL_C 2
#define UMAT_HAL_KERNEL_SPIRV 3
#define UMAT_HAL_MEMORY_DEVICE 0
#define UMAT_HAL_MEMORY_STAGING 1
#define UMAT_HAL_ACCESS_READ 1
#define UMAT_HAL_ACCESS_WRITE 2
#define UMAT_HAL_ACCESS_READ_WRITE 3
#define UMAT_HAL_ATTRIBUTE_INT 1
#define UMAT_HAL_ATTRIBUTE_FLOAT 2
#define UMAT_HAL_ATTRIBUTE_INTS 3
#define UMAT_HAL_ATTRIBUTE_FLOATS 4
#define UMAT_HAL_OP_ADD 1
#define UMAT_HAL_OP_CONVERT_TO 2
#define UMAT_HAL_OP_CVT_COLOR 3
#define UMAT_HAL_OP_GAUSSIAN_BLUR 4
#define UMAT_HAL_OP_RESIZE 5
#define UMAT_HAL_ABI_VERSION 1
#define UMAT_HAL_LOG_ERROR 1
#define UMAT_HAL_LOG_WARN 2
#define UMAT_HAL_LOG_INFO 3
#define UMAT_HAL_LOG_DEBUG 4
#define UMAT_HAL_EVENT_TIMED 1
#define UMAT_HAL_MAX_RANK 8
#define UMAT_HAL_DTYPE_INT 0
#define UMAT_HAL_DTYPE_UINT 1
#define UMAT_HAL_DTYPE_FLOAT 2
#define UMAT_HAL_LAYOUT_PLAIN 0
#define UMAT_HAL_LAYOUT_HW 1
#define UMAT_HAL_LAYOUT_HWC 2
#define UMAT_HAL_LAYOUT_NHWC 3
#define UMAT_HAL_LAYOUT_CHW 4
#define UMAT_HAL_LAYOUT_NCHW 5
typedef int32_t umat_hal_status;
typedef struct umat_hal_attribute {
    const char *name;
    uint32_t kind;
    uint32_t count;
    const void *values;
} umat_hal_attribute;
typedef struct umat_hal_buffer umat_hal_buffer;
typedef struct umat_hal_dtype {
    uint8_t code;
    uint8_t bits;
    uint16_t lanes;
} umat_hal_dtype;
typedef struct umat_hal_tensor {
    struct umat_hal_buffer *buffer;
    uint64_t offset;
    struct umat_hal_dtype dtype;
    uint16_t layout;
    uint16_t rank;
    uint64_t shape[UMAT_HAL_MAX_RANK];
    int64_t strides[UMAT_HAL_MAX_RANK];
} umat_hal_tensor;
typedef struct umat_hal_call {
    uint32_t size;
    uint32_t id;
    const char *name;
    uint32_t version;
    uint32_t attribute_count;
    const struct umat_hal_attribute *attributes;
    const struct umat_hal_tensor *inputs;
    const struct umat_hal_tensor *outputs;
    uint32_t input_count;
    uint32_t output_count;
    struct umat_hal_buffer *scratch;
    const void *host_context;
} umat_hal_call;
typedef struct umat_hal_table {
    const void *values;
    uint64_t count;
    struct umat_hal_dtype dtype;
} umat_hal_table;
typedef struct umat_hal_host {
    uint32_t size;
    uint32_t abi_version;
    void (*log)(uint32_t level, const char *text);
    void (*set_error)(const char *text);
    umat_hal_status (*operator_table)(const struct umat_hal_call *call, const char *name, struct umat_hal_table *table);
} umat_hal_host;
typedef struct umat_hal_operator {
    uint32_t size;
    uint32_t version;
    const char *name;
    const char *summary;
    const char *const *inputs;
    const char *const *outputs;
    const struct umat_hal_attribute *attributes;
    uint32_t input_count;
    uint32_t optional_input_count;
    uint32_t output_count;
    uint32_t attribute_count;
    umat_hal_status (*infer)(const struct umat_hal_call *call, struct umat_hal_tensor *outputs);
} umat_hal_operator;
typedef struct umat_hal_device_info {
    uint32_t size;
    uint32_t kind;
    char name[256];
    char driver[256];
    uint64_t features;
    uint64_t memory_bytes;
    uint64_t max_allocation_bytes;
    uint32_t base_alignment;
    uint32_t row_alignment;
    uint32_t kernel_format;
    uint32_t kernel_version;
    uint32_t compute_units;
    uint32_t max_workgroup_size;
    uint32_t max_grid[3];
    uint32_t shared_memory_bytes;
    uint32_t max_buffers;
    uint32_t inline_scalar_bytes;
    uint32_t binding_alignment;
    uint32_t reserved;
    uint64_t max_binding_bytes;
} umat_hal_device_info;
typedef struct umat_hal_device umat_hal_device;
typedef struct umat_hal_stream umat_hal_stream;
typedef struct umat_hal_rows {
    struct umat_hal_buffer *buffer;
    uint64_t offset;
    uint64_t pitch;
} umat_hal_rows;
typedef struct umat_hal_copy {
    uint32_t size;
    struct umat_hal_rows source;
    struct umat_hal_rows destination;
    uint64_t row_bytes;
    uint64_t rows;
} umat_hal_copy;
typedef struct umat_hal_event umat_hal_event;
typedef struct umat_hal_plan umat_hal_plan;
typedef struct umat_hal_kernel_source {
    uint32_t size;
    uint32_t workgroup[3];
    const char *entry;
    const uint8_t *code;
    uint64_t code_bytes;
    const uint8_t *binary;
    uint64_t binary_bytes;
    const uint32_t *buffer_access;
    uint32_t buffer_count;
    uint32_t scalar_bytes;
} umat_hal_kernel_source;
typedef struct umat_hal_kernel umat_hal_kernel;
typedef void (*umat_hal_receive)(void *context, const uint8_t *bytes, uint64_t count);
typedef struct umat_hal_binding {
    struct umat_hal_buffer *buffer;
    uint64_t offset;
    uint64_t bytes;
} umat_hal_binding;
typedef struct umat_hal_launch {
    uint32_t size;
    uint32_t grid[3];
    const struct umat_hal_binding *bindings;
    const uint8_t *scalars;
    uint32_t binding_count;
    uint32_t scalar_bytes;
} umat_hal_launch;
typedef struct umat_hal_plugin {
    uint32_t size;
    uint32_t abi_version;
    const char *name;
    const char *version;
    const void *(*extension)(const char *name, uint32_t version);
    const struct umat_hal_operator *(*operator_describe)(uint32_t index);
    umat_hal_status (*device_count)(uint32_t *count);
    umat_hal_status (*device_describe)(uint32_t index, struct umat_hal_device_info *info);
    umat_hal_status (*device_open)(uint32_t index, struct umat_hal_device **device);
    umat_hal_status (*buffer_allocate)(struct umat_hal_device *device,
                                       uint64_t bytes,
                                       uint32_t kind,
                                       struct umat_hal_buffer **buffer);
    void (*buffer_free)(struct umat_hal_device *device, struct umat_hal_buffer *buffer);
    umat_hal_status (*buffer_map)(struct umat_hal_device *device,
                                  struct umat_hal_buffer *buffer,
                                  uint32_t access,
                                  uint8_t **address);
    umat_hal_status (*buffer_unmap)(struct umat_hal_device *device, struct umat_hal_buffer *buffer, uint8_t *address);
    umat_hal_status (*stream_create)(struct umat_hal_device *device, struct umat_hal_stream **stream);
    void (*stream_destroy)(struct umat_hal_device *device, struct umat_hal_stream *stream);
    umat_hal_status (*stream_flush)(struct umat_hal_device *device, struct umat_hal_stream *stream);
    umat_hal_status (*stream_copy)(struct umat_hal_device *device,
                                   struct umat_hal_stream *stream,
                                   const struct umat_hal_copy *copy);
    umat_hal_status (*stream_wait)(struct umat_hal_device *device,
                                   struct umat_hal_stream *stream,
                                   struct umat_hal_event *event);
    umat_hal_status (*event_record)(struct umat_hal_device *device,
                                    struct umat_hal_stream *stream,
                                    uint32_t flags,
                                    struct umat_hal_event **event);
    void (*event_destroy)(struct umat_hal_device *device, struct umat_hal_event *event);
    umat_hal_status (*event_query)(struct umat_hal_device *device, struct umat_hal_event *event, uint32_t *complete);
    umat_hal_status (*event_wait)(struct umat_hal_device *device, struct umat_hal_event *event);
    umat_hal_status (*event_elapsed)(struct umat_hal_device *device,
                                     struct umat_hal_event *start,
                                     struct umat_hal_event *end,
                                     int64_t *nanoseconds);
    umat_hal_status (*operator_prepare)(struct umat_hal_device *device,
                                        const struct umat_hal_call *call,
                                        struct umat_hal_plan **plan,
                                        uint64_t *scratch_bytes);
    umat_hal_status (*operator_enqueue)(struct umat_hal_device *device,
                                        struct umat_hal_stream *stream,
                                        struct umat_hal_plan *plan,
                                        const struct umat_hal_call *call);
    void (*plan_destroy)(struct umat_hal_device *device, struct umat_hal_plan *plan);
    umat_hal_status (*kernel_create)(struct umat_hal_device *device,
                                     const struct umat_hal_kernel_source *source,
                                     struct umat_hal_kernel **kernel);
    void (*kernel_destroy)(struct umat_hal_device *device, struct umat_hal_kernel *kernel);
    umat_hal_status (*kernel_binary)(struct umat_hal_device *device,
                                     struct umat_hal_kernel *kernel,
                                     umat_hal_receive receive,
                                     void *context);
    umat_hal_status (*kernel_launch)(struct umat_hal_device *device,
                                     struct umat_hal_stream *stream,
                                     struct umat_hal_kernel *kernel,
                                     const struct umat_hal_launch *launch);
} umat_hal_plugin;
typedef struct umat_hal_foreign_memory {
    uint32_t size;
    const char *kind;
    uint64_t handle;
    uint64_t offset;
    uint64_t bytes;
    uint64_t pitch;
} umat_hal_foreign_memory;
typedef struct umat_hal_interop {
    uint32_t size;
    umat_hal_status (*buffer_import)(struct umat_hal_device *device,
                                     const struct umat_hal_foreign_memory *memory,
                                     struct umat_hal_buffer **buffer);
    umat_hal_status (*buffer_export)(struct umat_hal_device *device,
                                     struct umat_hal_buffer *buffer,
                                     const char *kind,
                                     uint64_t *handle,
                                     uint64_t *offset);
    umat_hal_status (*stream_import)(struct umat_hal_device *device,
                                     const char *kind,
                                     uint64_t handle,
                                     struct umat_hal_stream **stream);
    umat_hal_status (*native_handle)(struct umat_hal_device *device,
                                     struct umat_hal_stream *stream,
                                     const char *kind,
                                     uint64_t *handle);
    umat_hal_status (*device_wait)(struct umat_hal_device *device);
} umat_hal_interop;
typedef umat_hal_status (*umat_hal_entry)(const struct umat_hal_host *host, const struct umat_hal_plugin **plugin);
#define UMAT_HAL_OK 0
#define UMAT_HAL_UNSUPPORTED 1
#define UMAT_HAL_OUT_OF_MEMORY 2
#define UMAT_HAL_INVALID_ARGUMENT 3
#define UMAT_HAL_UNAVAILABLE 4
#define UMAT_HAL_DEVICE_LOST 5
#define UMAT_HAL_FAILED 6
#ifdef __cplusplus
extern "C" {
#endif // __cplusplus
UMAT_HAL_EXPORT
umat_hal_status umat_hal_plugin_entry(const struct umat_hal_host *host,
                                      const struct umat_hal_plugin **plugin);
#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus
#endif  /* UMAT_HAL_H */
