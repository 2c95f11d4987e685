/* ---- Whether a series lies within the range of the training data ---- */

#if CHECKS_RANGE
#define WILD_DEVIATIONS 50 /* from the training mean */
#define FAR_DEVIATIONS 5   /* from which a fault counts by its distance */
#define POINTS_PER_SPIKE 50
#define ALL_POINTS 4096u
#define WHOLE_FAULT 65530u /* 65,536, but for rounding */

/* A few wild points are spikes, which words shrug off. They become missing. */
static void drop_spikes(int32_t *points, int32_t length, int32_t centre, uint32_t wild)
{
    int32_t n_wild = 0;

    for (int32_t index = 0; index < length; index++) {
        n_wild += points[index] != MISSING && magnitude(points[index] - centre) > wild;
    }
    if (n_wild > 1 && n_wild * POINTS_PER_SPIKE > length) {
        return;
    }
    for (int32_t index = 0; index < length; index++) {
        if (points[index] != MISSING && magnitude(points[index] - centre) > wild) {
            points[index] = MISSING;
        }
    }
}

/* Return the root mean square of each point less its partner; or MISSING if no point
 * has one. The partners follow each other by a stride. No difference is over `reach`. */
static SEPARATE int32_t measure_distances(const int32_t *points, int32_t length,
                                          const int32_t *partner, int32_t stride, int32_t reach)
{
    const int shift = count_digits((uint32_t)reach >> 16);
    uint32_t low = 0, high = 0; /* the halves of the sum of squares */
    uint32_t count = (uint32_t)length;

    for (const int32_t *stop = points + length; points < stop; points++, partner += stride) {
        if (*points == MISSING || *partner == MISSING) {
            count--;
        } else {
            const uint32_t distance = magnitude(*points - *partner) >> shift;
            const uint32_t square = distance * distance;

            low += square;
            high += low < square;
        }
    }
    if (count == 0) {
        return MISSING;
    }
    return (int32_t)(square_root(divide((uint64_t)high << 32 | low, count)) << shift);
}

/* Return what one channel's points count toward no answer. */
static uint32_t weigh_fault(int32_t *points, int32_t length, summary *found,
                            const range_entry *range)
{
    const uint32_t wild = (uint32_t)range->deviation * WILD_DEVIATIONS;
    const uint32_t far_level = (uint32_t)range->deviation * FAR_DEVIATIONS;
    int32_t statistics[N_STATISTICS], spread, change, reach;
    uint32_t distance, weight;
    int is_faulty = 0;

    if (found->count > 0 &&
        (uint32_t)(length - found->count) * ALL_POINTS > range->most_missing * (uint32_t)length) {
        return range->fault_weight_if_dead;
    }
    if (magnitude(found->least - range->centre) > wild ||
        magnitude(found->greatest - range->centre) > wild) {
        drop_spikes(points, length, range->centre, wild);
        summarise(points, length, found);
    }
    if (found->count == 0) {
        return range->fault_weight_if_missing;
    }
    reach = found->greatest - found->least;
    spread = measure_distances(points, length, &found->mean, 0, reach);
    change = measure_distances(points + 1, length - 1, points, 1, reach);
    statistics[LEVEL] = found->mean;
    statistics[SPREAD] = logarithm((uint32_t)spread + range->spread_floor);
    statistics[ROUGHNESS] = logarithm((uint32_t)change + range->spread_floor) - statistics[SPREAD];
    const int n_known = change == MISSING ? ROUGHNESS : N_STATISTICS;
    for (int statistic = 0; statistic < n_known; statistic++) {
        is_faulty |= statistics[statistic] < range->low[statistic] ||
                     statistics[statistic] > range->high[statistic];
    }
    distance = magnitude(found->mean - range->centre);
    if (!is_faulty || (uint32_t)spread < range->spread_floor || distance > wild) {
        return is_faulty ? range->fault_weight_if_dead : 0;
    }
    weight = divide((uint64_t)range->fault_weight * (distance > far_level ? distance : far_level),
                    far_level);
    return weight < range->fault_weight_if_dead ? weight : range->fault_weight_if_dead;
}
#endif

/* Return whether a series is in range. Note whether it has gaps, and how large its points are. */
static SELDOM int look_over(model_state *state, series *source)
{
    uint32_t faults = 0;

    source->has_gaps = 0;
    for (int32_t channel = 0; channel < MODEL_N_CHANNELS; channel++) {
        summary found;

        read_points(source, channel, 0, source->length, state->buffer);
        summarise(state->buffer, source->length, &found);
        source->has_gaps |= found.count < source->length;
        state->digits[channel] =
            (uint8_t)count_digits(magnitude(found.least) | magnitude(found.greatest));
#if CHECKS_RANGE
        range_entry range;

        READ_INTO(range, ranges[channel]);
        if ((faults += weigh_fault(state->buffer, source->length, &found, &range)) >= WHOLE_FAULT) {
            return 0;
        }
#endif
    }
    (void)faults;
    return 1;
}
