/* Checks of scalar arguments. */
#pragma once

#include "ctckit.h"

/* `value` is within [least, most]; `most` is a stated limit. */
ctck_status ctck_check_count(int64_t value, const char *name, int64_t least, int64_t most);

/* The same for a real number, which is not NaN. */
ctck_status ctck_check_real(double value, const char *name, double least, double most);

ctck_status ctck_check_kind(int64_t kind);
const char *ctck_kind_name(int kind);

/* The largest call that a plan or a workspace is for. */
ctck_status ctck_check_sizes(int64_t batch, int64_t max_time, int64_t max_label, int64_t classes);

/* A negative blank becomes its class. */
ctck_status ctck_check_blank(int64_t *blank, int64_t classes);
