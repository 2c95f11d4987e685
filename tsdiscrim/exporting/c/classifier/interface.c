/* ---- The public functions ---- */

/* Average the probabilities of a series' windows, the last of which ends with it.
 * Unless a sliding model is given more than a window, there is only one. Those out of range are
 * left out, and most must be within it. */
static SELDOM int classify(model_state *state, series *whole)
{
    const int32_t size = MODEL_WINDOW > 0 ? MODEL_WINDOW : MODEL_MAX_LENGTH;
    const int32_t step = MODEL_WINDOW > 0 ? MODEL_STEP : 1;
    int32_t last_start, n_windows = 0, n_answered = 0;
    int best = 0;

    trim_padding(whole);
    last_start = whole->length > size ? whole->length - size : 0;
    memset(state->totals, 0, sizeof state->totals);
    for (int32_t start = 0; start < last_start + step; start += step, n_windows++) {
        series window = *whole;

        window.first += start < last_start ? start : last_start;
        window.length -= last_start;
        trim_padding(&window);
        if (look_over(state, &window) && (score_series(state, &window) || !CHECKS_RANGE)) {
            add_probabilities(state);
            n_answered++;
        }
    }
    if (2 * n_answered <= n_windows) {
        memset(state->totals, 0, sizeof state->totals);
        score_priors(state);
        add_probabilities(state);
        n_answered = 0;
    }
    for (int label = 0; label < MODEL_N_CLASSES; label++) {
        state->probabilities[label] =
            (uint16_t)divide(state->totals[label], n_answered > 0 ? (uint32_t)n_answered : 1u);
        best = state->totals[label] > state->totals[best] ? label : best;
    }
    return n_answered > 0 ? best : MODEL_OUT_OF_RANGE;
}

static SEPARATE int check_series(const model_state *state, const void *samples, int32_t length,
                                 const void *probabilities)
{
    if (state == NULL || samples == NULL || probabilities == NULL) {
        return MODEL_ERROR_NULL;
    }
    return length < 1 || length > MODEL_MAX_LENGTH ? MODEL_ERROR_LENGTH : 0;
}

SELDOM int model_predict_int16(model_state *state, const int16_t *samples, int length,
                               uint16_t *probabilities)
{
    series whole = {read_counts, samples, length, 0, length, 0};
    int answer = check_series(state, samples, length, probabilities);

    if (answer == 0) {
        answer = classify(state, &whole);
        memcpy(probabilities, state->probabilities, sizeof state->probabilities);
    }
    return answer;
}

#if !MODEL_INT16_ONLY
static SELDOM void give_floats(const model_state *state, float *probabilities)
{
    for (int label = 0; label < MODEL_N_CLASSES; label++) {
        probabilities[label] = (float)state->probabilities[label] / (float)MODEL_CERTAIN;
    }
}

SELDOM int model_predict(model_state *state, const float *samples, int length, float *probabilities)
{
    series whole = {read_floats, samples, length, 0, length, 0};
    int answer = check_series(state, samples, length, probabilities);

    if (answer == 0) {
        if (has_infinity(samples, PLACE_OF(length, 0))) {
            return MODEL_ERROR_INFINITE;
        }
        answer = classify(state, &whole);
        give_floats(state, probabilities);
    }
    return answer;
}
#endif

SELDOM int model_self_test(model_state *state)
{
    if (state == NULL) {
        return MODEL_ERROR_NULL;
    }
    if (!has_room()) {
        return MODEL_ERROR_MEMORY;
    }
    memset(state->digits, TEST_DIGITS, sizeof state->digits);
    for (int number = 0; number < N_TESTS; number++) {
        const test_entry *test = &tests[number];
        const uint32_t seed = READ_U32(test->seed);
        const int32_t length = READ_I32(test->length);
        const series synthetic = {read_synthetic, &seed, length, 0, length, (int)(seed & 1u)};

        (void)score_series(state, &synthetic);
        for (int label = 0; label < MODEL_N_CLASSES; label++) {
            const int32_t error = state->scores[label] - READ_I32(test->scores[label]);

            if (magnitude(error) > (uint32_t)READ_I32(test->tolerance)) {
                return number + 1;
            }
        }
    }
    return 0;
}

#if MODEL_WINDOW
SELDOM void model_reset(model_state *state)
{
    if (state != NULL) {
        state->oldest = 0;
        state->n_ready = 0;
        state->n_windows = 0;
    }
}

/* Return the place in the ring for the next time step, even if the reset was forgotten. */
static SEPARATE size_t take_row(model_state *state)
{
    const uint32_t row = state->oldest < MODEL_WINDOW ? state->oldest : 0;

    state->oldest = row + 1u < MODEL_WINDOW ? row + 1u : 0;
    return PLACE_OF(row, 0);
}

/* Answer for the window in the ring. */
static SELDOM int answer_window(model_state *state)
{
    series window = {NULL, state->ring, MODEL_WINDOW, (int32_t)state->oldest, MODEL_WINDOW, 0};
    int is_answered;

#if MODEL_INT16_ONLY
    window.read = read_counts;
#else
    window.read = read_ring;
#endif
    state->n_ready = MODEL_WINDOW - MODEL_STEP;
    is_answered = classify(state, &window) >= 0;
    remember_window(state, is_answered);
    follow_paths(state);
    return is_answered ? likeliest(state->ahead) : MODEL_OUT_OF_RANGE;
}

int model_push_int16(model_state *state, const int16_t *sample, uint16_t *probabilities)
{
    int answer = check_series(state, sample, 1, probabilities);

    if (answer == 0) {
        const size_t place = take_row(state);

        for (size_t channel = 0; channel < MODEL_N_CHANNELS; channel++) {
#if MODEL_INT16_ONLY
            state->ring[place + channel] = sample[channel];
#else
            door_entry door;

            READ_INTO(door, doors[channel]);
            state->ring[place + channel] = count_to_point(&door, sample[channel]);
#endif
        }
        if (++state->n_ready < MODEL_WINDOW) {
            return MODEL_BETWEEN_WINDOWS;
        }
        answer = answer_window(state);
        memcpy(probabilities, state->probabilities, sizeof state->probabilities);
    }
    return answer;
}

#if !MODEL_INT16_ONLY
int model_push(model_state *state, const float *sample, float *probabilities)
{
    int answer = check_series(state, sample, 1, probabilities);

    if (answer == 0) {
        size_t place;

        if (has_infinity(sample, MODEL_N_CHANNELS)) {
            return MODEL_ERROR_INFINITE;
        }
        place = take_row(state);
        for (size_t channel = 0; channel < MODEL_N_CHANNELS; channel++) {
            door_entry door;

            READ_INTO(door, doors[channel]);
            state->ring[place + channel] = float_to_point(&door, sample[channel]);
        }
        if (++state->n_ready < MODEL_WINDOW) {
            return MODEL_BETWEEN_WINDOWS;
        }
        answer = answer_window(state);
        give_floats(state, probabilities);
    }
    return answer;
}
#endif
#endif
