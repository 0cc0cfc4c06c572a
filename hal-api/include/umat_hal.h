// The contract between umat and its backends. docs/abi.md gives its rules.
// SPDX-License-Identifier: Apache-2.0
//
// Generated from hal-api/src/abi by `cargo xtask generate`: edit that, not this.

#ifndef UMAT_HAL_H
#define UMAT_HAL_H

#include <stdint.h>

// Makes a function visible outside its shared library.
#if defined(_WIN32)
#define UMAT_HAL_EXPORT __declspec(dllexport)
#elif defined(__GNUC__)
#define UMAT_HAL_EXPORT __attribute__((visibility("default")))
#else
#define UMAT_HAL_EXPORT
#endif

// The name under which `extension` gives a [`umat_hal_interop`], at version 1.
#define UMAT_HAL_EXTENSION_INTEROP "org.umat.interop"

// The name of the one function that a plugin exports, a `umat_hal_entry`.
#define UMAT_HAL_ENTRY_SYMBOL "umat_hal_plugin_entry"

// The name under which `extension` gives a [`umat_hal_recorder`], at version 1.
#define UMAT_HAL_EXTENSION_RECORDER "org.umat.recorder"

// The pixels in one block of a batch's arena.
//
// Such a batch is two tensors. Its *arena* has the shape `[blocks * 16, channels]`, with 1 to 4 channels. Its
// *descriptors* are i32 of the shape `[images, 4]`, in the order of the `UMAT_HAL_DESCRIPTOR_` constants. Pixel
// `(x, y)` of an image is number `(first + y * pitch) * 16 + x` of the arena, so every row starts aligned.
//
// The host never reads descriptors, so a backend must not trust them. One is valid if `first >= 0`, the width and
// height are from 1 to 2^24, `width <= pitch * 16`, and `first + height * pitch <= blocks`. Any other stands for the
// image of one pixel at the arena's start.
#define UMAT_HAL_ARENA_BLOCK 16

// The column of a descriptor that holds the block at which its image starts.
#define UMAT_HAL_DESCRIPTOR_FIRST 0

// The column that holds the blocks from the start of one row to the next.
#define UMAT_HAL_DESCRIPTOR_PITCH 1

// The column that holds the pixels in a row.
#define UMAT_HAL_DESCRIPTOR_WIDTH 2

// The column that holds the number of rows.
#define UMAT_HAL_DESCRIPTOR_HEIGHT 3

// A driver that computes on the CPU. It is used only when named.
#define UMAT_HAL_DEVICE_SOFTWARE 0

// umat's own CPU backend.
#define UMAT_HAL_DEVICE_CPU 1

// A GPU with memory of its own.
#define UMAT_HAL_DEVICE_DISCRETE_GPU 2

// A GPU that shares the host's memory.
#define UMAT_HAL_DEVICE_INTEGRATED_GPU 3

// An NPU or any other accelerator.
#define UMAT_HAL_DEVICE_ACCELERATOR 4

// Every command has finished when its call returns. The event entries may be null.
#define UMAT_HAL_FEATURE_SYNCHRONOUS 1

// `buffer_map` accepts device memory, and gives the memory itself, cached, not a copy.
#define UMAT_HAL_FEATURE_HOST_MEMORY 2

// `stream_copy` accepts a source on another device of this plugin. The host waits for the source's writers first.
#define UMAT_HAL_FEATURE_PEER_COPY 4

// Kernels may use 64-bit floats.
#define UMAT_HAL_FEATURE_F64 256

// Kernels may use 64-bit integers.
#define UMAT_HAL_FEATURE_I64 512

// Kernels may load and store single bytes in buffers. In SPIR-V: `StorageBuffer8BitAccess`.
#define UMAT_HAL_FEATURE_STORAGE_8 1024

// Kernels may load and store 16-bit values in buffers. In SPIR-V: `StorageBuffer16BitAccess`.
#define UMAT_HAL_FEATURE_STORAGE_16 2048

// A fused multiply-add rounds once.
#define UMAT_HAL_FEATURE_EXACT_FMA 4096

// Division of 32-bit floats is correctly rounded.
#define UMAT_HAL_FEATURE_EXACT_DIVIDE 8192

// The square root of a 32-bit float is correctly rounded.
#define UMAT_HAL_FEATURE_EXACT_SQRT 16384

// Kernels may use packed 8-bit dot products. In SPIR-V: `SPV_KHR_integer_dot_product`.
#define UMAT_HAL_FEATURE_DOT_PRODUCT 32768

// OpenCL C may contain inline PTX for sm_61.
#define UMAT_HAL_FEATURE_INLINE_PTX 65536

// `kernel_create` accepts `UMAT_HAL_CONVENTION_PARAMETERS`, and so runs code that users wrote.
#define UMAT_HAL_FEATURE_PARAMETERS 131072

// The lesser or greater of two pairs of 16-bit integers takes one instruction. OpenCL C may then inline PTX for sm_90.
#define UMAT_HAL_FEATURE_PAIRS 262144

// SPIR-V may ask for `SignedZeroInfNanPreserve`, of `SPV_KHR_float_controls`, for each float that the device has.
#define UMAT_HAL_FEATURE_FLOAT_CONTROLS 524288

// SPIR-V may compute with `Float16`, and ask for `DenormPreserve` for that width alone.
#define UMAT_HAL_FEATURE_HALF_PAIRS 1048576

// The device runs named operators only.
#define UMAT_HAL_KERNEL_NONE 0

// PTX text. The version is the compute capability: 90 for sm_90.
#define UMAT_HAL_KERNEL_PTX 1

// OpenCL C source. The version is 120 for OpenCL C 1.2.
#define UMAT_HAL_KERNEL_OPENCL_C 2

// A SPIR-V module for Vulkan. The version is SPIR-V's own word: 0x10300 for 1.3.
#define UMAT_HAL_KERNEL_SPIRV 3

// The device's own memory, aligned to at least 16 bytes.
#define UMAT_HAL_MEMORY_DEVICE 0

// Cached, pinned host memory, aligned to at least 16 bytes. The host maps it once, for its whole life, and uses it
// only as one side of `stream_copy`.
#define UMAT_HAL_MEMORY_STAGING 1

// Read and left as it is.
#define UMAT_HAL_ACCESS_READ 1

// Written and not read. Bytes that are not written keep their values.
#define UMAT_HAL_ACCESS_WRITE 2

// Read and written.
#define UMAT_HAL_ACCESS_READ_WRITE 3

// The host wrote the kernel. It takes `buffer_count` buffers and then, unless `scalar_bytes` is 0, a block of scalars:
// - PTX: a `.u64` pointer to each binding's first byte, then one `.align 8 .b8` array.
// - OpenCL C: `__global uchar* base, ulong offset` for each binding, then one struct of `uint`s by value.
// - SPIR-V: binding i is the storage buffer at set 0, binding i; the scalars are push constants at offset 0.
//
// Scalars that exceed `inline_scalar_bytes` reach the kernel as one more read-only buffer, which the host fills.
#define UMAT_HAL_CONVENTION_BLOCK 0

// A user wrote the kernel. In PTX and OpenCL C it takes `parameters`, in order; SPIR-V is bound as for a block.
//
// Each binding's offset is a multiple of `base_alignment` too, and its length may be any but 0. The host has checked the
// arguments against PTX and SPIR-V. The plugin refuses what only it can see: arguments that OpenCL C does not take, and a
// workgroup, shared memory or capability that the device lacks for this kernel.
#define UMAT_HAL_CONVENTION_PARAMETERS 1

// A pointer to the first byte of the next binding.
#define UMAT_HAL_PARAMETER_BUFFER 0

// `bytes` of a workgroup's shared memory: a `__local` pointer, or in PTX the dynamic amount, which is no parameter.
#define UMAT_HAL_PARAMETER_SHARED 1

// An integer in the block of scalars.
#define UMAT_HAL_PARAMETER_INTEGER 2

// A float in the block of scalars.
#define UMAT_HAL_PARAMETER_FLOAT 3

// A value of any type in the block of scalars, such as a vector or a struct.
#define UMAT_HAL_PARAMETER_BYTES 4

// One `int64_t`. A boolean is 0 or 1, and a choice is OpenCV's constant.
#define UMAT_HAL_ATTRIBUTE_INT 1

// One `double`.
#define UMAT_HAL_ATTRIBUTE_FLOAT 2

// Any number of `int64_t`s. A size is two: width, then height.
#define UMAT_HAL_ATTRIBUTE_INTS 3

// Any number of `double`s.
#define UMAT_HAL_ATTRIBUTE_FLOATS 4

// The operator reads what its outputs hold. A new output starts as zeros.
#define UMAT_HAL_OPERATOR_ACCUMULATES 1

// `org.opencv.add`.
#define UMAT_HAL_OP_ADD 1

// `org.opencv.convert_to`.
#define UMAT_HAL_OP_CONVERT_TO 2

// `org.opencv.cvt_color`.
#define UMAT_HAL_OP_CVT_COLOR 3

// `org.opencv.gaussian_blur`.
#define UMAT_HAL_OP_GAUSSIAN_BLUR 4

// `org.opencv.resize`.
#define UMAT_HAL_OP_RESIZE 5

// `org.opencv.subtract`.
#define UMAT_HAL_OP_SUBTRACT 100

// `org.opencv.absdiff`.
#define UMAT_HAL_OP_ABSDIFF 101

// `org.opencv.min`.
#define UMAT_HAL_OP_MIN 102

// `org.opencv.max`.
#define UMAT_HAL_OP_MAX 103

// `org.opencv.multiply`.
#define UMAT_HAL_OP_MULTIPLY 104

// `org.opencv.divide`.
#define UMAT_HAL_OP_DIVIDE 105

// `org.opencv.add_weighted`.
#define UMAT_HAL_OP_ADD_WEIGHTED 106

// `org.opencv.bitwise_and`.
#define UMAT_HAL_OP_BITWISE_AND 107

// `org.opencv.bitwise_or`.
#define UMAT_HAL_OP_BITWISE_OR 108

// `org.opencv.bitwise_xor`.
#define UMAT_HAL_OP_BITWISE_XOR 109

// `org.opencv.bitwise_not`.
#define UMAT_HAL_OP_BITWISE_NOT 110

// `org.opencv.compare`.
#define UMAT_HAL_OP_COMPARE 111

// `org.opencv.in_range`.
#define UMAT_HAL_OP_IN_RANGE 112

// `org.opencv.sqrt`.
#define UMAT_HAL_OP_SQRT 113

// `org.opencv.exp`.
#define UMAT_HAL_OP_EXP 114

// `org.opencv.log`.
#define UMAT_HAL_OP_LOG 115

// `org.opencv.pow`.
#define UMAT_HAL_OP_POW 116

// `org.opencv.magnitude`.
#define UMAT_HAL_OP_MAGNITUDE 117

// `org.opencv.convert_scale_abs`.
#define UMAT_HAL_OP_CONVERT_SCALE_ABS 118

// `org.opencv.accumulate_weighted`.
#define UMAT_HAL_OP_ACCUMULATE_WEIGHTED 119

// `org.opencv.lut`.
#define UMAT_HAL_OP_LUT 120

// `org.opencv.threshold`.
#define UMAT_HAL_OP_THRESHOLD 121

// `org.opencv.copy_to`.
#define UMAT_HAL_OP_COPY_TO 200

// `org.opencv.set_to`.
#define UMAT_HAL_OP_SET_TO 201

// `org.opencv.flip`.
#define UMAT_HAL_OP_FLIP 202

// `org.opencv.rotate`.
#define UMAT_HAL_OP_ROTATE 203

// `org.opencv.transpose`.
#define UMAT_HAL_OP_TRANSPOSE 204

// `org.opencv.to_layout`.
#define UMAT_HAL_OP_TO_LAYOUT 205

// `org.opencv.hconcat`.
#define UMAT_HAL_OP_HCONCAT 206

// `org.opencv.vconcat`.
#define UMAT_HAL_OP_VCONCAT 207

// `org.opencv.merge`.
#define UMAT_HAL_OP_MERGE 208

// `org.opencv.copy_make_border`.
#define UMAT_HAL_OP_COPY_MAKE_BORDER 209

// `org.opencv.cvt_color_two_plane`.
#define UMAT_HAL_OP_CVT_COLOR_TWO_PLANE 300

// `org.opencv.warp_affine`.
#define UMAT_HAL_OP_WARP_AFFINE 400

// `org.opencv.warp_perspective`.
#define UMAT_HAL_OP_WARP_PERSPECTIVE 401

// `org.opencv.remap`.
#define UMAT_HAL_OP_REMAP 402

// `org.opencv.pyr_down`.
#define UMAT_HAL_OP_PYR_DOWN 403

// `org.opencv.pyr_up`.
#define UMAT_HAL_OP_PYR_UP 404

// `org.opencv.gemm`.
#define UMAT_HAL_OP_GEMM 450

// `org.opencv.blur`.
#define UMAT_HAL_OP_BLUR 500

// `org.opencv.box_filter`.
#define UMAT_HAL_OP_BOX_FILTER 501

// `org.opencv.filter_2d`.
#define UMAT_HAL_OP_FILTER_2D 502

// `org.opencv.sep_filter_2d`.
#define UMAT_HAL_OP_SEP_FILTER_2D 503

// `org.opencv.sobel`.
#define UMAT_HAL_OP_SOBEL 504

// `org.opencv.scharr`.
#define UMAT_HAL_OP_SCHARR 505

// `org.opencv.laplacian`.
#define UMAT_HAL_OP_LAPLACIAN 506

// `org.opencv.median_blur`.
#define UMAT_HAL_OP_MEDIAN_BLUR 507

// `org.opencv.bilateral_filter`.
#define UMAT_HAL_OP_BILATERAL_FILTER 508

// `org.opencv.erode`.
#define UMAT_HAL_OP_ERODE 509

// `org.opencv.dilate`.
#define UMAT_HAL_OP_DILATE 510

// `org.opencv.adaptive_threshold`.
#define UMAT_HAL_OP_ADAPTIVE_THRESHOLD 511

// `org.opencv.sum_elems`.
#define UMAT_HAL_OP_SUM_ELEMS 600

// `org.opencv.mean`.
#define UMAT_HAL_OP_MEAN 601

// `org.opencv.mean_std_dev`.
#define UMAT_HAL_OP_MEAN_STD_DEV 602

// `org.opencv.min_max_loc`.
#define UMAT_HAL_OP_MIN_MAX_LOC 603

// `org.opencv.count_non_zero`.
#define UMAT_HAL_OP_COUNT_NON_ZERO 604

// `org.opencv.norm`.
#define UMAT_HAL_OP_NORM 605

// `org.opencv.normalize_factors`.
#define UMAT_HAL_OP_NORMALIZE_FACTORS 606

// `org.opencv.calc_hist`.
#define UMAT_HAL_OP_CALC_HIST 607

// `org.opencv.equalize_hist`.
#define UMAT_HAL_OP_EQUALIZE_HIST 608

// `org.opencv.clahe`.
#define UMAT_HAL_OP_CLAHE 609

// `org.opencv.otsu_threshold`.
#define UMAT_HAL_OP_OTSU_THRESHOLD 610

// `org.opencv.integral`.
#define UMAT_HAL_OP_INTEGRAL 611

// `org.opencv.canny`.
#define UMAT_HAL_OP_CANNY 700

// `org.opencv.connected_components`.
#define UMAT_HAL_OP_CONNECTED_COMPONENTS 701

// `org.opencv.component_stats`.
#define UMAT_HAL_OP_COMPONENT_STATS 702

// `org.opencv.resize_batch`.
#define UMAT_HAL_OP_RESIZE_BATCH 800

// `org.opencv.warp_affine_batch`.
#define UMAT_HAL_OP_WARP_AFFINE_BATCH 801

// `org.opencv.remap_batch`.
#define UMAT_HAL_OP_REMAP_BATCH 802

// `org.opencv.blob_from_images`.
#define UMAT_HAL_OP_BLOB_FROM_IMAGES 803

// `org.opencv.preprocess`.
#define UMAT_HAL_OP_PREPROCESS 804

// The version of this ABI. Growing a struct at its end does not change it.
#define UMAT_HAL_ABI_VERSION 1

// Something failed that no status reports.
#define UMAT_HAL_LOG_ERROR 1

// Something that a user should know.
#define UMAT_HAL_LOG_WARN 2

// A rare, ordinary event.
#define UMAT_HAL_LOG_INFO 3

// Detail for the plugin's author.
#define UMAT_HAL_LOG_DEBUG 4

// Asks `event_record` for an event that `event_elapsed` accepts.
#define UMAT_HAL_EVENT_TIMED 1

// The most dimensions that a tensor has.
#define UMAT_HAL_MAX_RANK 8

// Signed integers.
#define UMAT_HAL_DTYPE_INT 0

// Unsigned integers.
#define UMAT_HAL_DTYPE_UINT 1

// IEEE 754 floating point.
#define UMAT_HAL_DTYPE_FLOAT 2

// Not an image: any rank.
#define UMAT_HAL_LAYOUT_PLAIN 0

// Rows, columns.
#define UMAT_HAL_LAYOUT_HW 1

// Rows, columns, channels.
#define UMAT_HAL_LAYOUT_HWC 2

// Images, rows, columns, channels.
#define UMAT_HAL_LAYOUT_NHWC 3

// Channels, rows, columns.
#define UMAT_HAL_LAYOUT_CHW 4

// Images, channels, rows, columns.
#define UMAT_HAL_LAYOUT_NCHW 5

// `UMAT_HAL_OK`, or why a call failed. A failed call leaves its output arguments alone and creates nothing.
typedef int32_t umat_hal_status;

// A named, typed argument that is not a tensor. Frozen.
typedef struct umat_hal_attribute {
    // Lower-case letters, digits and underscores.
    const char *name;
    // A `UMAT_HAL_ATTRIBUTE_` constant.
    uint32_t kind;
    // The number of values; 0 for an optional attribute that was left out.
    uint32_t count;
    // `int64_t`s or `double`s, by `kind`.
    const void *values;
} umat_hal_attribute;

// A block of memory.
typedef struct umat_hal_buffer umat_hal_buffer;

// An element type, as in DLPack. Frozen.
typedef struct umat_hal_dtype {
    // A `UMAT_HAL_DTYPE_` constant.
    uint8_t code;
    // Bits in one element.
    uint8_t bits;
    // Always 1: channels are an axis.
    uint16_t lanes;
} umat_hal_dtype;

// A strided view of a buffer. Frozen.
//
// Element (i, j, ...) starts `offset + i * strides[0] + j * strides[1] + ...` bytes into the buffer. The offset and
// strides are multiples of the element's size. An optional input that was left out is all zeros, so `dtype.bits` is 0.
typedef struct umat_hal_tensor {
    // Null while an operator is inferred or prepared.
    struct umat_hal_buffer *buffer;
    // Bytes from the start of the buffer to element 0.
    uint64_t offset;
    // The elements' type.
    struct umat_hal_dtype dtype;
    // A `UMAT_HAL_LAYOUT_` constant.
    uint16_t layout;
    // The entries of `shape` and `strides` in use.
    uint16_t rank;
    // Elements along each axis.
    uint64_t shape[UMAT_HAL_MAX_RANK];
    // Bytes between neighbours along each axis. A stride may be negative, and on an input it may be zero.
    int64_t strides[UMAT_HAL_MAX_RANK];
} umat_hal_tensor;

// One call of an operator, which the host has validated. It is valid until the entry that receives it returns.
//
// No tensor is empty, and no output overlaps an input, another output or itself.
typedef struct umat_hal_call {
    // Bytes in this struct.
    uint32_t size;
    // A standard operator's `UMAT_HAL_OP_` constant, or 0: then go by the name.
    uint32_t id;
    // The reverse-domain name, such as `org.opencv.add`.
    const char *name;
    // A version of the operator that can express this call. A plugin refuses any version that it does not know.
    uint32_t version;
    // The number of attributes.
    uint32_t attribute_count;
    // Every attribute of that version, in the spec's order, with defaults filled in.
    const struct umat_hal_attribute *attributes;
    // Every input of that version, in the spec's order.
    const struct umat_hal_tensor *inputs;
    // The outputs, in the spec's order.
    const struct umat_hal_tensor *outputs;
    // The number of inputs.
    uint32_t input_count;
    // The number of outputs.
    uint32_t output_count;
    // In `operator_enqueue`, at least the bytes that `operator_prepare` asked for, with any contents; otherwise null.
    struct umat_hal_buffer *scratch;
    // The host's own. One process may hold several hosts, so it is null or points to the `operator_table` of this call's
    // host, to which any other's passes the call on.
    const void *host_context;
} umat_hal_call;

// Values in host memory that the host builds for a call, such as a filter's weights. Frozen.
typedef struct umat_hal_table {
    // The values, aligned for their type.
    const void *values;
    // The number of values.
    uint64_t count;
    // Their type.
    struct umat_hal_dtype dtype;
} umat_hal_table;

// The host's services. They live as long as the process and may be called from any thread. Text is UTF-8, ends in a
// zero byte, and is copied.
typedef struct umat_hal_host {
    // Bytes in this struct.
    uint32_t size;
    // The newest ABI version that the host speaks. It speaks every older one too.
    uint32_t abi_version;
    // Logs one line at a `UMAT_HAL_LOG_` level.
    void (*log)(uint32_t level, const char *text);
    // Gives the text for the failure that the calling thread is about to return.
    void (*set_error)(const char *text);
    // Inside `operator_prepare`, gives one of the call's tables by the name that the operator's reference lists. The
    // values are valid until `operator_prepare` returns.
    umat_hal_status (*operator_table)(const struct umat_hal_call *call, const char *name, struct umat_hal_table *table);
} umat_hal_host;

// An operator of a plugin's own, which programs then call by name. It lives as long as the process.
typedef struct umat_hal_operator {
    // Bytes in this struct.
    uint32_t size;
    // From 1; raised whenever the operator gains an input or an attribute, whose default keeps the old meaning.
    uint32_t version;
    // A reverse-domain name under a domain of the vendor's, such as `com.example.sharpen`.
    const char *name;
    // One sentence for people.
    const char *summary;
    // The inputs' names.
    const char *const *inputs;
    // The outputs' names.
    const char *const *outputs;
    // Each attribute's name, kind and default. One with no values has no default, and may be left out.
    const struct umat_hal_attribute *attributes;
    // The number of inputs; at least 1.
    uint32_t input_count;
    // How many of the last inputs may be left out.
    uint32_t optional_input_count;
    // The number of outputs; at least 1.
    uint32_t output_count;
    // The number of attributes.
    uint32_t attribute_count;
    // Validates the call, which has no outputs yet and may have empty inputs, and sets `dtype`, `layout`, `rank` and
    // `shape` in each of the `output_count` zeroed `outputs`. It is called from any thread, and touches no driver.
    umat_hal_status (*infer)(const struct umat_hal_call *call, struct umat_hal_tensor *outputs);
    // `UMAT_HAL_OPERATOR_` bits.
    uint32_t flags;
    // Bit i is set if input i, which is optional, selects the elements that are written. The others keep their values,
    // or in a new output are zero.
    uint32_t mask_inputs;
} umat_hal_operator;

// What a device is, needs and can do. The host zeroes it and sets `size`; the plugin fills in what fits.
typedef struct umat_hal_device_info {
    // Bytes in this struct.
    uint32_t size;
    // A `UMAT_HAL_DEVICE_` constant.
    uint32_t kind;
    // The product's name.
    char name[256];
    // The driver and its version. Cached kernels are reused only while this and the name stay the same.
    char driver[256];
    // `UMAT_HAL_FEATURE_` bits.
    uint64_t features;
    // The device's memory, or 0 if it is not known.
    uint64_t memory_bytes;
    // The largest buffer, or 0 for no limit.
    uint64_t max_allocation_bytes;
    // What `buffer_allocate` aligns to: a power of two up to 4096. The host asks for multiples of it.
    uint32_t base_alignment;
    // The host pads the rows of the images that it allocates to a multiple of this, a power of two; 0 for no padding.
    // Views of those images may still start anywhere.
    uint32_t row_alignment;
    // A `UMAT_HAL_KERNEL_` constant. The fields below matter only to a device that compiles kernels.
    uint32_t kernel_format;
    // The newest version of that format that the device accepts.
    uint32_t kernel_version;
    // Multiprocessors or cores, or 0 if that is not known.
    uint32_t compute_units;
    // The most threads in a workgroup.
    uint32_t max_workgroup_size;
    // The most workgroups along each axis of a grid.
    uint32_t max_grid[3];
    // Memory that one workgroup shares.
    uint32_t shared_memory_bytes;
    // The most buffers that a kernel takes.
    uint32_t max_buffers;
    // The longest block of scalars that a launch takes by value.
    uint32_t inline_scalar_bytes;
    // Each binding's offset is a multiple of this: a power of two from 16 to 256, or 0 for 16.
    uint32_t binding_alignment;
    // Zero.
    uint32_t reserved;
    // The longest binding, or 0 for no limit.
    uint64_t max_binding_bytes;
} umat_hal_device_info;

// An open device. It is never closed.
typedef struct umat_hal_device umat_hal_device;

// A queue whose commands run in order, each seeing what the earlier ones wrote.
typedef struct umat_hal_stream umat_hal_stream;

// One side of a copy. Frozen.
typedef struct umat_hal_rows {
    // Device or staging memory.
    struct umat_hal_buffer *buffer;
    // Where the first row starts, with no alignment.
    uint64_t offset;
    // Bytes from the start of one row to the next: at least the row's length.
    uint64_t pitch;
} umat_hal_rows;

// A copy of equally spaced rows. The two sides never overlap, and at most one is staging memory.
typedef struct umat_hal_copy {
    // Bytes in this struct.
    uint32_t size;
    // What is read.
    struct umat_hal_rows source;
    // What is written.
    struct umat_hal_rows destination;
    // Bytes in a row; not 0.
    uint64_t row_bytes;
    // The number of rows; not 0.
    uint64_t rows;
} umat_hal_copy;

// One point in a stream.
typedef struct umat_hal_event umat_hal_event;

// What a plugin keeps between preparing an operator and running it.
typedef struct umat_hal_plan umat_hal_plan;

// One parameter of a kernel that a user wrote. Frozen.
typedef struct umat_hal_parameter {
    // A `UMAT_HAL_PARAMETER_` constant.
    uint32_t kind;
    // Where a value starts in the block of scalars, with no alignment; otherwise 0.
    uint32_t offset;
    // The size of a value or of shared memory; 0 for a buffer.
    uint32_t bytes;
} umat_hal_parameter;

// A kernel to compile, or to load from an earlier compilation.
typedef struct umat_hal_kernel_source {
    // Bytes in this struct.
    uint32_t size;
    // The workgroup's size along x, y and z, which every launch uses.
    uint32_t workgroup[3];
    // The function to run.
    const char *entry;
    // Code in the device's `kernel_format`, with no alignment and no terminator.
    const uint8_t *code;
    // Bytes in `code`.
    uint64_t code_bytes;
    // What `kernel_binary` gave for the same source, device and driver. If loading it fails, the host asks again
    // without it.
    const uint8_t *binary;
    // Bytes in `binary`, or 0 to compile `code`.
    uint64_t binary_bytes;
    // A `UMAT_HAL_ACCESS_` constant for each buffer.
    const uint32_t *buffer_access;
    // The number of buffers.
    uint32_t buffer_count;
    // Bytes in the block of scalars: a multiple of 4.
    uint32_t scalar_bytes;
    // How the kernel takes its arguments: a `UMAT_HAL_CONVENTION_` constant.
    uint32_t convention;
    // The number of parameters.
    uint32_t parameter_count;
    // What a kernel of `UMAT_HAL_CONVENTION_PARAMETERS` takes.
    const struct umat_hal_parameter *parameters;
} umat_hal_kernel_source;

// A compiled kernel.
typedef struct umat_hal_kernel umat_hal_kernel;

// Takes a copy of some bytes.
typedef void (*umat_hal_receive)(void *context, const uint8_t *bytes, uint64_t count);

// The part of a device buffer that a kernel may touch. Frozen.
typedef struct umat_hal_binding {
    // Device memory. Several bindings of one launch may name the same buffer.
    struct umat_hal_buffer *buffer;
    // A multiple of the device's `binding_alignment`.
    uint64_t offset;
    // Not 0, and for the host's own kernels a multiple of 16. It lies inside the buffer, unless that was imported.
    uint64_t bytes;
} umat_hal_binding;

// One run of a kernel. The plugin copies what it needs before it returns.
typedef struct umat_hal_launch {
    // Bytes in this struct.
    uint32_t size;
    // Workgroups along x, y and z; none is 0.
    uint32_t grid[3];
    // As many as the kernel has buffers.
    const struct umat_hal_binding *bindings;
    // The block of scalars, with no alignment.
    const uint8_t *scalars;
    // The number of bindings.
    uint32_t binding_count;
    // The kernel's `scalar_bytes`.
    uint32_t scalar_bytes;
} umat_hal_launch;

// A plugin's functions. The table lives as long as the process, and a null entry means "unsupported".
//
// Any entry may be called from any thread, and from several at once, except that the host makes one call at a time on
// each stream. Nothing may unwind out of an entry. Pointers are valid until the entry returns unless it says
// otherwise. The host keeps every buffer, kernel and plan alive until the work that uses it has finished.
typedef struct umat_hal_plugin {
    // Bytes in this struct.
    uint32_t size;
    // The ABI version that the plugin chose: no newer than the host's.
    uint32_t abi_version;
    // The backend's name in lower-case letters, digits and underscores. Its file is `libumat_backend_NAME.so`, and
    // its devices are `NAME:0`, `NAME:1` and so on.
    const char *name;
    // The plugin's own version, for people.
    const char *version;
    // Gives the table of an optional ability, or null. The table lives as long as the process.
    const void *(*extension)(const char *name, uint32_t version);
    // Gives the plugin's own operators for index 0, 1 and so on, then null. It touches no driver.
    const struct umat_hal_operator *(*operator_describe)(uint32_t index);
    // Starts the driver and counts its devices; `UMAT_HAL_UNAVAILABLE` if there is no driver. It comes before every
    // entry below, and the count and order never change.
    umat_hal_status (*device_count)(uint32_t *count);
    // Describes a device without opening it.
    umat_hal_status (*device_describe)(uint32_t index, struct umat_hal_device_info *info);
    // Opens a device. After one success the host does not ask again.
    umat_hal_status (*device_open)(uint32_t index, struct umat_hal_device **device);
    // Allocates memory of a `UMAT_HAL_MEMORY_` kind. The host pools it, so this may be slow. Memory that can be mapped
    // must be initialised, to any values.
    umat_hal_status (*buffer_allocate)(struct umat_hal_device *device,
                                       uint64_t bytes,
                                       uint32_t kind,
                                       struct umat_hal_buffer **buffer);
    // Frees a buffer that is not mapped, and that no pending work uses unless the device is lost.
    void (*buffer_free)(struct umat_hal_device *device, struct umat_hal_buffer *buffer);
    // Gives the host address of staging memory, or with `UMAT_HAL_FEATURE_HOST_MEMORY` of device memory, for a
    // `UMAT_HAL_ACCESS_` use. The host has waited for conflicting work. Mappings for reading may nest, and device
    // work may read the buffer meanwhile.
    umat_hal_status (*buffer_map)(struct umat_hal_device *device,
                                  struct umat_hal_buffer *buffer,
                                  uint32_t access,
                                  uint8_t **address);
    // Ends one mapping, and makes what the host wrote visible to later commands. Null if that takes nothing.
    umat_hal_status (*buffer_unmap)(struct umat_hal_device *device, struct umat_hal_buffer *buffer, uint8_t *address);
    // Creates a stream. The host keeps and reuses its streams.
    umat_hal_status (*stream_create)(struct umat_hal_device *device, struct umat_hal_stream **stream);
    // Destroys a stream that was imported, or that has no pending work.
    void (*stream_destroy)(struct umat_hal_device *device, struct umat_hal_stream *stream);
    // Starts the stream's queued commands, without waiting for them. The host calls it after each batch of commands,
    // and before it uses an event. If it fails, the device is lost. Null if commands start by themselves.
    umat_hal_status (*stream_flush)(struct umat_hal_device *device, struct umat_hal_stream *stream);
    // Queues a copy.
    umat_hal_status (*stream_copy)(struct umat_hal_device *device,
                                   struct umat_hal_stream *stream,
                                   const struct umat_hal_copy *copy);
    // Makes the stream's later commands wait for a flushed event of the same device, and see what was written before
    // it. The calling thread does not wait, and may destroy the event at once.
    umat_hal_status (*stream_wait)(struct umat_hal_device *device,
                                   struct umat_hal_stream *stream,
                                   struct umat_hal_event *event);
    // Creates an event that completes when all that the stream holds so far has finished and is visible to the host.
    // `flags` is 0 or `UMAT_HAL_EVENT_TIMED`.
    umat_hal_status (*event_record)(struct umat_hal_device *device,
                                    struct umat_hal_stream *stream,
                                    uint32_t flags,
                                    struct umat_hal_event **event);
    // Destroys an event, complete or not.
    void (*event_destroy)(struct umat_hal_device *device, struct umat_hal_event *event);
    // Sets `complete` to 0 or 1 without waiting. It fails if work before the event failed, and the device is then lost.
    umat_hal_status (*event_query)(struct umat_hal_device *device, struct umat_hal_event *event, uint32_t *complete);
    // Waits until the event is complete. It fails if work before the event failed, and the device is then lost.
    umat_hal_status (*event_wait)(struct umat_hal_device *device, struct umat_hal_event *event);
    // Gives the device's time from one complete, timed event to another.
    umat_hal_status (*event_elapsed)(struct umat_hal_device *device,
                                     struct umat_hal_event *start,
                                     struct umat_hal_event *end,
                                     int64_t *nanoseconds);
    // Accepts or refuses a call, and reports the scratch memory that it needs. The host keeps the plan, which may be
    // null, for all calls with the same attributes, types, shapes and strides whose offsets are equal modulo
    // `base_alignment` and 16. Only those remainders of the offsets mean anything here.
    umat_hal_status (*operator_prepare)(struct umat_hal_device *device,
                                        const struct umat_hal_call *call,
                                        struct umat_hal_plan **plan,
                                        uint64_t *scratch_bytes);
    // Queues a prepared call. Several streams may use one plan at once.
    umat_hal_status (*operator_enqueue)(struct umat_hal_device *device,
                                        struct umat_hal_stream *stream,
                                        struct umat_hal_plan *plan,
                                        const struct umat_hal_call *call);
    // Destroys a plan that is not null.
    void (*plan_destroy)(struct umat_hal_device *device, struct umat_hal_plan *plan);
    // Compiles or loads a kernel. The text of a failure is the compiler's log.
    umat_hal_status (*kernel_create)(struct umat_hal_device *device,
                                     const struct umat_hal_kernel_source *source,
                                     struct umat_hal_kernel **kernel);
    // Destroys a kernel.
    void (*kernel_destroy)(struct umat_hal_device *device, struct umat_hal_kernel *kernel);
    // Hands `receive` the bytes from which `kernel_create` can load the kernel quickly in another process, once,
    // before it returns.
    umat_hal_status (*kernel_binary)(struct umat_hal_device *device,
                                     struct umat_hal_kernel *kernel,
                                     umat_hal_receive receive,
                                     void *context);
    // Queues a kernel. Several streams may launch one kernel at once.
    umat_hal_status (*kernel_launch)(struct umat_hal_device *device,
                                     struct umat_hal_stream *stream,
                                     struct umat_hal_kernel *kernel,
                                     const struct umat_hal_launch *launch);
} umat_hal_plugin;

// Memory that something else owns.
typedef struct umat_hal_foreign_memory {
    // Bytes in this struct.
    uint32_t size;
    // What `handle` is: `host.pointer`, `cuda.pointer`, or a name of the vendor's.
    const char *kind;
    // The address or handle. The host rounds an address down to the device's `base_alignment` and
    // `binding_alignment`; the bytes that this adds are never written. A kernel may load the whole aligned word
    // of four bytes around any element, and so the first and the last, but ignores what else is in it.
    uint64_t handle;
    // Where the buffer starts, for kinds that are not addresses.
    uint64_t offset;
    // The buffer's length.
    uint64_t bytes;
    // Bytes from row to row, for kinds that need it; otherwise 0.
    uint64_t pitch;
} umat_hal_foreign_memory;

// Sharing with other libraries. An entry answers `UMAT_HAL_UNSUPPORTED` for a kind of handle that it does not know.
typedef struct umat_hal_interop {
    // Bytes in this struct.
    uint32_t size;
    // Wraps foreign memory as a device buffer. `buffer_free` releases the wrapper and leaves the memory alone.
    umat_hal_status (*buffer_import)(struct umat_hal_device *device,
                                     const struct umat_hal_foreign_memory *memory,
                                     struct umat_hal_buffer **buffer);
    // Gives a device buffer's `host.pointer`, `cuda.pointer`, `opencl.mem` or `vulkan.buffer`, and the offset in it at
    // which the buffer starts. The plugin keeps ownership.
    umat_hal_status (*buffer_export)(struct umat_hal_device *device,
                                     struct umat_hal_buffer *buffer,
                                     const char *kind,
                                     uint64_t *handle,
                                     uint64_t *offset);
    // Wraps a foreign stream, such as a `cuda.stream`. `stream_destroy` releases the wrapper, even while work is
    // pending, and leaves the stream alone. Events recorded on it outlive both.
    umat_hal_status (*stream_import)(struct umat_hal_device *device,
                                     const char *kind,
                                     uint64_t handle,
                                     struct umat_hal_stream **stream);
    // Gives a driver object: a stream's `cuda.stream` or `opencl.queue`, or with a null stream the device's
    // `cuda.context`, `opencl.context`, `opencl.device`, `vulkan.instance`, `vulkan.physical_device` or
    // `vulkan.device`. The plugin keeps ownership.
    umat_hal_status (*native_handle)(struct umat_hal_device *device,
                                     struct umat_hal_stream *stream,
                                     const char *kind,
                                     uint64_t *handle);
    // Waits for all flushed work on the device, with other libraries' as far as the driver allows.
    umat_hal_status (*device_wait)(struct umat_hal_device *device);
} umat_hal_interop;

// The function that a plugin exports as `umat_hal_plugin_entry`. It keeps `host`, picks an ABI version no newer than
// the host's, and gives its table. It touches no driver, and may be called more than once.
typedef umat_hal_status (*umat_hal_entry)(const struct umat_hal_host *host, const struct umat_hal_plugin **plugin);

// A series of launches, in the form that the driver queues most quickly.
typedef struct umat_hal_recording umat_hal_recording;

// One launch of a series. Frozen.
typedef struct umat_hal_step {
    // The kernel.
    struct umat_hal_kernel *kernel;
    // Its grid and arguments.
    const struct umat_hal_launch *launch;
} umat_hal_step;

// Recorded launches, for the kernels that a graph queues again and again. Without this table, or once
// `recording_create` has answered `UMAT_HAL_UNSUPPORTED`, the host calls `kernel_launch` for each.
typedef struct umat_hal_recorder {
    // Bytes in this struct.
    uint32_t size;
    // Prepares to queue one or more steps, and queues nothing. Their kernels outlive the recording, but their buffers
    // may be freed at any time at which no pending work uses them.
    umat_hal_status (*recording_create)(struct umat_hal_device *device,
                                        const struct umat_hal_step *steps,
                                        uint32_t step_count,
                                        struct umat_hal_recording **recording);
    // Has the effect of `kernel_launch` for each step in order. The kernels are the recorded ones. Any grid, binding or
    // scalar may differ from the last time, though few usually do, and launches that are still pending keep theirs. A
    // buffer's handle may be one that a freed buffer had. The host makes one call at a time on each recording, and
    // keeps each to one stream where it can.
    umat_hal_status (*recording_launch)(struct umat_hal_device *device,
                                        struct umat_hal_stream *stream,
                                        struct umat_hal_recording *recording,
                                        const struct umat_hal_step *steps,
                                        uint32_t step_count);
    // Destroys a recording that no pending work uses, unless the device is lost.
    void (*recording_destroy)(struct umat_hal_device *device, struct umat_hal_recording *recording);
} umat_hal_recorder;

// Success.
#define UMAT_HAL_OK 0

// The device cannot do this, and nothing was queued. This is the only status after which the host falls back.
#define UMAT_HAL_UNSUPPORTED 1

// Memory ran out, and nothing was queued. The host may free some and try again.
#define UMAT_HAL_OUT_OF_MEMORY 2

// An argument is wrong.
#define UMAT_HAL_INVALID_ARGUMENT 3

// The driver or the device is missing.
#define UMAT_HAL_UNAVAILABLE 4

// The device cannot go on. The host stops using it.
#define UMAT_HAL_DEVICE_LOST 5

// Any other failure. Some of the work may have been queued.
#define UMAT_HAL_FAILED 6

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The one function that a plugin defines: see `umat_hal_entry`.
UMAT_HAL_EXPORT
umat_hal_status umat_hal_plugin_entry(const struct umat_hal_host *host,
                                      const struct umat_hal_plugin **plugin);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* UMAT_HAL_H */
