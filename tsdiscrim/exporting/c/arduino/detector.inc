static int last_reason, last_channel;

static void begin_series()
{
    model_reset(&state);
    last_reason = MODEL_NORMAL;
    last_channel = -1;
}

static void take_sample()
{
    Score score;
    const int reason = FOR_SAMPLES(model_push)(&state, sample, &score);
    const int channel = model_channel(&state);

    if (reason < 0) {
        Serial.println(F("error: refused"));
        return;
    }
    if (reason == last_reason && channel == last_channel) {
        Serial.println('.');
    } else if (reason == MODEL_NORMAL) {
        Serial.println(MODEL_REASONS[reason]);
    } else {
        Serial.print(MODEL_REASONS[reason]);
        Serial.print(',');
        Serial.println(MODEL_CHANNELS[channel]);
    }
    last_reason = reason;
    last_channel = channel;
}

static void lose_sample()
{
}

static void end_series()
{
    Serial.println(last_reason == MODEL_NORMAL ? "." : MODEL_REASONS[MODEL_NORMAL]);
}
