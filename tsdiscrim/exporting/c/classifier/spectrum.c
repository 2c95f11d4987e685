/* ---- The spectrum: log amplitudes, from frames of FRAME points whose powers add up ---- */

#if FRAME
#define N_BINS (FRAME / 2 + 1)
#define N_ROWS (FRAME / FRAME_COLUMNS)
#define LEAST_POINTS 8
#define AMPLITUDE_FLOOR 0.01f

/* Return exp(2 pi i * power / FRAME). The table has the upper half of the circle. */
static complex_number root_of_unity(int32_t power)
{
    complex_number root = roots[power < N_BINS ? power : FRAME - power];

    if (power >= N_BINS) {
        root.imaginary = -root.imaginary;
    }
    return root;
}

/* One step of Horner's rule: sum * root + (real + i * imaginary). */
static complex_number horner(complex_number sum, complex_number root, float real, float imaginary)
{
    complex_number next;

    next.real = real + sum.real * root.real - sum.imaginary * root.imaginary;
    next.imaginary = imaginary + sum.real * root.imaginary + sum.imaginary * root.real;
    return next;
}

/* Add the squared Fourier transform of a frame to `powers`.
 * The frame is read as a matrix, and transformed down its columns and then along a row. That is
 * one step of an FFT: it serves any length, and needs memory for one row of `sums` alone. */
static void add_powers(const float *frame, float *sums, float *powers)
{
    for (int32_t residue = 0; residue < N_ROWS && residue < N_BINS; residue++) {
        const complex_number down = root_of_unity(residue * FRAME_COLUMNS);

        for (int32_t column = 0; column < FRAME_COLUMNS; column++) {
            complex_number sum = {0.0f, 0.0f};

            for (int32_t row = N_ROWS - 1; row >= 0; row--) {
                sum = horner(sum, down, frame[row * FRAME_COLUMNS + column], 0.0f);
            }
            sums[2 * column] = sum.real;
            sums[2 * column + 1] = sum.imaginary;
        }
        for (int32_t bin = residue; bin < N_BINS; bin += N_ROWS) {
            complex_number sum = {0.0f, 0.0f};

            for (int32_t column = FRAME_COLUMNS - 1; column >= 0; column--) {
                sum = horner(sum, roots[bin], sums[2 * column], sums[2 * column + 1]);
            }
            powers[bin] += sum.real * sum.real + sum.imaginary * sum.imaginary;
        }
    }
}

/* Subtract the mean of a frame's `size` points, and put 0 for those that are missing or beyond.
 * Return how many are present. */
static int32_t centre_frame(float *frame, int32_t size)
{
    float total = 0.0f;
    float mean;
    int32_t n_present = 0;

    for (int32_t index = 0; index < size; index++) {
        if (!isnan(frame[index])) {
            total += frame[index];
            n_present++;
        }
    }
    mean = n_present > 0 ? total / (float)n_present : 0.0f;
    for (int32_t index = 0; index < FRAME; index++) {
        frame[index] = index < size && !isnan(frame[index]) ? frame[index] - mean : 0.0f;
    }
    return n_present;
}

/* Fill `state->spectrum` for a channel. Return its length, or 0 if too few points are present. */
static int32_t measure_spectrum(model_state *state, const series *source, int32_t channel)
{
    float *frame = state->buffer;
    float *powers = state->spectrum;
    int32_t n_present = 0;

    memset(powers, 0, N_BINS * sizeof *powers);
    for (int32_t start = 0; start < source->length; start += FRAME) {
        const int32_t size = source->length - start < FRAME ? source->length - start : FRAME;

        read_points(source, channels, channel, start, size, frame);
        n_present += centre_frame(frame, size);
        add_powers(frame, powers + N_BINS, powers);
    }
    if (n_present < LEAST_POINTS) {
        return 0;
    }
    powers[0] = 0.0f; /* the frames are centred, so it holds nothing but rounding errors */
    for (int32_t bin = 0; bin < N_BINS; bin++) {
        const float amplitude = sqrtf(powers[bin] * ((float)FRAME / (float)n_present));

        state->spectrum[bin] = logf(amplitude + AMPLITUDE_FLOOR);
    }
    return N_BINS;
}

/* Copy a channel's spectrum to `out`, and return its length. Views of one channel follow each
 * other, so it is measured once. */
static int32_t read_spectrum(model_state *state, const series *source, int32_t channel, float *out)
{
    if (state->spectrum_channel != channel) {
        state->spectrum_channel = channel;
        state->spectrum_length = measure_spectrum(state, source, channel);
    }
    memcpy(out, state->spectrum, (size_t)state->spectrum_length * sizeof *out);
    return state->spectrum_length;
}
#endif
