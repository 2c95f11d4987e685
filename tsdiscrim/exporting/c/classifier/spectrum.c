/* ---- The spectrum: log amplitudes, from frames of FRAME points whose powers add up ----
 *
 * A frame is read as a matrix, and transformed down its columns and then along a row. That is one
 * step of an FFT: it serves any length, and needs memory for one row of sums alone. */

#if FRAME
#define N_BINS (FRAME / 2 + 1)
#define N_ROWS (FRAME / FRAME_COLUMNS)
#define LEAST_POINTS 8
#define FEW_DIGITS 14
#define LARGEST_AMPLITUDE ((uint32_t)1 << 30)

typedef struct {
    int32_t real;
    int32_t imaginary;
} complex_number;

/* A model that looks at faint detail beside loud tones gets 30 bits, at the cost of long products.
 * `times` multiplies any value by a part of a root, and `weigh` a point of the folded frame. */
#if HAS_FINE_SPECTRUM
#define POINT_BITS 30
#define READ_PART READ_I32

static inline int32_t times(int32_t value, int32_t part)
{
    return (int32_t)((int64_t)value * part >> 30);
}

static inline int32_t weigh(int32_t point, int32_t part)
{
    return times(point, part) >> ROW_BITS;
}
#else
#define POINT_BITS 15
#define READ_PART READ_I16

static inline int32_t times(int32_t value, int32_t part)
{
    return (value >> 15) * part + (((value & 32767) * part) >> 15);
}

static inline int32_t weigh(int32_t point, int32_t part)
{
    return (point * part) >> ROW_BITS;
}
#endif

/* Return exp(2 pi i * power / FRAME). The table has the upper half of the circle. */
static inline complex_number root_of_unity(int32_t power)
{
    const root_entry *entry = &roots[power < N_BINS ? power : FRAME - power];
    complex_number root;

    root.real = READ_PART(entry->real);
    root.imaginary = power < N_BINS ? READ_PART(entry->imaginary) : -READ_PART(entry->imaginary);
    return root;
}

/* Return value / 2 to the shift, which may be negative. */
static inline int32_t shifted(int32_t value, int shift)
{
    return shift > 0 ? ((value >> (shift - 1)) + 1) >> 1 : value * ((int32_t)1 << -shift);
}

/* Subtract the mean of a frame's `size` points, and put 0 for those that are missing or beyond.
 * Return how many are present. */
static SELDOM int32_t centre_frame(int32_t *frame, int32_t size)
{
    summary found;

    summarise(frame, size, &found);
    for (int32_t index = 0; index < FRAME; index++) {
        frame[index] = index < size && frame[index] != MISSING ? frame[index] - found.mean : 0;
    }
    return found.count;
}

/* Replace each two rows that mirror each other by their sum, which alone meets the cosines, and
 * their difference, which meets the sines. Then bring all to POINT_BITS. Return their digits. */
static SELDOM int fold_frame(int32_t *frame)
{
    uint32_t digits = 0;
    int n_digits;

    for (int32_t row = 1; 2 * row < N_ROWS; row++) {
        int32_t *early = frame + row * FRAME_COLUMNS;
        int32_t *late = frame + (N_ROWS - row) * FRAME_COLUMNS;

        for (int32_t column = 0; column < FRAME_COLUMNS; column++) {
            const int32_t sum = early[column] + late[column];

            late[column] = early[column] - late[column];
            early[column] = sum;
        }
    }
    for (int32_t index = 0; index < FRAME; index++) {
        digits |= magnitude(frame[index]);
    }
    n_digits = count_digits(digits);
    for (int32_t index = 0; index < FRAME; index++) {
        frame[index] = shifted(frame[index], n_digits - POINT_BITS);
    }
    return n_digits;
}

/* Fill each column's transform at one frequency, the residue, and then at half of N_ROWS less that.
 * The two have the same products, but for their signs. Both count in 2 to the ROW_BITS +
 * COLUMN_BITS. */
static SELDOM void transform_columns(const int32_t *frame, int32_t residue, complex_number *sums)
{
    for (complex_number *sum = sums; sum != sums + 2 * FRAME_COLUMNS; sum++) {
        sum->real = sum->imaginary = N_ROWS / 8; /* each product is rounded down by about a half */
    }
    for (int32_t row = 0, power = 0; 2 * row <= N_ROWS; row++) {
        const complex_number root = root_of_unity(power);
        const int32_t *early = frame + row * FRAME_COLUMNS;
        const int32_t *late = frame + (row > 0 ? N_ROWS - row : 0) * FRAME_COLUMNS;
        complex_number *sum = sums + (row & 1) * FRAME_COLUMNS;

        for (const int32_t *stop = early + FRAME_COLUMNS; early != stop; sum++) {
            sum->real += weigh(*early++, root.real);
            sum->imaginary += weigh(*late++, root.imaginary);
        }
        power += residue * FRAME_COLUMNS;
        power -= power >= FRAME ? FRAME : 0;
    }
    for (complex_number *sum = sums; sum != sums + FRAME_COLUMNS; sum++) {
        const complex_number even = sum[0], odd = sum[FRAME_COLUMNS];

        sum[0].real = shifted(even.real + odd.real, COLUMN_BITS);
        sum[0].imaginary = shifted(even.imaginary + odd.imaginary, COLUMN_BITS);
        sum[FRAME_COLUMNS].real = shifted(even.real - odd.real, COLUMN_BITS);
        sum[FRAME_COLUMNS].imaginary = shifted(odd.imaginary - even.imaginary, COLUMN_BITS);
    }
}

/* Return the amplitude at one frequency, from the columns' transforms at its residue. */
static SEPARATE uint32_t transform_row(const complex_number *sums, int32_t frequency)
{
    int32_t real = sums[0].real, imaginary = sums[0].imaginary;
    int32_t power = 0;

    for (const complex_number *sum = sums + 1; sum < sums + FRAME_COLUMNS; sum++) {
        complex_number root;

        power += frequency;
        power -= power >= FRAME ? FRAME : 0;
        root = root_of_unity(power);
        real += times(sum->real, root.real) - times(sum->imaginary, root.imaginary);
        imaginary += times(sum->real, root.imaginary) + times(sum->imaginary, root.real);
    }
    return hypotenuse(magnitude(real), magnitude(imaginary));
}

/* Add the powers at all frequencies of one residue to those of the amplitudes. */
static SELDOM void add_residue(const complex_number *sums, int32_t residue, int shift,
                                 int32_t *amplitudes)
{
    /* The frequencies above the half mirror those of the other residues. */
    const int32_t stop = residue == 0 || 2 * residue == N_ROWS ? N_BINS : FRAME;

    for (int32_t frequency = residue; frequency < stop; frequency += N_ROWS) {
        int32_t *kept = &amplitudes[frequency < N_BINS ? frequency : FRAME - frequency];
        uint32_t amplitude = transform_row(sums, frequency);

        if (shift >= 0) {
            amplitude = shift < 32 ? amplitude >> shift : 0;
        } else if (amplitude < LARGEST_AMPLITUDE >> -shift) {
            amplitude <<= -shift;
        } else {
            amplitude = LARGEST_AMPLITUDE;
        }
        amplitude = *kept > 0 ? hypotenuse(amplitude, (uint32_t)*kept) : amplitude;
        *kept = (int32_t)(amplitude < LARGEST_AMPLITUDE ? amplitude : LARGEST_AMPLITUDE);
    }
}

/* Add a centred frame's powers to those of the amplitudes, in 2 to some `bits` of points. */
static void add_frame(int32_t *frame, int bits, complex_number *sums, int32_t *amplitudes)
{
    const int shift = bits + 30 - ROW_BITS - COLUMN_BITS - fold_frame(frame);
    const int has_partners = N_ROWS % 2 == 0;

    for (int32_t residue = 0; (has_partners ? 4 : 2) * residue <= N_ROWS; residue++) {
        transform_columns(frame, residue, sums);
        add_residue(sums, residue, shift, amplitudes);
        if (has_partners && 4 * residue < N_ROWS) {
            add_residue(sums + FRAME_COLUMNS, N_ROWS / 2 - residue, shift, amplitudes);
        }
    }
}

/* Fill `state->spectrum` for a channel. Return its length, or 0 if too few points are present. */
static SELDOM int32_t measure_spectrum(model_state *state, const series *source, int32_t channel)
{
    /* Amplitudes count in the finest power of two of points that holds them, and their floor. */
    const int digits = state->digits[channel] > FEW_DIGITS ? state->digits[channel] : FEW_DIGITS;
    const int bits = digits + FRAME_BITS - 30;
    const int32_t log_floor = READ_I32(log_floors[channel]);
    int32_t *amplitudes = state->spectrum;
    int32_t n_present = 0;
    int32_t log_gain; /* to points, as if there had been one whole frame */
    uint32_t amplitude_floor;

    memset(amplitudes, 0, N_BINS * sizeof *amplitudes);
    for (int32_t start = 0; start < source->length; start += FRAME) {
        const int32_t size = source->length - start < FRAME ? source->length - start : FRAME;

        read_points(source, channel, start, size, state->buffer);
        n_present += centre_frame(state->buffer, size);
        add_frame(state->buffer, bits, (complex_number *)(amplitudes + N_BINS), amplitudes);
    }
    if (n_present < LEAST_POINTS) {
        return 0;
    }
    log_gain = (logarithm(FRAME) - logarithm((uint32_t)n_present)) / 2 + bits * LOG_ONE;
    amplitude_floor = power_of_two(log_floor - log_gain);
    amplitudes[0] = 0; /* the frames are centred, so it holds nothing but rounding errors */
    for (int32_t bin = 0; bin < N_BINS; bin++) {
        const uint32_t amplitude = (uint32_t)amplitudes[bin];

        amplitudes[bin] =
            amplitude > 0 ? logarithm(amplitude + amplitude_floor) + log_gain : log_floor;
    }
    return N_BINS;
}

/* Have a channel's spectrum in the state. Views of one channel follow each other, so it is
 * measured once. */
static void load_spectrum(model_state *state, const series *source, int32_t channel)
{
    if (state->spectrum_channel != channel) {
        state->spectrum_channel = channel;
        state->spectrum_length = measure_spectrum(state, source, channel);
    }
}
#endif
