#include "decoder/word_model.h"

static bool has_one_case(const ctck_ngram_model *model) {
    bool has_upper = false, has_lower = false;
    for (uint32_t word = 0; word < ctck_ngram_summary_of(model)->words; word++) {
        ctck_text text = text_of_word(model, word);
        /* Beside <unk> and <s>, some models list the likes of <NOISE>. */
        while (!is_empty(text) && text.end[-1] != '>' && text.end[-1] != ']') {
            uint32_t code = ctck_take_character(&text);
            has_upper |= ctck_to_lower(code) != code;
            has_lower |= ctck_to_upper(code) != code;
        }
    }
    return !has_upper || !has_lower;
}

/* Of entries that differ only in a case that the vocabulary lacks, the likeliest is chosen. */
static ctck_status insert(ctck_word_model *words, const ctck_speller *speller,
                          const ctck_ngram_model *model, uint32_t word) {
    int32_t node = 0;
    for (ctck_text text = text_of_word(model, word); !is_empty(text);) {
        uint32_t code = ctck_in_case_of(speller->vocabulary, ctck_take_character(&text));
        TRY(ctck_descend(&words->trie, speller->context, &node,
                         words->ignores_case ? ctck_to_lower(code) : code));
    }
    int32_t *value = &words->trie.nodes.items[node].value;
    if (*value == NO_VALUE || ctck_ngram_word_at(model, word).unigram >
                                  ctck_ngram_word_at(model, (uint32_t)*value).unigram)
        *value = (int32_t)word;
    return CTCK_OK;
}

static ctck_status add_entry(ctck_word_model *words, ctck_speller *speller,
                             const ctck_ngram_model *model, uint32_t word, bool whole) {
    ctck_text text = text_of_word(model, word);
    TRY(ctck_symbols_of_word(speller, text));
    int64_t begun = 0;
    for (int64_t i = 0; i < speller->symbols.count; i++)
        begun += (speller->symbols.items[i].symbol & BEGINS) != 0;
    ctck_count_entry(&words->coverage, model, word, begun == 1);
    bool bare = bytes_of(ctck_without_outer_punctuation(text)) == bytes_of(text);
    return bare && (whole || begun == 1) ? insert(words, speller, model, word) : CTCK_OK;
}

static ctck_status find_look_aheads(ctck_word_model *words, const ctck_context *context,
                                    const ctck_lm *lm) {
    const ctck_trie_node *nodes = words->trie.nodes.items;
    TRY(RESERVE(context, words->unigrams, words->trie.nodes.count));
    float *best = words->unigrams.items;
    words->ceiling = ceiling_of(lm, lm->unknown);
    for (int64_t node = 0; node < words->trie.nodes.count; node++)
        best[node] = -INFINITY;
    for (int64_t node = words->trie.nodes.count - 1; node > 0; node--) {
        if (nodes[node].value != NO_VALUE) {
            uint32_t word = (uint32_t)nodes[node].value;
            best[node] = (float)larger(best[node], ctck_ngram_word_at(lm->model, word).unigram);
            words->ceiling = larger(words->ceiling, ceiling_of(lm, word));
        }
        best[nodes[node].parent] = (float)larger(best[nodes[node].parent], best[node]);
    }
    best[0] = 0;
    return CTCK_OK;
}

ctck_status ctck_build_word_model(ctck_word_model *words, ctck_speller *speller, const ctck_lm *lm,
                                  bool whole) {
    const ctck_ngram_model *model = lm->model;
    TRY(ctck_check_has_words(model, speller->vocabulary));
    TRY(ctck_start_trie(&words->trie, speller->context));
    words->ignores_case = has_one_case(model);
    for (uint32_t word = 0; word < ctck_ngram_summary_of(model)->words; word++)
        if (is_ordinary_word(model, word))
            TRY(add_entry(words, speller, model, word, whole));
    return find_look_aheads(words, speller->context, lm);
}

void ctck_free_word_model(ctck_word_model *words, const ctck_context *context) {
    ctck_free_trie(&words->trie, context);
    ctck_release(context, words->unigrams.items);
    *words = (ctck_word_model){0};
}

double ctck_bound_word(const ctck_word_model *words, const ctck_weights *weights,
                       const ctck_label_limits *limits, const ctck_word_state *state,
                       ctck_ngram_state context, bool can_end) {
    double bound = 0, penalty = weights->unknown_penalty;
    if (state->word > 0) {
        /* It stays in the trie, which never gains, or becomes unknown, or ends. */
        double most = weights->most_unknown + penalty * state->characters;
        int32_t word = trie_value(&words->trie, state->word);
        if (can_end && limits->ends_within) {
            most = weights->most_word + gain(penalty) * state->characters;
        } else if (can_end && word != NO_VALUE) {
            /* Asking the model pays only where many labels end a word. */
            ctck_term term = {(uint32_t)word, 0};
            most = larger(most, limits->begins_within
                                    ? score_term(weights, &context, term, &(double){0})
                                    : weigh(weights, ceiling_of(&weights->lm, term.word), 0));
        }
        bound = gain(most - word_look_ahead(words, weights, state->word));
    }
    if (!state->word || (can_end && limits->begins_within))
        bound += gain(weights->most_word) * (double)(limits->words + 1);
    return bound + gain(penalty) * (double)(state->punctuation + limits->symbols);
}
