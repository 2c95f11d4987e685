/* ---- The likeliest path of classes through the pushed windows (Viterbi, 1967) ----
 *
 * Time is cut into stretches wherever a window starts or stops. Here it counts from the latest
 * window's start, so the window of some age stops at MODEL_WINDOW - age * MODEL_STEP. */

#if MODEL_WINDOW
#define LEAST_PROBABILITY 1e-37f

/* Keep a window's probabilities. One that got no answer, NULL, is kept as NAN. */
static void remember_window(model_state *state, const float *probabilities)
{
    for (int label = 0; label < MODEL_N_CLASSES; label++) {
        for (int32_t age = MODEL_N_RECENT - 1; age > 0; age--) {
            state->recent[age][label] = state->recent[age - 1][label];
        }
        state->recent[0][label] = probabilities != NULL ? probabilities[label] : NAN;
    }
    if (state->n_windows <= MODEL_N_RECENT) {
        state->n_windows++;
    }
}

/* Extend the best path to each class by a move, unless this is the start of time. */
static void move_on(model_state *state, int is_start)
{
    float *best = state->scores;

    for (int now = 0; now < MODEL_N_CLASSES; now++) {
        best[now] = is_start ? 0.0f : -INFINITY;
        for (int earlier = 0; earlier < MODEL_N_CLASSES && !is_start; earlier++) {
            const float total = state->ahead[earlier] + log_transitions[earlier * MODEL_N_CLASSES + now];

            best[now] = total > best[now] ? total : best[now];
        }
    }
    for (int now = 0; now < MODEL_N_CLASSES; now++) {
        state->ahead[now] = best[now] - best[0]; /* or the scores would grow for ever */
    }
}

/* Score a stretch of `size` steps by the middle one or two of the windows that hold it. */
static void add_stretch(model_state *state, int32_t newest, int32_t oldest, int32_t size)
{
    const int32_t outer = (oldest - newest) / 2;

    for (int label = 0; label < MODEL_N_CLASSES; label++) {
        const float mean =
            (state->recent[newest + outer][label] + state->recent[oldest - outer][label]) / 2.0f;

        if (!isnan(mean)) {
            const float score = logf(mean > LEAST_PROBABILITY ? mean : LEAST_PROBABILITY);

            state->ahead[label] += (score + prior_discounts[label]) * (float)size * STEP_WEIGHT;
        }
    }
}

/* Settle the step before the latest window, which no later one holds. Then look on to its end. */
static void follow_paths(model_state *state)
{
    int32_t oldest = (state->n_windows < MODEL_N_RECENT ? (int32_t)state->n_windows
                                                        : MODEL_N_RECENT) - 1;
    int32_t time = oldest > 0 ? -MODEL_STEP : 0;
    int is_start = state->n_windows <= 2u;

    memcpy(state->ahead, state->settled, sizeof state->ahead);
    while (time < MODEL_WINDOW) {
        const int32_t stop = MODEL_WINDOW - oldest * MODEL_STEP;
        const int32_t next = time < 0 && stop > 0 ? 0 : stop;

        move_on(state, is_start);
        add_stretch(state, time < 0, oldest, next - time);
        if (next == 0) {
            memcpy(state->settled, state->ahead, sizeof state->settled);
        }
        oldest -= next == stop;
        time = next;
        is_start = 0;
    }
}
#endif
