static Score probabilities[MODEL_N_CLASSES];

static void print_answer(int answer)
{
    if (answer >= 0) {
        Serial.print(MODEL_LABELS[answer]);
        Serial.print(',');
        Serial.println((float)probabilities[answer] / (MODEL_HAS_COUNT_SIZE ? MODEL_CERTAIN : 1));
    } else if (answer == MODEL_BETWEEN_WINDOWS) {
        Serial.println('.');
    } else {
        Serial.println(answer == MODEL_OUT_OF_RANGE ? F("out of range") : F("error: refused"));
    }
}

#if MODEL_WINDOW
static void begin_series()
{
    model_reset(&state);
}

static void take_sample()
{
    print_answer(FOR_SAMPLES(model_push)(&state, sample, probabilities));
}

static void lose_sample()
{
}

static void end_series()
{
    Serial.println('.');
}
#else
static Sample samples[MODEL_MAX_LENGTH * MODEL_N_CHANNELS];
static long length;

static void begin_series()
{
    length = 0;
}

static void take_sample()
{
    if (length < MODEL_MAX_LENGTH) {
        memcpy(&samples[length * MODEL_N_CHANNELS], sample, sizeof sample);
    }
    length += length <= MODEL_MAX_LENGTH; /* a series that is too long is refused at its end */
    Serial.println('.');
}

static void lose_sample()
{
    length = MODEL_MAX_LENGTH + 1L; /* so the series is refused */
}

static void end_series()
{
    print_answer(FOR_SAMPLES(model_predict)(&state, samples, (int)length, probabilities));
}
#endif
