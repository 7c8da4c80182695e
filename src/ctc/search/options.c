#include "ctc/search/options.h"

#include <math.h>

#include "base/arguments.h"
#include "base/sizes.h"
#include "base/status.h"

#define DEFAULT_BEAM_WIDTH 10
#define MAX_STATE_BYTES (1 << 20)
#define MAX_FRAME_SCORE 1e6

static ctck_status read_silence(ctck_search_settings *settings, const ctck_search_options *o) {
    settings->silence = -1;
    settings->recombine = o->recombine;
    if (o->recombine && !(o->best_path && o->merge_silences))
        return FAIL(CTCK_ERROR_VALUE, "recombine needs best_path and merge_silences");
    if (!o->silence)
        return o->silence_score == 0 && !o->merge_silences
                   ? CTCK_OK
                   : FAIL(CTCK_ERROR_VALUE, "silence_score and merge_silences need silence");
    if (o->keep_repeats)
        return FAIL(CTCK_ERROR_VALUE, "silence does not go with keep_repeats");
    TRY(ctck_check_count(*o->silence, "silence", -settings->classes, settings->classes - 1));
    TRY(ctck_check_real(o->silence_score, "silence_score", -MAX_FRAME_SCORE, MAX_FRAME_SCORE));
    settings->silence = *o->silence + (*o->silence < 0 ? settings->classes : 0);
    settings->silence_score = o->silence_score;
    settings->merge_silences = o->merge_silences && settings->silence != settings->blank;
    return CTCK_OK;
}

ctck_status ctck_read_search_options(ctck_search_settings *settings,
                                     const ctck_search_options *options, int64_t classes) {
    ctck_search_options ours;
    TRY(ctck_read_struct(&ours, sizeof ours, options, "options"));
    *settings = (ctck_search_settings){
        .classes = classes,
        .blank = ours.blank,
        .width = ours.beam_width ? ours.beam_width : DEFAULT_BEAM_WIDTH,
        .kind = ours.kind,
        .merge_repeats = !ours.keep_repeats,
        .timestamps = ours.timestamps,
        .best_path = ours.best_path,
        .min_log_prob = ours.min_log_prob == 0 ? -INFINITY : ours.min_log_prob,
        .blank_penalty = ours.blank_penalty,
        .threshold = ours.beam_threshold == 0 ? INFINITY : ours.beam_threshold};
    TRY(ctck_check_count(classes, "the number of classes", 1, MAX_CLASSES));
    TRY(ctck_check_blank(&settings->blank, classes));
    TRY(ctck_check_kind(ours.kind));
    TRY(ctck_check_count(settings->width, "beam_width", 1, MAX_BEAM_WIDTH));
    if (!(settings->threshold > 0))
        return FAIL(CTCK_ERROR_VALUE, "beam_threshold is %g, and must be at least 0",
                    ours.beam_threshold);
    if (!(settings->min_log_prob < 0))
        return FAIL(CTCK_ERROR_VALUE, "min_log_prob is %g, and must be at most 0",
                    ours.min_log_prob);
    TRY(ctck_check_real(ours.blank_penalty, "blank_penalty", -MAX_FRAME_SCORE, MAX_FRAME_SCORE));
    TRY(read_silence(settings, &ours));
    TRY(ctck_read_struct(&settings->scorer, sizeof settings->scorer, ours.scorer, "scorer"));
    if (ours.scorer && (!settings->scorer.start || !settings->scorer.extend))
        return FAIL(CTCK_ERROR_VALUE, "scorer needs start and extend");
    if (!settings->scorer.is_apart != !settings->scorer.bound_apart)
        return FAIL(CTCK_ERROR_VALUE, "scorer needs both is_apart and bound_apart, or neither");
    return ctck_check_count((int64_t)settings->scorer.state_bytes, "scorer.state_bytes", 0,
                            MAX_STATE_BYTES);
}
