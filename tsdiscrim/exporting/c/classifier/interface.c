/* ---- The public functions ---- */

/* Average the probabilities of a series' windows, the last of which ends with it.
 * Unless a sliding model is given more than a window, there is only one. Those out of range are
 * left out, and most must be within it. */
static int classify(model_state *state, series whole, float *probabilities)
{
    const int32_t size = MODEL_WINDOW > 0 ? MODEL_WINDOW : MODEL_MAX_LENGTH;
    const int32_t step = MODEL_WINDOW > 0 ? MODEL_STEP : 1;
    int32_t last_start;
    int32_t n_windows;
    int32_t n_answered = 0;

    trim_padding(&whole);
    last_start = whole.length > size ? whole.length - size : 0;
    n_windows = (last_start + step - 1) / step + 1;
    memset(probabilities, 0, MODEL_N_CLASSES * sizeof *probabilities);
    for (int32_t number = 0; number < n_windows; number++) {
        series window = whole;

        window.first += number * step < last_start ? number * step : last_start;
        window.length -= last_start;
        trim_padding(&window);
        if (is_in_range(state, &window) && (score_series(state, &window) || !CHECKS_RANGE)) {
            add_probabilities(state->scores, probabilities);
            n_answered++;
        }
    }
    if (2 * n_answered <= n_windows) {
        memset(probabilities, 0, MODEL_N_CLASSES * sizeof *probabilities);
        memcpy(state->scores, log_priors, sizeof log_priors);
        add_probabilities(state->scores, probabilities);
        return MODEL_OUT_OF_RANGE;
    }
    for (int label = 0; label < MODEL_N_CLASSES; label++) {
        probabilities[label] /= (float)n_answered;
    }
    return likeliest(probabilities);
}

int model_predict(model_state *state, const float *samples, int length, float *probabilities)
{
    const series whole = {samples, length, 0, length, 0};

    if (state == NULL || samples == NULL || probabilities == NULL) {
        return MODEL_ERROR_NULL;
    }
    if (length < 1 || length > MODEL_MAX_LENGTH) {
        return MODEL_ERROR_LENGTH;
    }
    if (has_infinity(samples, length)) {
        return MODEL_ERROR_INFINITE;
    }
    return classify(state, whole, probabilities);
}

int model_self_test(model_state *state)
{
    if (state == NULL) {
        return MODEL_ERROR_NULL;
    }
    for (int number = 0; number < N_TESTS; number++) {
        const test_entry *test = &tests[number];
        const series synthetic = {NULL, test->length, 0, test->length, test->seed};

        (void)score_series(state, &synthetic);
        for (int label = 0; label < MODEL_N_CLASSES; label++) {
            if (!(fabsf(state->scores[label] - test->scores[label]) <= test->tolerance)) {
                return number + 1;
            }
        }
    }
    return 0;
}

#if MODEL_WINDOW
void model_reset(model_state *state)
{
    if (state != NULL) {
        state->oldest = 0;
        state->n_ready = 0;
        state->n_windows = 0;
    }
}

int model_push(model_state *state, const float *sample, float *probabilities)
{
    series window = {NULL, MODEL_WINDOW, 0, MODEL_WINDOW, 0};
    uint32_t row;
    int is_answered;

    if (state == NULL || sample == NULL || probabilities == NULL) {
        return MODEL_ERROR_NULL;
    }
    if (has_infinity(sample, 1)) {
        return MODEL_ERROR_INFINITE;
    }
    row = state->oldest % MODEL_WINDOW; /* within the ring, even if the reset was forgotten */
    memcpy(&state->ring[row * MODEL_N_CHANNELS], sample, MODEL_N_CHANNELS * sizeof *sample);
    state->oldest = (row + 1u) % MODEL_WINDOW;
    if (++state->n_ready < MODEL_WINDOW) {
        return MODEL_BETWEEN_WINDOWS;
    }
    state->n_ready = MODEL_WINDOW - MODEL_STEP;
    window.samples = state->ring;
    window.first = (int32_t)state->oldest;
    is_answered = classify(state, window, probabilities) >= 0;
    remember_window(state, is_answered ? probabilities : NULL);
    follow_paths(state);
    return is_answered ? likeliest(state->ahead) : MODEL_OUT_OF_RANGE;
}
#endif
