/* ---- The likeliest path of classes through the pushed windows (Viterbi, 1967) ----
 *
 * Time is cut into stretches wherever a window starts or stops. Here it counts from the latest
 * window's start, so the window of some age stops at MODEL_WINDOW - age * MODEL_STEP. */

#if MODEL_WINDOW
#define LARGEST_SURPRISE (123 * LOG_ONE) /* that of a probability of 1e-37 */
#define LARGEST_LEAD ((int32_t)1 << 29)

/* Keep the latest window's log probabilities. Those of one without an answer are MISSING. */
static void remember_window(model_state *state, int is_answered)
{
    for (int label = 0; label < MODEL_N_CLASSES; label++) {
        for (int32_t age = MODEL_N_RECENT - 1; age > 0; age--) {
            state->recent[age][label] = state->recent[age - 1][label];
        }
        state->recent[0][label] =
            is_answered ? clip(state->scores[label], LARGEST_SURPRISE) : MISSING;
    }
    if (state->n_windows <= MODEL_N_RECENT) {
        state->n_windows++;
    }
}

/* Extend the best path to each class by a move, unless this is the start of time. */
static void move_on(model_state *state, int is_start)
{
    int32_t *best = state->scores;

    for (int now = 0; now < MODEL_N_CLASSES; now++) {
        best[now] = is_start ? 0 : INT32_MIN;
        for (int earlier = 0; earlier < MODEL_N_CLASSES && !is_start; earlier++) {
            const int32_t total = clip(state->ahead[earlier], LARGEST_LEAD) +
                                  READ_I32(log_transitions[earlier * MODEL_N_CLASSES + now]);

            best[now] = total > best[now] ? total : best[now];
        }
    }
    for (int now = 0, leader = likeliest(best); now < MODEL_N_CLASSES; now++) {
        state->ahead[now] = best[now] - best[leader]; /* or the scores would grow for ever */
    }
}

/* Return the logarithm of the mean of two probabilities, given theirs. */
static int32_t log_mean(int32_t first, int32_t second)
{
    const int32_t greater = first > second ? first : second;
    const int32_t lead = 2 * greater - first - second;

    return greater + logarithm(65536u + power_of_two(16 * LOG_ONE - lead)) - 17 * LOG_ONE;
}

/* Score a stretch of `size` steps by the middle one or two of the windows that hold it. */
static void add_stretch(model_state *state, int32_t newest, int32_t oldest, int32_t size)
{
    const int32_t outer = (oldest - newest) / 2;
    const int32_t *first = state->recent[newest + outer], *second = state->recent[oldest - outer];

    if (first[0] == MISSING || second[0] == MISSING) {
        return;
    }
    for (int label = 0; label < MODEL_N_CLASSES; label++) {
        const int32_t score =
            log_mean(first[label], second[label]) + READ_I32(prior_discounts[label]);
        const int64_t gain = (((int64_t)score * STEP_WEIGHT) >> 12) * size >> 12;

        state->ahead[label] += clip_long(gain, LARGEST_LEAD);
    }
}

/* Settle the step before the latest window, which no later one holds. Then look on to its end. */
static SELDOM void follow_paths(model_state *state)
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
