/* The best class of each frame, collapsed. */
#pragma once

#include "search/options.h"
#include "search/output.h"
#include "sequence/frames.h"
#include "thread/team.h"

void ctck_greedy_item(const ctck_reader *reader, const ctck_search_settings *settings,
                      ctck_team *team, ctck_place at, ctck_first_bad *bad);
