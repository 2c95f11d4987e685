/* Runs the self-test, and then answers samples from the serial port, at 115,200 baud.
 *
 * Send one time step on each line: MODEL_N_CHANNELS numbers with commas between them, in the order
 * of MODEL_CHANNELS. They are the sensor's counts if the model was exported with --count-size, and
 * otherwise in the units of the training data. For a missing one, send nan. An empty line ends a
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
static Sample sample[MODEL_N_CHANNELS];
static char cell[40];
static size_t n_characters; /* of the cell */
static int n_cells;         /* of the line, before that one */
static bool is_garbled;

/* Return whether a text is a number, or none at all. */
static bool read_number(const char *text, Sample *value)
{
    const bool is_missing = *text == '\0' || strcmp(text, "nan") == 0;
    char *end;

#if MODEL_HAS_COUNT_SIZE
    const long count = strtol(text, &end, 10);

    /* A sensor that saturates may give -32768, which the model would take as missing. */
    *value = is_missing ? MODEL_MISSING_COUNT : (Sample)constrain(count, -32767L, 32767L);
    return is_missing || (*end == '\0' && count >= -32768L && count <= 32767L);
#else
    *value = is_missing ? NAN : (float)strtod(text, &end);
    return is_missing || *end == '\0';
#endif
}

static void end_cell()
{
    cell[n_characters] = '\0';
    n_characters = 0;
    if (n_cells == MODEL_N_CHANNELS || !read_number(cell, &sample[n_cells++])) {
        is_garbled = true;
    }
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

static void end_line()
{
    if (n_cells == 0 && n_characters == 0) {
        end_series();
        begin_series();
        return;
    }
    end_cell();
    if (is_garbled || n_cells < MODEL_N_CHANNELS) {
        lose_sample();
        Serial.println(F("error: that is no time step"));
    } else {
        take_sample();
    }
    n_cells = 0;
    is_garbled = false;
}

void loop()
{
    const int character = Serial.read();

    if (character == '\n') {
        end_line();
    } else if (character == ',') {
        end_cell();
    } else if (character > ' ' && n_characters + 1 < sizeof cell) {
        cell[n_characters++] = (char)tolower(character);
    } else if (character > ' ' || (character >= 0 && character != '\r' && n_characters > 0)) {
        is_garbled = true; /* the cell is too long, or has a space within or after it */
    }
}
