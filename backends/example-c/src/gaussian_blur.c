// org.opencv.gaussian_blur: it takes its weights from the host, and keeps its first pass in scratch memory.
#include "backend.h"

// OpenCV's constants.
enum { BORDER_CONSTANT, BORDER_REPLICATE, BORDER_REFLECT, BORDER_WRAP, BORDER_REFLECT_101 };

// The index that stands for `position` on an axis of `length`, or -1 for the constant.
static int64_t locate(int64_t border, int64_t position, int64_t length) {
    if (position >= 0 && position < length) {
        return position;
    }
    if (border == BORDER_CONSTANT) {
        return -1;
    }
    if (border == BORDER_REPLICATE || length == 1) {
        return position < 0 ? 0 : length - 1;
    }
    int64_t repeats_edge = border == BORDER_REFLECT, period = 2 * (length - 1 + repeats_edge);
    int64_t phase = (position % period + period) % period;
    return phase < length ? phase : period - repeats_edge - phase;
}

// Sums along each row. The weights add up to 256, so the sums fit in 16 bits.
static void blur_rows(const umat_hal_plan *plan, const struct image *src, int64_t n, uint16_t *sums) {
    for (int64_t y = 0; y < src->rows; y++) {
        const uint8_t *row = row_of(src, n, y);
        for (int64_t x = 0; x < src->columns; x++) {
            for (int64_t channel = 0; channel < src->channels; channel++) {
                int32_t sum = 0;
                for (int64_t tap = 0; tap < plan->taps[0]; tap++) {
                    int64_t column = locate(plan->mode, x + tap - plan->taps[0] / 2, src->columns);
                    sum += column < 0 ? 0 : plan->weights[0][tap] * row[column * src->channels + channel];
                }
                *sums++ = (uint16_t)sum;
            }
        }
    }
}

static void blur_columns(const umat_hal_plan *plan, const uint16_t *sums, const struct image *dst, int64_t n) {
    int64_t width = dst->columns * dst->channels;
    for (int64_t y = 0; y < dst->rows; y++) {
        for (int64_t at = 0; at < width; at++) {
            int32_t sum = 0;
            for (int64_t tap = 0; tap < plan->taps[1]; tap++) {
                int64_t row = locate(plan->mode, y + tap - plan->taps[1] / 2, dst->rows);
                sum += row < 0 ? 0 : plan->weights[1][tap] * sums[row * width + at];
            }
            row_of(dst, n, y)[at] = (uint8_t)((sum + 32768) >> 16);
        }
    }
}

static void run_blur(const void *arguments) {
    const struct job *job = arguments;
    for (int64_t n = 0; n < job->output.images; n++) {
        blur_rows(job->plan, &job->inputs[0], n, job->scratch);
        blur_columns(job->plan, job->scratch, &job->output, n);
    }
}

umat_hal_status prepare_gaussian_blur(const umat_hal_call *call, const struct image *src, umat_hal_plan *plan) {
    plan->mode = *(const int64_t *)attribute(call, "border").values;
    if (plan->mode == BORDER_WRAP || plan->mode > BORDER_REFLECT_101) {
        return fail(UMAT_HAL_UNSUPPORTED, "the engine has no such border");
    }
    for (int axis = 0; axis < 2; axis++) {
        umat_hal_table table;
        umat_hal_status status = host->operator_table(call, axis == 0 ? "weights_x" : "weights_y", &table);
        if (status != UMAT_HAL_OK) {
            return fail(status, "the host gave no weights");
        }
        if (table.count > MOST_TAPS) {
            return fail(UMAT_HAL_UNSUPPORTED, "the engine has at most %d taps", MOST_TAPS);
        }
        // The table is the host's, and goes when this call returns.
        memcpy(plan->weights[axis], table.values, table.count * sizeof(int32_t));
        plan->taps[axis] = (int64_t)table.count;
    }
    plan->run = run_blur;
    plan->scratch_bytes = (uint64_t)(src->rows * src->columns * src->channels) * sizeof(uint16_t);
    return UMAT_HAL_OK;
}
