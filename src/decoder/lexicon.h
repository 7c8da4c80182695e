/* The words that a decoder may write, as a trie of their spellings. */
#pragma once

#include "decoder/hulls.h"
#include "decoder/lexicon_file.h"
#include "decoder/word_model.h"

typedef struct {
    int32_t earlier;                  /* The entry before it with the same spelling, or NO_VALUE. */
    int32_t first_term, end_term;     /* What the model sees. */
    int32_t first_symbol, end_symbol; /* Its text, unless that is just what the tokens write. */
} ctck_lexicon_entry;

typedef struct {
    ctck_trie trie; /* From a spelling to the last entry with it. */
    LIST_OF(ctck_lexicon_entry) entries;
    LIST_OF(ctck_term) terms;
    LIST_OF(ctck_symbol) symbols;
    ctck_hulls look_aheads; /* By node: of the entries that start that way, without a context. */
    ctck_hulls ceiling;     /* One: of 0, and of each entry in its best context. */
    ctck_features features;
    int64_t most_parses;
    int64_t used, skipped, first_skipped_line; /* Of the file's entries. */
    /* Spellings are of whole tokens, so that the phones N G are not NG. Otherwise they are of
     * characters, and match any segmentation. */
    bool by_tokens;
    bool spells_more_words; /* It spells a word of the model that the tokens alone could not. */
} ctck_lexicon;

/* Its text is not what its tokens write, as where they are phones. */
static inline bool is_respelled(const ctck_lexicon_entry *entry) {
    return entry->first_symbol < entry->end_symbol;
}

/* What a character is in the trie. A space between words is ' '. */
static inline uint32_t key_for(const ctck_lexicon *lexicon, ctck_symbol symbol) {
    return symbol & (CODE | ALONE | (lexicon->by_tokens ? INNER : 0));
}

static inline bool may_be_outer(const ctck_lexicon *lexicon, ctck_symbol symbol) {
    return symbol & PUNCTUATION && !(key_for(lexicon, symbol) & INNER);
}

/* `lexicon` starts zeroed, and is to be freed whatever happens. `lm` is null unless there is a
 * model over words. Without it, `words` is not read. */
ctck_status ctck_build_lexicon(ctck_lexicon *lexicon, const ctck_lexicon_file *file,
                               const ctck_word_model *words, const ctck_lm *lm,
                               ctck_extra_words *extra);
void ctck_free_lexicon(ctck_lexicon *lexicon, const ctck_context *context);
