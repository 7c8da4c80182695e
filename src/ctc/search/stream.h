/* A beam search that takes its frames in pieces. */
#pragma once

#include "ctc/search/beam.h"

struct ctck_beam_stream {
    ctck_beam beam;
    ctck_isa isa;
    int64_t first_frame; /* The stream's number for the beam's frame 0. */
};

/* Starts the next utterance. Frame numbers keep counting. */
void ctck_restart_stream(ctck_beam_stream *stream);
