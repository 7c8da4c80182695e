/* What this build is, and how it will run here. */
#include "base/status.h"
#include "device/gpu.h"
#include "os/machine.h"
#include "simd/isa.h"

ctck_status ctck_get_info(ctck_info *info) {
    if (!info)
        return FAIL(CTCK_ERROR_VALUE, "info is null");
    ctck_info ours;
    ctck_isa isa;
    TRY(ctck_read_struct(&ours, sizeof ours, info, "info"));
    TRY(ctck_choose_isa(&isa));
    ours.version = CTCK_VERSION;
    ours.isa = ctck_isa_name(isa);
    ours.threads = (int32_t)ctck_default_threads();
    const ctck_backend *backend;
    ours.cuda = ctck_load_backend(&backend) == CTCK_OK && backend->has_usable_device();
    ctck_write_struct(info, &ours, sizeof ours);
    return CTCK_OK;
}
