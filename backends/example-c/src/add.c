// org.opencv.add: the smallest kind of operator.
#include "backend.h"

static void run_add(const void *arguments) {
    const struct job *job = arguments;
    const struct image *dst = &job->output;
    for (int64_t n = 0; n < dst->images; n++) {
        for (int64_t y = 0; y < dst->rows; y++) {
            const uint8_t *first = row_of(&job->inputs[0], n, y), *second = row_of(&job->inputs[1], n, y);
            uint8_t *out = row_of(dst, n, y);
            for (int64_t at = 0; at < dst->columns * dst->channels; at++) {
                int sum = first[at] + second[at];
                out[at] = (uint8_t)(sum < 255 ? sum : 255);
            }
        }
    }
}

umat_hal_status prepare_add(const umat_hal_call *call, umat_hal_plan *plan) {
    if (attribute(call, "scalar").count != 0) {
        return fail(UMAT_HAL_UNSUPPORTED, "the engine adds two images, not a scalar");
    }
    plan->run = run_add;
    return UMAT_HAL_OK;
}
