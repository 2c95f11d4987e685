/* Runs an exported model on the host, for `tsdiscrim export --check`.
 * It reads series from series.bin, each as an int32 length and its samples: floats, or counts if
 * MODEL_INT16_ONLY is set. To answers.bin it writes floats. For a classifier, these are each
 * series' probabilities, or NAN if it is out of range. For a detector, they are each time step's
 * reason, channel and score. */

#include <math.h>
#include <stdio.h>

#include "model.h"

enum { SUCCESS, CANNOT_READ_OR_WRITE, SELF_TEST_FAILED, SERIES_REFUSED };

#if MODEL_INT16_ONLY
typedef int16_t sample_type;
typedef uint16_t answer_type;
#define FOR_SAMPLES(function) function##_int16
#else
typedef float sample_type;
typedef float answer_type;
#define FOR_SAMPLES(function) function
#endif

static model_state state;

#ifdef MODEL_N_CLASSES
static int answer_series(int32_t length, FILE *in, FILE *out)
{
    static sample_type samples[(size_t)MODEL_MAX_LENGTH * MODEL_N_CHANNELS];
    static answer_type probabilities[MODEL_N_CLASSES];
    const size_t n_values = (size_t)length * MODEL_N_CHANNELS;

    if (length > MODEL_MAX_LENGTH) {
        return SERIES_REFUSED;
    }
    if (fread(samples, sizeof *samples, n_values, in) != n_values) {
        return CANNOT_READ_OR_WRITE;
    }
    const int answer = FOR_SAMPLES(model_predict)(&state, samples, length, probabilities);
    for (int label = 0; label < MODEL_N_CLASSES; label++) {
        const float share = (float)probabilities[label] / (MODEL_INT16_ONLY ? MODEL_CERTAIN : 1);
        const float written = answer == MODEL_OUT_OF_RANGE ? NAN : share;

        fwrite(&written, sizeof written, 1, out);
    }
    return answer < 0 && answer != MODEL_OUT_OF_RANGE ? SERIES_REFUSED : SUCCESS;
}
#else
static int answer_series(int32_t length, FILE *in, FILE *out)
{
    model_reset(&state);
    for (int32_t step = 0; step < length; step++) {
        sample_type sample[MODEL_N_CHANNELS];
        answer_type score = 0;

        if (fread(sample, sizeof sample, 1, in) != 1) {
            return CANNOT_READ_OR_WRITE;
        }
        const int reason = FOR_SAMPLES(model_push)(&state, sample, &score);
        const float row[] = {(float)reason, (float)model_channel(&state),
                             (float)score / (MODEL_INT16_ONLY ? MODEL_SCORE_ONE : 1)};
        if (reason < 0) {
            return SERIES_REFUSED;
        }
        fwrite(row, sizeof row, 1, out);
    }
    return SUCCESS;
}
#endif

int main(void)
{
    FILE *in = fopen("series.bin", "rb");
    FILE *out = fopen("answers.bin", "wb");
    int status = SUCCESS;
    int32_t length;

    if (in == NULL || out == NULL) {
        return CANNOT_READ_OR_WRITE;
    }
    if (model_self_test(&state) != 0) {
        return SELF_TEST_FAILED;
    }
    while (status == SUCCESS && fread(&length, sizeof length, 1, in) == 1) {
        status = answer_series(length, in, out);
    }
    return fclose(out) == 0 ? status : CANNOT_READ_OR_WRITE;
}
