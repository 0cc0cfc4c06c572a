// com.example.binning: an operator of the plugin's own, which the host learns from its description.
#include "backend.h"

#include <inttypes.h>

static int64_t factor_of(const umat_hal_call *call) {
    return *(const int64_t *)attribute(call, "factor").values;
}

// Says which calls are valid on any device, and what they give. `prepare` then says what this device can do.
static umat_hal_status infer(const umat_hal_call *call, umat_hal_tensor *outputs) {
    const umat_hal_tensor *src = &call->inputs[0];
    int64_t factor = factor_of(call);
    bool is_batch = src->layout == UMAT_HAL_LAYOUT_NHWC;
    if (factor < 1 || factor > 64) {
        return fail(UMAT_HAL_INVALID_ARGUMENT, "factor must be from 1 to 64, got %" PRId64, factor);
    }
    if (src->dtype.code != UMAT_HAL_DTYPE_UINT || src->dtype.bits != 8 ||
        (src->layout != UMAT_HAL_LAYOUT_HW && src->layout != UMAT_HAL_LAYOUT_HWC && !is_batch)) {
        return fail(UMAT_HAL_INVALID_ARGUMENT, "src must be a u8 image in the layout HW, HWC or NHWC");
    }
    outputs[0].dtype = src->dtype;
    outputs[0].layout = src->layout;
    outputs[0].rank = src->rank;
    memcpy(outputs[0].shape, src->shape, sizeof src->shape);
    outputs[0].shape[is_batch] /= (uint64_t)factor;
    outputs[0].shape[is_batch + 1] /= (uint64_t)factor;
    return UMAT_HAL_OK;
}

const umat_hal_operator binning = {
    .size = sizeof binning,
    .version = 1,
    .name = "com.example.binning",
    .summary = "Averages each block of factor by factor pixels, and drops what is left at the edges.",
    .inputs = (const char *const[]){"src"},
    .input_count = 1,
    .outputs = (const char *const[]){"dst"},
    .output_count = 1,
    .attributes = (const umat_hal_attribute[]){{"factor", UMAT_HAL_ATTRIBUTE_INT, 1, (const int64_t[]){2}}},
    .attribute_count = 1,
    .infer = infer,
};

static void run_binning(const void *arguments) {
    const struct job *job = arguments;
    const struct image *dst = &job->output;
    int64_t factor = job->plan->mode, area = factor * factor, channels = dst->channels;
    for (int64_t n = 0; n < dst->images; n++) {
        for (int64_t y = 0; y < dst->rows; y++) {
            for (int64_t at = 0; at < dst->columns * channels; at++) {
                int64_t total = 0, left = at / channels * factor * channels + at % channels;
                for (int64_t cell = 0; cell < area; cell++) {
                    total += row_of(&job->inputs[0], n, y * factor + cell / factor)[left + cell % factor * channels];
                }
                row_of(dst, n, y)[at] = (uint8_t)((total + area / 2) / area);
            }
        }
    }
}

umat_hal_status prepare_binning(const umat_hal_call *call, umat_hal_plan *plan) {
    plan->mode = factor_of(call);
    plan->run = run_binning;
    return UMAT_HAL_OK;
}
