// What every operator's call goes through: prepare, which may refuse it, and then enqueue.
#include "backend.h"

umat_hal_attribute attribute(const umat_hal_call *call, const char *name) {
    for (uint32_t index = 0; index < call->attribute_count; index++) {
        if (strcmp(call->attributes[index].name, name) == 0) {
            return call->attributes[index];
        }
    }
    return (umat_hal_attribute){.count = 0};
}

// Fills in `image`, and says whether the engine can address the tensor.
static bool to_image(const umat_hal_tensor *tensor, struct image *image) {
    bool is_batch = tensor->layout == UMAT_HAL_LAYOUT_NHWC;
    bool has_channels = is_batch || tensor->layout == UMAT_HAL_LAYOUT_HWC;
    const uint64_t *shape = tensor->shape + is_batch;
    const int64_t *strides = tensor->strides + is_batch;
    *image = (struct image){
        // There is no buffer yet while a call is prepared.
        .start = tensor->buffer ? tensor->buffer->bytes + tensor->offset : NULL,
        .images = is_batch ? (int64_t)tensor->shape[0] : 1,
        .rows = (int64_t)shape[0],
        .columns = (int64_t)shape[1],
        .channels = has_channels ? (int64_t)shape[2] : 1,
        .image_stride = is_batch ? tensor->strides[0] : 0,
        .row_stride = strides[0],
    };
    // The stride of an axis with one element means nothing.
    return tensor->dtype.code == UMAT_HAL_DTYPE_UINT && tensor->dtype.bits == 8 &&
           (has_channels || tensor->layout == UMAT_HAL_LAYOUT_HW) &&
           (image->channels == 1 || strides[2] == 1) &&
           (image->columns == 1 || strides[1] == image->channels) &&
           (image->rows == 1 || image->row_stride % ROW_ALIGNMENT == 0);
}

// The same for the whole call. The engine reads two images and writes one, so it has no use for a mask.
static bool to_job(const umat_hal_call *call, struct job *job) {
    bool fits = call->output_count == 1 && to_image(&call->outputs[0], &job->output);
    for (uint32_t index = 0; index < call->input_count; index++) {
        if (call->inputs[index].dtype.bits != 0) {
            fits = fits && index < 2 && to_image(&call->inputs[index], &job->inputs[index]);
        }
    }
    return fits;
}

const umat_hal_operator *operator_describe(uint32_t index) {
    return index == 0 ? &binning : NULL;
}

static umat_hal_status prepare(const umat_hal_call *call, umat_hal_plan *plan) {
    bool is_binning = call->id == 0 && strcmp(call->name, binning.name) == 0;
    if (call->id != UMAT_HAL_OP_ADD && call->id != UMAT_HAL_OP_GAUSSIAN_BLUR && !is_binning) {
        return fail(UMAT_HAL_UNSUPPORTED, "the engine has no %s", call->name);
    }
    if (call->version != 1) {
        return fail(UMAT_HAL_UNSUPPORTED, "the engine has only version 1 of %s", call->name);
    }
    struct job job = {0};
    if (!to_job(call, &job)) {
        return fail(UMAT_HAL_UNSUPPORTED, "the engine takes packed u8 pixels in aligned rows, and no mask");
    }
    switch (call->id) {
    case UMAT_HAL_OP_ADD:
        return prepare_add(call, plan);
    case UMAT_HAL_OP_GAUSSIAN_BLUR:
        return prepare_gaussian_blur(call, &job.inputs[0], plan);
    default:
        return prepare_binning(call, plan);
    }
}

umat_hal_status operator_prepare(umat_hal_device *device, const umat_hal_call *call, umat_hal_plan **plan,
                                 uint64_t *scratch_bytes) {
    (void)device;
    umat_hal_plan *made = calloc(1, sizeof *made);
    umat_hal_status status = made ? prepare(call, made) : fail(UMAT_HAL_OUT_OF_MEMORY, "no room for a plan");
    if (status == UMAT_HAL_OK) {
        *plan = made;
        *scratch_bytes = made->scratch_bytes;
    } else {
        free(made);
    }
    return status;
}

umat_hal_status operator_enqueue(umat_hal_device *device, umat_hal_stream *stream, umat_hal_plan *plan,
                                 const umat_hal_call *call) {
    (void)device;
    // The host keeps the plan and the buffers until the work is done.
    struct job job = {.plan = plan, .scratch = call->scratch ? call->scratch->bytes : NULL};
    to_job(call, &job);
    return submit(stream, plan->run, &job, sizeof job);
}

void plan_destroy(umat_hal_device *device, umat_hal_plan *plan) {
    (void)device;
    free(plan);
}
