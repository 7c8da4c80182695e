#include "base/arguments.h"

#include <inttypes.h>

#include "base/sizes.h"
#include "base/status.h"

ctck_status ctck_check_count(int64_t value, const char *name, int64_t least, int64_t most) {
    if (value < least)
        return FAIL(CTCK_ERROR_VALUE, "%s is %" PRId64 ", and must be at least %" PRId64, name,
                    value, least);
    if (value > most)
        return FAIL(CTCK_ERROR_VALUE, "%s is %" PRId64 ", past the limit of %" PRId64, name, value,
                    most);
    return CTCK_OK;
}

ctck_status ctck_check_real(double value, const char *name, double least, double most) {
    if (!(value >= least && value <= most))
        return FAIL(CTCK_ERROR_VALUE, "%s is %g, and must be from %g to %g", name, value, least,
                    most);
    return CTCK_OK;
}

ctck_status ctck_check_kind(int64_t kind) {
    if (kind < CTCK_LOGITS || kind > CTCK_PROBS)
        return FAIL(CTCK_ERROR_VALUE, "kind is %" PRId64 ", which is no ctck_kind", kind);
    return CTCK_OK;
}

const char *ctck_kind_name(int kind) {
    return kind == CTCK_LOGITS ? "logits" : kind == CTCK_LOG_PROBS ? "log_probs" : "probs";
}

ctck_status ctck_check_sizes(int64_t batch, int64_t max_time, int64_t max_label, int64_t classes) {
    TRY(ctck_check_count(batch, "batch", 0, MAX_LENGTH));
    TRY(ctck_check_count(max_time, "max_time", 0, MAX_LENGTH));
    TRY(ctck_check_count(max_label, "max_label", 0, MAX_LENGTH));
    TRY(ctck_check_count(classes, "classes", 1, MAX_CLASSES));
    return CTCK_OK;
}

ctck_status ctck_check_blank(int64_t *blank, int64_t classes) {
    if (*blank < -classes || *blank >= classes)
        return FAIL(CTCK_ERROR_VALUE, "blank is %" PRId64 ", and there are %" PRId64 " classes",
                    *blank, classes);
    *blank += *blank < 0 ? classes : 0;
    return CTCK_OK;
}
