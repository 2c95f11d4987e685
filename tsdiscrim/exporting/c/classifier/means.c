/* ---- The means of all segments of one signal ---- */

/* Write one of a channel's signals to the buffer, from `padding` on. Return its length. */
static int32_t read_signal(model_state *state, const series *source, int32_t signal_kind,
                           int32_t channel, int32_t padding)
{
    float *out = state->buffer + padding;

#if FRAME
    if (signal_kind == SPECTRUM) {
        return read_spectrum(state, source, channel, out);
    }
#endif
    read_points(source, channels, channel, 0, source->length, out);
    if (signal_kind == SERIES) {
        return source->length;
    }
    for (int32_t index = 0; index + 1 < source->length; index++) {
        out[index] = out[index + 1] - out[index];
    }
    return source->length - 1;
}

/* Fill the buffer with the mean of each of a view's segments in one channel.
 * Return the number of positions at which its word fits. */
static int32_t load_means(model_state *state, const series *source, const view_entry *view,
                          int32_t channel)
{
    const int32_t padding = (view->flags & PADDED) ? view->span / 2 : 0;
    const int32_t length = read_signal(state, source, view->signal_kind, channel, padding);
    const int32_t size = length + 2 * padding;
    float *means = state->buffer;

    if (length < view->span) {
        return 0;
    }
    for (int32_t index = 0; index < padding; index++) {
        means[index] = means[padding];
        means[padding + length + index] = means[padding + length - 1];
    }
    /* With no running sum, a spike or a NAN reaches only the segments that hold it. */
    for (int32_t width = 1; width < view->width; width *= 2) {
        for (int32_t index = 0; index <= size - 2 * width; index++) {
            means[index] = (means[index] + means[index + width]) * 0.5f;
        }
    }
    return size - view->span + 1;
}
