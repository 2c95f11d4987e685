/* Runs the self-test, and then answers samples from the serial port, at 115,200 baud.
 *
 * Send one time step on each line: MODEL_N_CHANNELS numbers with commas between them, in the order
 * of MODEL_CHANNELS. They are the sensor's counts if the model was exported with --count-size, and
 * otherwise in the units of the training data. Leave a missing one out. An empty line ends a
 * series, or marks a gap.
 *
 * Every line gets one in return, which is a full stop if there is nothing new to say. Wait for it
 * before you send the next, as the port holds few bytes while the model is at work. */

#include <model.h>

#if MODEL_HAS_COUNT_SIZE
typedef int16_t Sample;
typedef uint16_t Score;
#define FOR_SAMPLES(function) function##_int16
#else
typedef float Sample;
typedef float Score;
#define FOR_SAMPLES(function) function
#endif

static model_state state;
static char line[16 * MODEL_N_CHANNELS + 2];
static size_t n_characters;

/* Read the number at the start of a text, and return where it ends; or NULL if it cannot be one. */
static char *read_number(char *text, Sample *value)
{
    char *end;

#if MODEL_HAS_COUNT_SIZE
    const long count = strtol(text, &end, 10);

    *value = end == text ? MODEL_MISSING_COUNT : (Sample)constrain(count, -32767L, 32767L);
    if (count < -32768L || count > 32767L) {
        return NULL;
    }
#else
    const float number = (float)strtod(text, &end);

    *value = end == text ? NAN : number;
#endif
    return end + strspn(end, " \t\r");
}

/* Return whether the line is one time step. */
static bool read_sample(Sample *sample)
{
    char *text = line;

    for (int channel = 0; channel < MODEL_N_CHANNELS; channel++) {
        text = read_number(text, &sample[channel]);
        if (text == NULL || *text++ != (channel + 1 < MODEL_N_CHANNELS ? ',' : '\0')) {
            return false;
        }
    }
    return true;
}

#include "answering.inc"

void setup()
{
    Serial.begin(115200);
    while (!Serial) {
    }
    const int failure = model_self_test(&state);
    if (failure != 0) {
        Serial.println(failure == MODEL_ERROR_MEMORY ? F("too large") : F("self-test failed"));
        for (;;) {
            delay(1000);
        }
    }
    Serial.println(F("self-test passed"));
    begin_series();
}

void loop()
{
    const int character = Serial.read();
    Sample sample[MODEL_N_CHANNELS];

    if (character != '\n') {
        if (character >= 0 && n_characters < sizeof line) {
            line[n_characters++] = (char)character;
        }
        return;
    }
    const bool is_too_long = n_characters == sizeof line;
    line[is_too_long ? 0 : n_characters] = '\0';
    n_characters = 0;
    if (!is_too_long && line[strspn(line, " \t\r")] == '\0') {
        end_series();
        begin_series();
    } else if (!is_too_long && read_sample(sample)) {
        take_sample(sample);
    } else {
        Serial.println(F("error: that is no time step"));
    }
}
