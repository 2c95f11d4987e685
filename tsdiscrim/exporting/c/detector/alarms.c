/* ---- Alarms: one for each channel and kind of reason, so that none hides another ---- */

#define CALM_STEPS 32
#define HOP 16 /* Python judges patterns so many steps at a time */
#define LAG 16 /* a fault hides so many steps before it from the watches of patterns */

enum { OF_PATTERN, OF_QUIET, OF_LEVEL, OF_FLATNESS, OF_ABSENCE, N_KINDS };

static const uint8_t kinds[MODEL_N_REASONS] IN_FLASH = {
    OF_PATTERN, OF_PATTERN, OF_PATTERN,  OF_PATTERN, OF_QUIET,
    OF_LEVEL,   OF_LEVEL,   OF_FLATNESS, OF_ABSENCE, OF_ABSENCE,
};

/* Return the score of a distance, given the one that raises an alarm: their ratio up to 1, and
 * from there on 1 + ln(ratio) / 3. */
static SEPARATE uint32_t as_score(uint32_t distance, uint32_t limit)
{
    if (distance <= limit) {
        const int shift = count_digits(limit >> 20);

        return (distance >> shift) * MODEL_SCORE_ONE / (limit >> shift);
    }
    return MODEL_SCORE_ONE + 1u + ((uint32_t)(logarithm(distance) - logarithm(limit)) * 231u >> 16);
}

/* Open an alarm or keep it open for some more steps, if a score is over 1. Return whether it is. */
static SEPARATE int report(model_state *state, model_sensor *sensor, uint8_t reason, uint32_t score,
                           uint32_t n_steps)
{
    model_alarm *alarm = &sensor->alarms[READ_U8(kinds[reason])];

    if (score <= MODEL_SCORE_ONE) {
        state->hint = score > state->hint ? (uint16_t)score : state->hint;
        return 0;
    }
    if (alarm->steps_left == 0) {
        alarm->score = alarm->reason = 0;
    }
    alarm->score = score > alarm->score ? (uint16_t)score : alarm->score;
    alarm->reason = reason > alarm->reason ? reason : alarm->reason;
    /* It is counted down once more in this step. */
    alarm->steps_left = n_steps >= alarm->steps_left ? (uint16_t)(n_steps + 1u) : alarm->steps_left;
    return 1;
}

/* End a time step. Return the reason of the open alarm with the highest score. */
static int conclude(model_state *state, uint16_t *score)
{
    int reason = MODEL_NORMAL;

    *score = state->hint;
    state->hint = 0;
    state->channel = -1;
    for (int channel = 0; channel < MODEL_N_CHANNELS; channel++) {
        model_alarm *alarm = state->sensors[channel].alarms;

        for (const model_alarm *stop = alarm + N_KINDS; alarm != stop; alarm++) {
            if (alarm->steps_left > 0 && --alarm->steps_left > 0 && alarm->score > *score) {
                *score = alarm->score;
                reason = alarm->reason;
                state->channel = channel;
            }
        }
    }
    return reason;
}
