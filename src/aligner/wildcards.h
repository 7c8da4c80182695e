/* Giving a text's wildcards the times of the words that the model hears in their place. */
#pragma once

#include "aligner/timed_text.h"

/* A wildcard ties with whatever the model emits, so the best path lets it take the tail of the
 * label before it, and any delimiters. This moves those boundaries, among the labels that the path
 * has. The path's classes stay as they are. A wildcard in whose place nothing is heard gets a
 * confidence of 0. */
ctck_status ctck_time_wildcards(ctck_timed_text *t, ctck_range labels);
