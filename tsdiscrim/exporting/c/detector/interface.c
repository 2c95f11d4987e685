/* ---- The public functions ---- */

#if MODEL_N_LEVELS
/* Take `state->points`, which complete `n_steps` time steps, and judge each block that they end. */
static SEPARATE void watch_blocks(model_state *state, uint32_t n_steps)
{
    for (int channel = 0; channel < MODEL_N_CHANNELS; channel++) {
        if (n_steps & 1u) {
            make_room(state->sensors[channel].blocks[0]);
        }
        add_point(&state->sensors[channel], state->points[channel]);
    }
    for (int level = 0; level < MODEL_N_LEVELS && (n_steps & (((uint32_t)2 << level) - 1u)) == 0;
         level++) {
        for (int channel = 0; channel < MODEL_N_CHANNELS; channel++) {
            model_block(*blocks)[N_KEPT] = state->sensors[channel].blocks;

            if (level > 0) {
                make_room(blocks[level]);
                join_blocks(blocks[level - 1], blocks[level]);
            }
#if N_SPREAD_LEVELS
            if (level < N_SPREAD_LEVELS) {
                watch_spread(state, channel, level, n_steps);
            }
#endif
        }
#if N_WIDTHS
        watch_together(state, level);
#endif
    }
}
#endif

SELDOM void model_reset(model_state *state)
{
    if (state == NULL) {
        return;
    }
    memset(state, 0, sizeof *state);
    state->channel = -1;
    for (model_sensor *sensor = state->sensors; sensor != state->sensors + MODEL_N_CHANNELS;
         sensor++) {
        sensor->held = sensor->last_two[0] = sensor->last_two[1] = MISSING;
#if MODEL_N_LEVELS
        for (int level = 0; level < MODEL_N_LEVELS; level++) {
            for (int age = 0; age < N_KEPT; age++) {
                clear_block(&sensor->blocks[level][age]);
            }
        }
#endif
    }
#if MODEL_N_SPANS
    reset_shapes(state);
#endif
}

static void count_step(model_state *state)
{
    state->n_steps++;
    state->n_first = (uint16_t)(state->n_first + (state->n_first < LAG + MODEL_MARGIN));
}

/* Take `state->points` as the next time step. */
static SEPARATE int watch(model_state *state, uint16_t *score)
{
    for (int channel = 0; channel < MODEL_N_CHANNELS; channel++) {
        state->points[channel] = watch_reading(state, channel, state->points[channel]);
    }
    count_step(state);
    if (state->n_first > LAG) {
#if MODEL_N_SPANS
        watch_shapes(state, state->n_steps - LAG);
#endif
#if MODEL_N_LEVELS
        watch_blocks(state, state->n_steps - LAG);
#endif
    }
    return conclude(state, score);
}

int model_push_int16(model_state *state, const int16_t *sample, uint16_t *score)
{
    if (state == NULL || sample == NULL || score == NULL) {
        return MODEL_ERROR_NULL;
    }
    for (int channel = 0; channel < MODEL_N_CHANNELS; channel++) {
        state->points[channel] = take_count(state, channel, sample[channel]);
    }
    return watch(state, score);
}

#if !MODEL_INT16_ONLY
int model_push(model_state *state, const float *sample, float *score)
{
    uint16_t whole_score;
    int reason;

    if (state == NULL || sample == NULL || score == NULL) {
        return MODEL_ERROR_NULL;
    }
    if (has_infinity(sample, MODEL_N_CHANNELS)) {
        return MODEL_ERROR_INFINITE;
    }
    for (int channel = 0; channel < MODEL_N_CHANNELS; channel++) {
        state->points[channel] = take_float(state, channel, sample[channel]);
    }
    reason = watch(state, &whole_score);
    *score = (float)whole_score / (float)MODEL_SCORE_ONE;
    return reason;
}
#endif

int model_channel(const model_state *state)
{
    return state == NULL ? MODEL_ERROR_NULL : (int)state->channel;
}

#if MODEL_N_SPANS
/* Return whether a synthetic series has the words and the rarities that it has in Python. */
static int test_shapes(model_state *state)
{
    const uint32_t *letter = letters;
    uint32_t checksum = 0;

    while (state->n_steps < 2u * MODEL_MARGIN) {
        for (int channel = 0; channel < MODEL_N_CHANNELS; channel++) {
            state->points[channel] = synthetic_point(0, state->n_steps, (uint32_t)channel);
        }
        count_step(state);
        watch_shapes(state, state->n_steps);
    }
    for (size_t number = 0; number < MODEL_N_SPANS; number++) {
        const char *history = (const char *)state->history[READ_U8(spans[number].stride_bits)];

        for (const view_entry *view = views + number * N_VIEWS;
             view != views + (number + 1u) * N_VIEWS; view++) {
            checksum = 31u * checksum + spell(view, letter, history);
            letter += READ_U8(view->n_entries);
        }
        checksum = 31u * checksum + state->rarities[number];
    }
    return checksum == TEST_CHECKSUM;
}
#endif

/* Return whether the largest points raise an alarm, unless no channel has an upper limit. */
static int test_levels(model_state *state)
{
    uint16_t score = 0;

    for (int step = 0; step <= LONGEST_GLITCH; step++) {
        for (int channel = 0; channel < MODEL_N_CHANNELS; channel++) {
            state->points[channel] = 2 * LARGEST_POINT;
        }
        (void)watch(state, &score);
    }
    return (score > MODEL_SCORE_ONE) == HAS_UPPER_LIMIT;
}

SELDOM int model_self_test(model_state *state)
{
    int failed;

    if (state == NULL) {
        return MODEL_ERROR_NULL;
    }
    if (!has_room()) {
        return MODEL_ERROR_MEMORY;
    }
    model_reset(state);
    failed = test_levels(state) ? 0 : 1;
#if MODEL_N_SPANS
    model_reset(state);
    failed = test_shapes(state) ? failed : 2;
#endif
    model_reset(state);
    return failed;
}
