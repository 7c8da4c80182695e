#include "text/scores.h"

#include <inttypes.h>

#include "ctc/sequence/batch.h"

ctck_status ctck_check_classes(const ctck_vocabulary *vocabulary, int64_t classes) {
    if (classes < vocabulary->least_classes || classes > vocabulary->classes)
        return FAIL(CTCK_ERROR_VALUE,
                    "scores has %" PRId64 " classes, and the vocabulary has %" PRId64 " tokens",
                    classes, vocabulary->classes);
    return CTCK_OK;
}

ctck_status ctck_batch_of_one(const ctck_vocabulary *vocabulary, const ctck_array *scores,
                              ctck_array *batch) {
    TRY(ctck_check_array(scores, "scores", 2, FLOATING_TYPES));
    TRY(ctck_check_classes(vocabulary, scores->shape[1]));
    *batch = as_batch(scores);
    return ctck_check_scores(&(ctck_batch){0}, batch, NULL, vocabulary->blank, CTCK_LOGITS);
}
