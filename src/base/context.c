#include "base/context.h"

#include "base/arguments.h"
#include "base/sizes.h"
#include "base/status.h"

ctck_status ctck_read_context(ctck_context *ours, const ctck_context *theirs) {
    TRY(ctck_read_struct(ours, sizeof *ours, theirs, "context"));
    TRY(ctck_check_count(ours->threads, "threads", 0, MAX_THREADS));
    if (!ours->allocate != !ours->release)
        return FAIL(CTCK_ERROR_VALUE, "context needs both allocate and release, or neither");
    if (!ours->workspace && ours->workspace_bytes)
        return FAIL(CTCK_ERROR_VALUE, "context has workspace_bytes, and a null workspace");
    return CTCK_OK;
}

ctck_status ctck_poll(const ctck_context *context) {
    if (context->cancelled && context->cancelled(context->user))
        return FAIL(CTCK_ERROR_CANCELLED, "the call was cancelled");
    return CTCK_OK;
}
