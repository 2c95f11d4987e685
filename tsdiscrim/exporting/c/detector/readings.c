/* ---- The watches that judge each reading at once: runs, levels and dropouts ---- */

#define LONGEST_GLITCH 2
#define HIGHEST_RUN_SCORE (2u * MODEL_SCORE_ONE)
#define HIDDEN_AFTER 8

static inline int is_between(int32_t point, const int32_t *band)
{
    return READ_I32(band[0]) <= point && point <= READ_I32(band[1]);
}

/* Each watch returns whether it has found a fault. This one is for missing and flat runs. */
static int watch_runs(model_state *state, model_sensor *sensor, const sensor_entry *entry,
                      int32_t point)
{
    uint32_t *length = point == MISSING ? &sensor->n_missing : &sensor->n_flat;
    uint32_t limit = READ_U32(entry->missing_limit), score;

    if (point != MISSING) {
        const uint32_t wait = (uint32_t)READ_U16(entry->patience) - CALM_STEPS;

        /* Neither a flat run nor a mean spans a hole. */
        if (sensor->n_missing > LONGEST_GLITCH + 2u * wait) {
            sensor->n_flat = 0;
            sensor->n_readings = 0;
        }
        sensor->n_missing = 0;
        sensor->n_flat = point == sensor->latest ? sensor->n_flat : 0;
        sensor->latest = point;
        limit = is_between(point, entry->long_rest) ? READ_U32(entry->rest_limit)
                                                    : READ_U32(entry->flat_limit);
    }
    *length += *length < INT32_MAX;
    /* Points that are clipped are equal, though their readings need not be. */
    if (*length < limit || magnitude(point) == 2 * LARGEST_POINT) {
        return 0;
    }
    score = as_score(*length + 1u, limit);
    return report(state, sensor, point == MISSING ? MODEL_MISSING : MODEL_DEAD,
                  score < HIGHEST_RUN_SCORE ? score : HIGHEST_RUN_SCORE, READ_U16(entry->patience));
}

static void keep_reading(model_sensor *sensor, int32_t point)
{
    sensor->readings[sensor->n_readings & 7u] = point;
    sensor->n_readings = (uint8_t)(sensor->n_readings < 15u ? sensor->n_readings + 1u : 8u);
}

/* Return the score of a level, which is 0 at the training's edge and 1 at its limit. */
static uint32_t score_level(const side_entry *side, int rule, int32_t level)
{
    const uint32_t room = READ_U32(side->rooms[rule]);
    const int32_t distance = level - READ_I32(side->limits[rule]) + (int32_t)room;

    return distance > 0 ? as_score((uint32_t)distance, room) : 0;
}

/* Judge a reading, and the means that end with it. One that passes unseen becomes MISSING. */
static int watch_level(model_state *state, model_sensor *sensor, const sensor_entry *entry,
                       int32_t *point)
{
    const int32_t reading = *point;
    const int is_high = reading > READ_I32(entry->sides[HIGH].edge);
    const side_entry *side = &entry->sides[is_high];
    int32_t level, total = 0;
    uint32_t score;

    if (reading == MISSING || is_between(reading, entry->rest)) {
        *point = (READ_U8(entry->flags) & HIDES_REST) ? MISSING : reading;
        return 0;
    }
    level = is_high ? reading : -reading;
    if (level <= READ_I32(side->edge)) {
        keep_reading(sensor, reading);
        sensor->n_glitches = 0;
        return 0;
    }
    if (!is_between(level, side->glitches)) {
        sensor->n_glitches = 0;
    } else if (sensor->n_glitches <= LONGEST_GLITCH) {
        sensor->n_glitches++;
    }
    if (sensor->n_glitches > 0 && sensor->n_glitches <= LONGEST_GLITCH) {
        *point = MISSING;
        return 0;
    }
    score = score_level(side, 0, level);
    /* A reading beyond its own limit is not kept, so that no mean outlasts its alarm. */
    if (score <= MODEL_SCORE_ONE) {
        keep_reading(sensor, reading);
        for (unsigned age = 1; age <= 8u && age <= sensor->n_readings; age++) {
            const int rule = (int)(age / 4u);

            total += sensor->readings[(sensor->n_readings - age) & 7u];
            if (age % 4u == 0 && level > READ_I32(side->limits[rule])) {
                const uint32_t of_mean =
                    score_level(side, rule, (is_high ? total : -total) >> (rule + 1));

                score = of_mean > score ? of_mean : score;
            }
        }
    }
    if (READ_I32(side->given_limit) == INT32_MAX) {
        (void)report(state, sensor, MODEL_LEVEL, score, READ_U16(entry->patience));
    }
    return score > MODEL_SCORE_ONE;
}

static void watch_given_limits(model_state *state, model_sensor *sensor, const sensor_entry *entry,
                               int32_t point)
{
    for (int side = LOW; side < N_SIDES && point != MISSING; side++) {
        const int32_t level = side == HIGH ? point : -point;
        const int32_t limit = READ_I32(entry->sides[side].given_limit);

        if (level > limit) {
            const uint32_t deviation = READ_U32(entry->deviation);

            (void)report(state, sensor, MODEL_LIMIT,
                         as_score((uint32_t)(level - limit) + deviation, deviation),
                         READ_U16(entry->patience));
        }
    }
}

/* Count how often the channel has begun to be missing within the last 64 steps. */
static int watch_dropouts(model_state *state, model_sensor *sensor, const sensor_entry *entry,
                          int32_t point)
{
    const uint32_t begins = point == MISSING && !sensor->was_lost;

    sensor->n_dropouts = (uint8_t)(sensor->n_dropouts + begins - (sensor->dropouts[1] >> 31));
    sensor->dropouts[1] = sensor->dropouts[1] << 1 | sensor->dropouts[0] >> 31;
    sensor->dropouts[0] = sensor->dropouts[0] << 1 | begins;
    sensor->was_lost = point == MISSING;
    if (!begins || sensor->n_dropouts < READ_U8(entry->dropout_limit)) {
        return 0;
    }
    return report(state, sensor, MODEL_OFTEN_MISSING,
                  as_score(sensor->n_dropouts + 1u, READ_U8(entry->dropout_limit)), CALM_STEPS);
}

/* Judge a channel's point. Return the one from LAG steps ago, for the watches of patterns.
 * That is MISSING around a fault, so that each is reported once; a slow sensor's is held. */
static SEPARATE int32_t watch_reading(model_state *state, int channel, int32_t point)
{
    model_sensor *sensor = &state->sensors[channel];
    const sensor_entry *entry = &sensors[channel];
    int32_t *waiting = &sensor->waiting[state->n_steps % LAG];
    int32_t earlier = *waiting;
    int is_fault = watch_runs(state, sensor, entry, point);

    if (HAS_GIVEN_LIMITS) {
        watch_given_limits(state, sensor, entry, point);
    }
    is_fault |= watch_level(state, sensor, entry, &point);
    is_fault |= watch_dropouts(state, sensor, entry, point);
    if (is_fault) {
        for (int age = 0; age < LAG; age++) {
            sensor->waiting[age] = MISSING;
        }
        earlier = point = sensor->held = MISSING;
        sensor->n_hidden = HIDDEN_AFTER;
    } else if (sensor->n_hidden > 0) {
        point = MISSING;
        sensor->n_hidden--;
    } else if (point != MISSING) {
        point = sensor->held = clip(point, LARGEST_PATTERN);
    } else if (READ_U8(entry->flags) & IS_SLOW) {
        point = sensor->held;
    }
    *waiting = point;
    return earlier;
}
