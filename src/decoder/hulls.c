#include "decoder/hulls.h"

#define NO_CORNER ((ctck_corner){-INFINITY, INT32_MAX, 0})

static bool is_corner(ctck_corner corner) { return corner.nats > -INFINITY; }

static ctck_corner after(const ctck_hulls *hulls, ctck_corner corner) {
    return corner.next ? hulls->items[corner.next] : NO_CORNER;
}

ctck_status ctck_start_hulls(ctck_hulls *hulls, const ctck_context *context, int64_t count) {
    TRY(RESERVE(context, *hulls, count));
    while (hulls->count < count)
        hulls->items[hulls->count++] = NO_CORNER;
    return CTCK_OK;
}

/* Whether the second of two corners lies above the line from the first to `last`. */
static bool juts_out(const ctck_corner two[2], ctck_corner last) {
    return (two[1].nats - two[0].nats) * (last.penalties - two[0].penalties) >
           (last.nats - two[0].nats) * (two[1].penalties - two[0].penalties);
}

/* Merges the two lists of corners at the end of `hulls`, as in Andrew's monotone chain. */
ctck_status ctck_widen_hull(ctck_hulls *hulls, const ctck_context *context, int32_t hull,
                            ctck_corner first) {
    ctck_corner own = hulls->items[hull];
    if (!is_corner(own)) {
        hulls->items[hull] = first;
        return CTCK_OK;
    }
    int64_t start = hulls->count;
    for (int32_t done = -1; is_corner(own) || is_corner(first);) {
        bool takes_own = own.penalties == first.penalties ? own.nats > first.nats
                                                          : own.penalties < first.penalties;
        ctck_corner *from = takes_own ? &own : &first, corner = *from;
        *from = after(hulls, corner);
        if (corner.penalties == done)
            continue;
        done = corner.penalties;
        while (hulls->count >= start + 2 && !juts_out(&hulls->items[hulls->count - 2], corner))
            hulls->count--;
        TRY_APPEND(context, *hulls, corner);
    }
    /* The first corner moves to the hull's own place, and the others close up. */
    ctck_corner *to = &hulls->items[hull];
    for (int64_t place = start; place < hulls->count; to = &hulls->items[place++]) {
        *to = hulls->items[place];
        to->next = place + 1 < hulls->count ? (int32_t)place : 0;
    }
    hulls->count--;
    return CTCK_OK;
}
