/* Runs an exported model on the host, for `tsdiscrim export --check`.
 * It reads series from series.bin, each as an int32 length and its floats, and writes their
 * probabilities to probabilities.bin: NAN for one that is out of range. */

#include <math.h>
#include <stdio.h>

#include "model.h"

enum { SUCCESS, CANNOT_READ_OR_WRITE, SELF_TEST_FAILED, SERIES_REFUSED };

static model_state state;
static float samples[(size_t)MODEL_MAX_LENGTH * MODEL_N_CHANNELS];

int main(void)
{
    FILE *in = fopen("series.bin", "rb");
    FILE *out = fopen("probabilities.bin", "wb");
    float probabilities[MODEL_N_CLASSES];
    int32_t length;

    if (in == NULL || out == NULL) {
        return CANNOT_READ_OR_WRITE;
    }
    if (model_self_test(&state) != 0) {
        return SELF_TEST_FAILED;
    }
    while (fread(&length, sizeof length, 1, in) == 1) {
        if (length > MODEL_MAX_LENGTH) {
            return SERIES_REFUSED;
        }
        const size_t n_values = (size_t)length * MODEL_N_CHANNELS;
        if (fread(samples, sizeof *samples, n_values, in) != n_values) {
            return CANNOT_READ_OR_WRITE;
        }
        const int answer = model_predict(&state, samples, length, probabilities);
        if (answer == MODEL_OUT_OF_RANGE) {
            for (int label = 0; label < MODEL_N_CLASSES; label++) {
                probabilities[label] = NAN;
            }
        } else if (answer < 0) {
            return SERIES_REFUSED;
        }
        fwrite(probabilities, sizeof probabilities, 1, out);
    }
    return fclose(out) == 0 ? SUCCESS : CANNOT_READ_OR_WRITE;
}
