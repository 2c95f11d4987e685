/* ---- From samples to scaled points ---- */

#define LARGEST_POINT 1e15f /* its square, in a spectrum, still fits a float */

/* Time steps in a ring: the first is row `first`, and row 0 follows row `n_rows - 1`. */
typedef struct {
    const float *samples; /* NULL for the self-test's series, which is made from `seed` */
    int32_t n_rows;
    int32_t first;
    int32_t length;
    uint32_t seed;
} series;

/* A noisy triangle wave about a channel's level. With an odd seed, one sample is missing. */
static float synthetic_sample(const series *source, int32_t step, int32_t channel)
{
    const uint32_t period = 2u * (3u + (source->seed + 5u * (uint32_t)channel) % 29u);
    const float phase = (float)((uint32_t)step % period) / (float)period;
    uint32_t hash = (uint32_t)step * 2654435761u + (uint32_t)channel * 40503u + source->seed;
    float point;

    if ((source->seed & 1u) && channel == 0 && step == source->length / 3) {
        return NAN;
    }
    hash = (hash ^ (hash >> 15)) * 2246822519u;
    point = 4.0f * fabsf(phase - 0.5f) + (float)(hash >> 24) / 128.0f - 2.0f;
    return channels[channel].level + point / channels[channel].gain;
}

/* Copy `size` scaled points of a channel, from time step `start` on. */
static void read_points(const series *source, const channel_entry *scalings, int32_t channel,
                        int32_t start, int32_t size, float *points)
{
    const channel_entry scaling = scalings[channel];
    int32_t row = (source->first + start) % source->n_rows;

    for (int32_t index = 0; index < size; index++) {
        const float sample = source->samples != NULL
                                 ? source->samples[(size_t)row * MODEL_N_CHANNELS + (size_t)channel]
                                 : synthetic_sample(source, row, channel);
        float point = (sample - scaling.level) * scaling.gain + scaling.rest;

        if (fabsf(point) > LARGEST_POINT) {
            point = point > 0.0f ? LARGEST_POINT : -LARGEST_POINT;
        }
        points[index] = point;
        if (++row == source->n_rows) {
            row = 0;
        }
    }
}

/* Time steps at the end that are missing in every channel are padding. Leave them out. */
static void trim_padding(series *source)
{
    for (; source->length > 0; source->length--) {
        const int32_t row = (source->first + source->length - 1) % source->n_rows;
        const float *sample = source->samples + (size_t)row * MODEL_N_CHANNELS;

        for (int32_t channel = 0; channel < MODEL_N_CHANNELS; channel++) {
            if (!isnan(sample[channel])) {
                return;
            }
        }
    }
}

static int has_infinity(const float *samples, int32_t n_steps)
{
    for (size_t index = 0; index < (size_t)n_steps * MODEL_N_CHANNELS; index++) {
        if (isinf(samples[index])) {
            return 1;
        }
    }
    return 0;
}
