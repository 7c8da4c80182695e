/* The workspace that serves every classification operator. */
#include "base/arguments.h"
#include "base/context.h"
#include "base/status.h"
#include "classify/gpu.h"
#include "os/machine.h"

ctck_status ctck_classify_workspace(const ctck_context *context, int32_t type, int64_t classes,
                                    int64_t k, size_t *bytes) {
    ctck_context ours;
    TRY(ctck_read_context(&ours, context));
    TRY(ctck_check_count(classes, "classes", 0, MAX_CLASSES));
    TRY(ctck_check_count(k, "k", 0, classes));
    if (!bytes || !(is_floating(type) || is_integer(type)))
        return FAIL(CTCK_ERROR_VALUE, "bytes is null, or type is no ctck_type");
    size_t loss = ctck_class_loss_scratch(classes, type),
           select = ctck_select_scratch(classes, max64(k, 1), type);
    size_t on_cpu = ctck_row_workspace(ctck_context_threads(&ours), loss > select ? loss : select);
    *bytes = on_cpu > LABEL_WORKSPACE_BYTES ? on_cpu : LABEL_WORKSPACE_BYTES;
    return CTCK_OK;
}
