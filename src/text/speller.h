/* From text to labels, and from labels to symbols. */
#pragma once

#include "text/vocabulary.h"

typedef struct {
    uint32_t code;         /* As the tokens write it, or one byte of that. A space is a boundary. */
    int32_t source;        /* Its place in the text, in bytes. */
    bool optional;         /* A boundary that may go unspelled. */
    bool attached;         /* A boundary that may not be a token by itself. */
    bool dead;             /* What starts here cannot be spelled. */
    int32_t before;        /* Where the step that leads here starts. */
    int32_t label, length; /* Of the step that starts here. */
} ctck_letter;

/* A symbol, with the labels that it came from. */
typedef struct {
    ctck_symbol symbol;
    int32_t first_label, end_label;
} ctck_placed_symbol;

/* Memory that serves one text after another. Set the first two fields and any of the
 * flags, and zero the rest. */
typedef struct {
    const ctck_context *context;
    const ctck_vocabulary *vocabulary;
    bool turkish, other_forms; /* As in ctck_form_reader. A text may also be Turkish by itself. */
    bool drops_marks;          /* A combining mark that the tokens lack gets no label. */
    ctck_cursor start;         /* What was read before the labels. */
    LIST_OF(ctck_letter) letters;
    LIST_OF(int32_t) labels;
    LIST_OF(ctck_placed_symbol) symbols;
    const char *stuck; /* The character that the last text could not get past, or null. */
} ctck_speller;

/* Appends the labels of a text, or sets `stuck`. Without `starts_word` it goes on from a word's
 * earlier part. */
ctck_status ctck_spell(ctck_speller *speller, ctck_text text, bool starts_word);

/* Fails with a message about `stuck`. */
ctck_status ctck_report_stuck(const ctck_speller *speller, const char *name, ctck_text text);

/* Replaces the symbols with those of the labels. Unless there are none, they end in a space. */
ctck_status ctck_symbols_of_labels(ctck_speller *speller);

/* Replaces the labels and the symbols with those of one word, or sets `stuck` and leaves none. */
ctck_status ctck_symbols_of_word(ctck_speller *speller, ctck_text word);

typedef struct {
    const ctck_placed_symbol *begin, *end;
} ctck_placed_symbols;

static inline ctck_placed_symbols symbols_in(const ctck_speller *speller) {
    const ctck_placed_symbol *symbols = speller->symbols.items;
    return (ctck_placed_symbols){symbols, symbols + speller->symbols.count};
}

/* Takes off the next word, without its outer punctuation. False if only punctuation is left. */
bool ctck_take_word(ctck_placed_symbols *rest, ctck_placed_symbols *word);

/* Replaces the labels with an array's, which it checks. */
ctck_status ctck_take_labels(ctck_speller *speller, const ctck_array *labels);

void ctck_free_speller(ctck_speller *speller);
