/* What a keyword search looks for: its phrases, and what each class does to a word. */
#pragma once

#include "text/phrases.h"

typedef struct {
    int32_t ends[SPELLINGS]; /* Nodes, or NO_NODE. */
    /* With each, the place of the next spelling that ends there: phrase * SPELLINGS + spelling, or
     * NO_VALUE. The node's value is the first. */
    int32_t next[SPELLINGS];
    double labels;
    double budget; /* No match has more regret. */
} ctck_phrase;

/* A token without letters is a filler: silent, punctuation alone, or a boundary. */
enum { SILENT, PUNCTUATES, PARTS, FILLERS, NO_FILLER = FILLERS };

typedef struct {
    uint32_t first; /* Its first letter, if only boundaries come before that. Else 0. */
    uint8_t filler;
    bool closes; /* It has a boundary, and no letter before that. */
    bool opens;  /* It has a boundary, and no letter after that. */
} ctck_class_effect;

/* Set the first three fields, and zero the rest. */
typedef struct {
    const ctck_context *context;
    const ctck_vocabulary *vocabulary;
    double threshold;
    ctck_trie trie;
    LIST_OF(ctck_phrase) phrases;
    LIST_OF(ctck_class_effect) classes; /* Those that the scores have. */
    double most_budget;
    bool splits_characters; /* Some token ends inside one. */
    /* If so: a node of `trie`, and the first bytes of each of its children.
     * Under NO_NODE are those of all punctuation and spaces. */
    ctck_trie first_bytes;
} ctck_query;

ctck_status ctck_build_query(ctck_query *query, const char *const *phrases, int64_t count,
                             int64_t classes);
void ctck_free_query(ctck_query *query);

/* Whether the bytes that wait may become a child of the node. */
bool ctck_may_become_child(const ctck_query *query, int32_t node, const ctck_cursor *cursor);
