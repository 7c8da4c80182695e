/* The ways in which labels can spell the phrases, in any segmentation. It is built as it is used.
 *
 * A state is a place in the trie of phrases. A cell is what a path may be on for a frame: a label
 * that leads to a state or ends a phrase, or a filler after which it is in a state.
 */
#pragma once

#include "find/regrets.h"

#define NO_CELL (-1)

/* The target of a label that holds a phrase's last letter: with the boundary after it, or not. */
enum { ENDS_CLOSED = -1, ENDS_OPEN = -2 };

/* Where a match starts: anywhere, with a label that brings its own boundary, or after one. */
enum { ANYWHERE, AFTER_BOUND, START_STATES };

typedef struct {
    int32_t class;  /* Or NO_CLASS, for fillers. */
    int32_t target; /* A state, or one of the two endings. */
    int32_t node;   /* The target's `word`, or the end of the phrase. */
    int32_t slot;   /* For the sweep. */
} ctck_cell;

typedef struct {
    int32_t word; /* The node of the last letter or boundary. */
    /* The same with the punctuation since. It is 0 if no phrase has that, and NO_NODE before a
     * word's first letter. */
    int32_t node;
    ctck_cursor cursor;
} ctck_trie_place;

typedef struct {
    ctck_trie_place place;
    int32_t waiting;                /* Its cell for fillers. */
    bool expanded;                  /* The rest is known. */
    int32_t first_label, end_label; /* The cells of the labels that may follow. */
    int32_t after[FILLERS];         /* The cell that each filler leads to, or NO_CELL. */
} ctck_state;

/* Set the first field, and zero the rest. */
typedef struct {
    const ctck_query *query;
    ctck_trie index; /* From the fields of a place to its state. */
    LIST_OF(ctck_state) states;
    LIST_OF(ctck_cell) cells;
    LIST_OF(ctck_cell) labels; /* Of the state that is being expanded. */
} ctck_graph;

/* Makes and expands the start states. */
ctck_status ctck_start_graph(ctck_graph *graph);
ctck_status ctck_expand_state(ctck_graph *graph, int32_t state);
void ctck_free_graph(ctck_graph *graph);
