#include "decoder/word_model.h"

#include "base/context.h"

typedef struct {
    ctck_text text;
    uint32_t word;
} entry;

typedef struct {
    ctck_word_model *words;
    ctck_speller *speller;
    const ctck_lm *lm;
    bool whole;
    LIST_OF(entry) entries;
    ctck_trie listed; /* The unigrams, if the entries are the model's own and there are any. */
    ctck_text_buffer buffer;
    int64_t known; /* Of the entries, those in the trie that pay no penalty. */
} builder;

static ctck_status list_own_words(builder *b) {
    for (uint32_t word = 0; word < ctck_ngram_summary_of(b->lm->model)->words; word++)
        if (is_ordinary_word(b->lm->model, word))
            TRY_APPEND(b->speller->context, b->entries,
                       (entry){text_of_word(b->lm->model, word), word});
    return CTCK_OK;
}

static ctck_status list_unigrams(builder *b, ctck_text unigrams) {
    for (entry e; !is_empty(e.text = ctck_take_listed_word(&unigrams));) {
        TRY(ctck_poll(b->speller->context));
        TRY(ctck_find_word(b->speller, b->lm, &b->buffer, e.text, &e.word));
        if (is_ordinary_word(b->lm->model, e.word))
            TRY_APPEND(b->speller->context, b->entries, e);
    }
    return CTCK_OK;
}

static void judge_cases(builder *b) {
    bool has_upper = false, has_lower = false;
    int64_t turkish = 0;
    for (int64_t i = 0; i < b->entries.count; i++) {
        ctck_text text = b->entries.items[i].text;
        turkish += ctck_is_turkish(text);
        /* Beside <unk> and <s>, some models list the likes of <NOISE>. */
        while (!is_empty(text) && text.end[-1] != '>' && text.end[-1] != ']') {
            uint32_t code = ctck_take_character(&text);
            has_upper |= ctck_to_lower(code) != code;
            has_lower |= ctck_to_upper(code) != code;
        }
    }
    b->words->ignores_case = !b->speller->vocabulary->verbatim && (!has_upper || !has_lower);
    b->speller->turkish = is_turkish_list(turkish, b->entries.count);
    b->words->turkish = b->speller->turkish &&
                        ctck_holds(&b->speller->vocabulary->alphabet,
                                   ctck_in_case_of(b->speller->vocabulary, DOTTED_CAPITAL_I));
}

static ctck_status descend(builder *b, ctck_trie *trie, ctck_text text, bool other_forms,
                           int32_t *node) {
    ctck_form_reader reader = reader_for(b->speller, text, other_forms);
    *node = 0;
    for (uint32_t code; ctck_take_written(&reader, &code);)
        TRY(ctck_descend(trie, b->speller->context, node, key_in_word(b->words, code)));
    return CTCK_OK;
}

static ctck_status mark_listed(builder *b, ctck_text unigrams) {
    TRY(ctck_start_trie(&b->listed, b->speller->context));
    for (ctck_text text; !is_empty(text = ctck_take_listed_word(&unigrams));) {
        TRY(ctck_poll(b->speller->context));
        for (int other = 0; other <= b->speller->vocabulary->has_other_forms; other++) {
            int32_t node;
            TRY(descend(b, &b->listed, text, other, &node));
            b->listed.nodes.items[node].value = 0;
        }
    }
    return CTCK_OK;
}

static bool is_listed(const builder *b, ctck_text text, bool other_forms) {
    if (!b->listed.nodes.count)
        return true;
    ctck_form_reader reader = reader_for(b->speller, text, other_forms);
    int32_t node = 0;
    for (uint32_t code; ctck_take_written(&reader, &code);)
        node = trie_child(&b->listed, node, key_in_word(b->words, code));
    return trie_value(&b->listed, node) != NO_VALUE;
}

static ctck_status flag_new_nodes(builder *b) {
    while (b->listed.nodes.count && b->lm->per_word &&
           b->words->unlisted.count < b->words->trie.nodes.count)
        TRY_APPEND(b->speller->context, b->words->unlisted, ONLY_UNLISTED_BELOW);
    return CTCK_OK;
}

/* Of entries that differ only in a case or a form that the vocabulary lacks, the likeliest is
 * chosen. An entry's other form gives way to any that came before. */
static ctck_status insert(builder *b, entry e, bool other_forms) {
    ctck_word_model *words = b->words;
    bool listed = is_listed(b, e.text, false) || is_listed(b, e.text, true);
    if (!listed && !b->lm->per_word)
        return CTCK_OK;
    int32_t node;
    TRY(descend(b, &words->trie, e.text, other_forms, &node));
    TRY(flag_new_nodes(b));
    b->known += listed;
    int32_t *value = &words->trie.nodes.items[node].value;
    if (*value != NO_VALUE &&
        (other_forms || unigram_of(b->lm, e.word) <= unigram_of(b->lm, (uint32_t)*value)))
        return CTCK_OK;
    *value = (int32_t)e.word;
    if (words->unlisted.items)
        words->unlisted.items[node] = listed ? 0 : UNLISTED | ONLY_UNLISTED_BELOW;
    return CTCK_OK;
}

static ctck_status add_entry(builder *b, entry e, bool other_forms) {
    ctck_speller *speller = b->speller;
    TRY(ctck_symbols_of_word(speller, e.text));
    int64_t begun = 0;
    for (int64_t i = 0; i < speller->symbols.count; i++)
        begun += (speller->symbols.items[i].symbol & BEGINS) != 0;
    if (!other_forms)
        ctck_count_entry(&b->words->coverage, b->lm->model, e.word, begun == 1);
    bool bare = bytes_of(core_of(speller->vocabulary, e.text)) == bytes_of(e.text);
    return bare && (b->whole || begun == 1) ? insert(b, e, other_forms) : CTCK_OK;
}

/* The word at this node pays no penalty, and is <unk> unless the model has it. */
static ctck_status waive_penalty(builder *b, int32_t node) {
    TRY(flag_new_nodes(b));
    int32_t *value = &b->words->trie.nodes.items[node].value;
    if (*value == NO_VALUE)
        *value = (int32_t)b->lm->unknown;
    if (b->words->unlisted.items)
        b->words->unlisted.items[node] = 0;
    return CTCK_OK;
}

/* The tokens may write it as several words, as they do a name with a dash, or one in Han. */
static ctck_status add_extra_spelling(builder *b, ctck_text text, int spelling, bool *spelled) {
    TRY(ctck_symbols_of_entry(b->speller, text, spelling));
    for (ctck_placed_symbols rest = symbols_in(b->speller), word; ctck_take_word(&rest, &word);) {
        int32_t node = 0;
        for (; word.begin < word.end; word.begin++)
            TRY(ctck_descend(&b->words->trie, b->speller->context, &node,
                             key_in_word(b->words, word.begin->symbol & CODE)));
        TRY(waive_penalty(b, node));
        *spelled = true;
    }
    return CTCK_OK;
}

static ctck_status add_extra_words(builder *b, ctck_extra_words *list) {
    for (ctck_text text; take_extra_word(b->speller->vocabulary, list, &text);) {
        TRY(ctck_poll(b->speller->context));
        bool spelled = false;
        for (int spelling = 0; spelling < SPELLINGS; spelling++)
            if (ctck_has_spelling(b->speller->vocabulary, text, spelling))
                TRY(add_extra_spelling(b, text, spelling, &spelled));
        if (!spelled)
            skip_extra_word(list);
        if (b->whole && !is_empty(text)) {
            int32_t node;
            TRY(descend(b, &b->words->trie, text, false, &node));
            TRY(waive_penalty(b, node));
        }
    }
    return CTCK_OK;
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
            double unigram = ctck_ngram_word_at(lm->model, word).unigram;
            best[node] = (float)larger(best[node], with_floor(lm, word, unigram));
            words->ceiling = larger(words->ceiling, ceiling_of(lm, word));
        }
        best[nodes[node].parent] = (float)larger(best[nodes[node].parent], best[node]);
        if (words->unlisted.items && !has_flag(words, (int32_t)node, ONLY_UNLISTED_BELOW))
            words->unlisted.items[nodes[node].parent] &= UNLISTED;
    }
    best[0] = 0;
    if (words->unlisted.items)
        words->unlisted.items[0] = 0;
    return CTCK_OK;
}

static ctck_status build(builder *b, const ctck_text *unigrams, ctck_extra_words *extra) {
    const ctck_vocabulary *vocabulary = b->speller->vocabulary;
    bool has_list = ctck_ngram_summary_of(b->lm->model)->has_word_list;
    b->words->complete = has_list || unigrams;
    if (b->words->complete) {
        if (b->lm->checked)
            TRY(ctck_check_has_words(b->lm->model, vocabulary));
        TRY(has_list ? list_own_words(b) : list_unigrams(b, *unigrams));
    }
    judge_cases(b);
    if (has_list && unigrams)
        TRY(mark_listed(b, *unigrams));
    TRY(ctck_start_trie(&b->words->trie, b->speller->context));
    for (int other = 0; other <= vocabulary->has_other_forms; other++)
        for (int64_t i = 0; i < b->entries.count; i++)
            TRY(add_entry(b, b->entries.items[i], other));
    if (unigrams && !b->known && b->lm->checked)
        return FAIL(CTCK_ERROR_VALUE, "unigrams has no word that lm knows and the vocabulary can "
                                      "spell" UNLESS_UNCHECKED);
    TRY(add_extra_words(b, extra));
    return find_look_aheads(b->words, b->speller->context, b->lm);
}

ctck_status ctck_build_word_model(ctck_word_model *words, ctck_speller *speller, const ctck_lm *lm,
                                  const ctck_text *unigrams, ctck_extra_words *extra, bool whole) {
    builder b = {words, speller, lm, .whole = whole};
    ctck_status status = build(&b, unigrams, extra);
    speller->turkish = false;
    ctck_release(speller->context, b.entries.items);
    ctck_free_trie(&b.listed, speller->context);
    ctck_release(speller->context, b.buffer.items);
    return status;
}

void ctck_free_word_model(ctck_word_model *words, const ctck_context *context) {
    ctck_free_trie(&words->trie, context);
    ctck_release(context, words->unigrams.items);
    ctck_release(context, words->unlisted.items);
    ctck_release(context, words->features.items);
    *words = (ctck_word_model){0};
}

/* The most that the end of a word earns. Asking the model pays only where many labels end one. */
static double bound_end(const ctck_word_model *words, const ctck_weights *weights,
                        const ctck_label_limits *limits, const ctck_word_state *state,
                        ctck_ngram_state context) {
    ctck_term term = term_at(words, &weights->lm, state->word, state->characters);
    return limits->begins_apart
               ? score_term(weights, &context, term, &(double){0})
               : weigh(weights, ceiling_of(&weights->lm, term.word), term.penalties);
}

void ctck_bound_word(const ctck_word_model *words, const ctck_weights *weights,
                     const ctck_label_limits *limits, const ctck_word_state *state,
                     ctck_ngram_state context, ctck_bound terms[2]) {
    terms[true] = plain_bound(0);
    if (weights->partial_word_penalty < 0) {
        double inner = state->word ? 0 : gain(-weights->word_bonus);
        terms[false] = plain_bound(limits->ends_within ? INFINITY : inner);
        if (state->word)
            terms[true] =
                plain_bound(bound_end(words, weights, limits, state, context) +
                            weights->word_bonus - partial_word_charge(words, weights, state));
        return;
    }
    if (state->word == NO_NODE) {
        double inner = weights->letter_penalty * state->punctuation;
        terms[false] = (ctck_bound){inner, gain(inner), 0};
        return;
    }
    /* The word becomes unknown, or stays in the trie, which gains nothing, or ends. */
    double charged = word_look_ahead(words, weights, state->word);
    double penalty = weights->unknown_penalty +
                     weights->letter_penalty * (state->characters + state->punctuation - 1);
    double unknown = weights->most_unknown + penalty, most = unknown;
    if (limits->ends_within || !state->word)
        most = weights->most_word + gain(penalty);
    terms[false] = (ctck_bound){unknown - charged, gain(most - charged),
                                features_at(&words->features, &words->trie, state->node)};
    if (state->word)
        terms[true] = plain_bound(bound_end(words, weights, limits, state, context) - charged);
}

ctck_bound ctck_word_term(const ctck_word_model *words, const ctck_weights *weights,
                          ctck_label_symbols label) {
    const ctck_symbol *at = label.begin;
    int64_t added = 0;
    for (; !label.apart && at < label.end && !(*at & BOUNDARY); at++)
        added = is_letter(*at) ? at + 1 - label.begin : added;
    double penalty =
        weights->partial_word_penalty < 0 ? 0 : weights->letter_penalty * (double)added;
    ctck_bound term = {penalty, gain(penalty), 0};
    for (int i = 0; !label.apart && i < first_letters(label); i++) {
        uint32_t key = key_in_word(words, label.begin[i] & CODE);
        term.features |= i ? second_feature(key) : first_features(key);
    }
    for (ctck_word_state state = {0}; at < label.end; at++)
        raise_bound(&term,
                    step_word(words, weights, &state, &(ctck_ngram_state){0}, *at, &(double){0}));
    return term;
}
