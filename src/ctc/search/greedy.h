/* The best class of each frame, collapsed. */
#pragma once

#include "ctc/search/options.h"
#include "ctc/search/output.h"
#include "ctc/sequence/frames.h"
#include "os/team.h"

void ctck_greedy_item(const ctck_reader *reader, const ctck_search_settings *settings,
                      ctck_team *team, ctck_place at, ctck_first_bad *bad);
