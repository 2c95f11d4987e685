/* ---- The sums of all segments of one signal ---- */

enum { OF_VALUES, OF_GAPS }; /* what is summed: a missing point is a value of 0, and a gap of 1 */

#define LOG_DIGITS 22 /* of the spectrum's largest logarithm */

/* Return the low bits that a channel's points lose in a view, so that no sum overflows.
 * A faint series loses none, however loud others may be. */
static SELDOM int find_shift(const model_state *state, const view_entry *view, int32_t channel)
{
    const int digits = view->signal_kind == SPECTRUM ? LOG_DIGITS : state->digits[channel];
    const int shift = digits + view->sum_bits - 31;

    return shift > view->cut_shift ? shift : view->cut_shift;
}

static SEPARATE void take_differences(int32_t *points, int32_t n_differences)
{
    int32_t before = *points;

    for (const int32_t *stop = points + n_differences; points != stop; points++) {
        const int32_t next = points[1];

        *points = next - before;
        before = next;
    }
}

/* Write one of a channel's signals to `out`, and return its length. */
static int32_t read_signal(model_state *state, const series *source, const view_entry *view,
                           int32_t channel, int what, int32_t *out)
{
    const int shift = find_shift(state, view, channel);
    int32_t length = source->length;

#if FRAME
    if (view->signal_kind == SPECTRUM) {
        load_spectrum(state, source, channel);
        length = state->spectrum_length;
        for (int32_t bin = 0; bin < length; bin++) {
            out[bin] = state->spectrum[bin] >> shift;
        }
        return length;
    }
#endif
    read_points(source, channel, 0, length, out);
    if (what == OF_GAPS) {
        const int32_t reach = view->signal_kind == DIFFERENCE;

        for (int32_t index = 0; index + reach < length; index++) {
            out[index] = out[index] == MISSING || out[index + reach] == MISSING;
        }
        return length - reach;
    }
    if (source->has_gaps || shift > 0) {
        for (int32_t index = 0; index < length; index++) {
            out[index] = out[index] == MISSING ? 0 : out[index] >> shift;
        }
    }
    if (view->signal_kind == DIFFERENCE && length > 0) {
        take_differences(out, --length);
    }
    return length;
}

/* Replace each value by the sum of `width` from it on, as far as those reach. */
static SEPARATE void sum_segments(int32_t *values, int32_t size, int32_t width)
{
    const int32_t *stop = values + size;
    const int32_t *ahead = values;
    int32_t sum = 0;

    while (ahead != values + width - 1) {
        sum += *ahead++;
    }
    do {
        const int32_t leaving = *values;

        sum += *ahead++;
        *values++ = sum;
        sum -= leaving;
    } while (ahead != stop);
}

/* Fill the buffer with the sum of each of a view's segments in one channel.
 * Return the number of positions at which its word fits. */
static SELDOM int32_t load_sums(model_state *state, const series *source, const view_entry *view,
                                  int32_t channel, int what)
{
    const int32_t padding = (view->flags & PADDED) ? view->span / 2 : 0;
    int32_t *signal = state->buffer + padding;
    const int32_t length = read_signal(state, source, view, channel, what, signal);

    if (length < view->span) {
        return 0;
    }
    const int32_t first = signal[0], last = signal[length - 1];
    for (int32_t index = 0; index < padding; index++) {
        state->buffer[index] = first;
        signal[length + index] = last;
    }
    if (view->width > 1) {
        sum_segments(state->buffer, length + 2 * padding, view->width);
    }
    return length + 2 * padding - view->span + 1;
}
