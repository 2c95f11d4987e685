/* ---- From counts or floats to points. Nothing beyond this door uses a float. ---- */

static inline int32_t count_to_point(const door_entry *door, int32_t count)
{
    if (count == MODEL_MISSING_COUNT) {
        return MISSING;
    }
    if (count < door->least_count) {
        return -LARGEST_POINT;
    }
    if (count > door->greatest_count) {
        return LARGEST_POINT;
    }
    return (int32_t)((uint32_t)count * door->count_gain + door->count_offset);
}

#if !MODEL_INT16_ONLY
#include <float.h>

#if defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#error "NAN marks a missing sample, so compile this file with -fno-finite-math-only."
#endif

static SEPARATE int32_t float_to_point(const door_entry *door, float sample)
{
    const float scaled = (sample - door->level) * door->gain;

    if (scaled > -(float)LARGEST_POINT && scaled < (float)LARGEST_POINT) {
        return clip(((int32_t)(2.0f * scaled) + (scaled > 0.0f ? 1 : -1)) / 2, LARGEST_POINT);
    }
    return scaled > 0.0f ? LARGEST_POINT : scaled < 0.0f ? -LARGEST_POINT : MISSING;
}

static SEPARATE int has_infinity(const float *samples, size_t n_values)
{
    for (size_t index = 0; index < n_values; index++) {
        if (samples[index] > FLT_MAX || samples[index] < -FLT_MAX) {
            return 1;
        }
    }
    return 0;
}
#endif

/* The self-test's series: a noisy triangle wave, within two deviations of the level. */
static SELDOM int32_t synthetic_point(uint32_t seed, uint32_t step, uint32_t channel)
{
    const uint32_t half_period = (uint32_t)4 << ((seed / 2u + channel) & 3u);
    const uint32_t phase = (step << 7) / half_period & 255u;
    uint32_t hash = step * 2654435761u + channel * 40503u + seed;

    hash = (hash ^ (hash >> 15)) * 2246822519u;
    hash = (phase < 128u ? phase : 256u - phase) + (hash >> 25);
    return ((int32_t)hash - 128) * READ_I32(doors[channel].test_gain);
}
