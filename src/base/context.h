/* Reading the caller's context. */
#pragma once

#include "ctckit.h"

/* Copies and checks a context, which may be null. */
ctck_status ctck_read_context(ctck_context *ours, const ctck_context *theirs);

/* Fails if the caller asks to stop. Work on a team uses ctck_team_poll. */
ctck_status ctck_poll(const ctck_context *context);
