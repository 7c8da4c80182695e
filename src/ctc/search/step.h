/* A beam search's step over a frame. */
#pragma once

#include "ctc/search/beam.h"
#include "os/team.h"

/* Starts an utterance, with the empty prefix alone. */
void ctck_start_beam(ctck_beam *beam);

/* False after a cancel or without memory, and then the frame has not been taken. */
bool ctck_step_beam(ctck_beam *beam, ctck_team *team, ctck_rows row, const ctck_summary *summary);
