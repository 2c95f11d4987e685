/* ---- From samples to points. A counter gives its rise. ----
 *
 * Where a channel's door clips a sample, a far coarser one adds to its point. So a glitch of -127
 * is told from other readings, and yet the normal ones keep their fineness. */

#if MODEL_HAS_COUNTERS
/* Return the point of a counter's mean rise, given that of its rise since its latest reading. */
static SEPARATE int32_t share_rise(model_sensor *sensor, const door_entry *door, int32_t rise)
{
    const uint32_t n_steps = sensor->steps_since_count; /* 0 until it has had a reading */
    const int32_t none = count_to_point(door, 0);

    if (rise == MISSING) {
        sensor->steps_since_count += n_steps > 0 && n_steps < INT32_MAX;
        return MISSING;
    }
    sensor->steps_since_count = 1;
    return n_steps > 0 ? none + (rise - none) / (int32_t)n_steps : MISSING;
}
#endif

static int32_t take_count(model_state *state, int channel, int32_t count)
{
    door_entry door;
    int32_t point;

    READ_INTO(door, doors[channel]);
#if MODEL_HAS_COUNTERS
    if (READ_U8(sensors[channel].flags) & IS_COUNTER) {
        model_sensor *sensor = &state->sensors[channel];
        const uint32_t change = (uint32_t)(count - sensor->latest_count); /* it may overflow */
        const int32_t rise = (int32_t)((change + 32768u) & 0xFFFFu) - 32768;

        if (count == MODEL_MISSING_COUNT) {
            return share_rise(sensor, &door, MISSING);
        }
        sensor->latest_count = count;
        return share_rise(sensor, &door, count_to_point(&door, clip(rise, INT16_MAX)));
    }
#else
    (void)state;
#endif
    point = count_to_point(&door, count);
    if (magnitude(point) == LARGEST_POINT) {
        READ_INTO(door, far_doors[channel]);
        point += count_to_point(&door, count);
    }
    return point;
}

#if !MODEL_INT16_ONLY
static int32_t take_float(model_state *state, int channel, float sample)
{
    door_entry door;
    int32_t point;

    READ_INTO(door, doors[channel]);
    point = float_to_point(&door, sample);
#if MODEL_HAS_COUNTERS
    if (READ_U8(sensors[channel].flags) & IS_COUNTER) {
        model_sensor *sensor = &state->sensors[channel];

        if (point != MISSING) {
            point = float_to_point(&door, sample - sensor->latest_float);
            sensor->latest_float = sample;
        }
        /* The difference of two large floats is blurred, so it is rounded to whole counts. */
        if (magnitude(point) < LARGEST_POINT && door.count_gain - 1u < LARGEST_POINT) {
            const uint32_t above = (uint32_t)point - door.count_offset + door.count_gain / 2u;

            point += (int32_t)(door.count_gain / 2u) - (int32_t)(above % door.count_gain);
        }
        return share_rise(sensor, &door, point);
    }
#else
    (void)state;
#endif
    if (magnitude(point) == LARGEST_POINT) {
        READ_INTO(door, far_doors[channel]);
        point += float_to_point(&door, sample);
    }
    return point;
}
#endif
