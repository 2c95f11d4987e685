/* ---- Whether a series lies within the range of the training data ---- */

#if CHECKS_RANGE
#define WILD_POINT 50.0f /* in deviations from the training mean */
#define FAR_LEVEL 5.0f   /* from which a fault counts by its distance */
#define POINTS_PER_SPIKE 50
#define SPREAD_FLOOR 1e-4f

/* A few wild points are spikes, which words shrug off. They become missing. */
static void drop_spikes(float *points, int32_t length)
{
    int32_t n_wild = 0;

    for (int32_t index = 0; index < length; index++) {
        n_wild += fabsf(points[index]) > WILD_POINT;
    }
    if (n_wild > 1 && n_wild > length / POINTS_PER_SPIKE) {
        return;
    }
    for (int32_t index = 0; index < length; index++) {
        if (fabsf(points[index]) > WILD_POINT) {
            points[index] = NAN;
        }
    }
}

/* Fill the level, spread and roughness of some points. Each is NAN if the points are too few. */
static void measure_statistics(const float *points, int32_t length, float *statistics)
{
    float n_points = 0.0f, n_changes = 0.0f;
    float mean = 0.0f, squares = 0.0f, changes = 0.0f;

    for (int32_t index = 0; index < length; index++) {
        const float point = points[index];
        const float distance = point - mean;

        if (isnan(point)) {
            continue;
        }
        n_points += 1.0f;
        mean += distance / n_points; /* Welford's way, as plain squares would cancel in a float */
        squares += distance * (point - mean);
        if (index > 0 && !isnan(points[index - 1])) {
            n_changes += 1.0f;
            changes += (point - points[index - 1]) * (point - points[index - 1]);
        }
    }
    statistics[LEVEL] = n_points > 0.0f ? mean : NAN;
    statistics[SPREAD] = n_points > 0.0f ? sqrtf(squares / n_points) + SPREAD_FLOOR : NAN;
    statistics[ROUGHNESS] =
        n_changes > 0.0f ? (sqrtf(changes / n_changes) + SPREAD_FLOOR) / statistics[SPREAD] : NAN;
}

static int is_in_range(model_state *state, const series *source)
{
    float faults = 0.0f;

    for (int32_t channel = 0; channel < MODEL_N_CHANNELS; channel++) {
        const range_entry *range = &ranges[channel];
        float statistics[N_STATISTICS];
        int is_faulty = 0;

        read_points(source, range_scalings, channel, 0, source->length, state->buffer);
        drop_spikes(state->buffer, source->length);
        measure_statistics(state->buffer, source->length, statistics);
        for (int statistic = 0; statistic < N_STATISTICS; statistic++) {
            is_faulty |= statistics[statistic] < range->low[statistic] || statistics[statistic] > range->high[statistic];
        }
        if (isnan(statistics[LEVEL])) {
            faults += range->fault_weight_if_missing;
        } else if (is_faulty) {
            const int is_dead = statistics[SPREAD] < 2.0f * SPREAD_FLOOR || fabsf(statistics[LEVEL]) > WILD_POINT;
            const float severity = fabsf(statistics[LEVEL]) / FAR_LEVEL;
            const float weight = range->fault_weight * (severity > 1.0f ? severity : 1.0f);

            faults += is_dead || weight > range->fault_weight_if_dead ? range->fault_weight_if_dead : weight;
        }
    }
    return faults < 0.9999f;
}
#else
#define is_in_range(state, source) 1
#endif
