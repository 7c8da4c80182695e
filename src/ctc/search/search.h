/* A beam search of a batch, for a caller that reads each item's beam itself. */
#pragma once

#include "ctc/search/utterance.h"

/* It is given a beam that is ready to start, on any of the team's workers. */
typedef void ctck_item_search(void *user, ctck_beam *beam, const ctck_reader *reader,
                              ctck_team *team, int64_t item, ctck_search_faults *faults);

/* The arguments have been checked, and the scores are on the CPU. */
ctck_status ctck_search_items(const ctck_context *context, const ctck_search_settings *settings,
                              const ctck_batch *batch, ctck_item_search *search_item, void *user);
