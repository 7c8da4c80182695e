// queries BINARY < SENTENCES prints the nanoseconds that a word takes, from its text to its score,
// in ctckit by the sentence, in ctckit by the word, and in KenLM. binaries.py runs it.
#include <algorithm>
#include <cstring>
#include <ctime>
#include <iostream>
#include <iterator>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

#include "ctckit.h"
#include "lm/model.hh"
extern "C" {
#include "lm/ngram.h"
}

// Each ends in </s>, and starts with <s>, which is not scored.
using Sentences = std::vector<std::vector<const char *>>;

static double by_sentence(const ctck_ngram_model *model, const Sentences &sentences) {
    double total = 0;
    std::vector<double> scores;
    for (const auto &words : sentences) {
        scores.resize(words.size());
        ctck_ngram_score(model, words.data(), words.size(), scores.data());
        for (size_t i = 1; i < words.size(); i++)
            total += scores[i];
    }
    return total;
}

// As a decoder asks, which cannot know the next word.
static double by_word(const ctck_ngram_model *model, const Sentences &sentences) {
    double total = 0;
    for (const auto &words : sentences) {
        ctck_ngram_state state = ctck_ngram_summary_of(model)->start;
        for (size_t i = 1; i < words.size(); i++) {
            uint32_t word = ctck_ngram_find(model, words[i], std::strlen(words[i]));
            total += ctck_ngram_step(model, state, word, &state);
        }
    }
    return total;
}

// The model's own class, so that no call is virtual.
template <class Model> static double with_kenlm(const Model &model, const Sentences &sentences) {
    double total = 0;
    for (const auto &words : sentences) {
        lm::ngram::State states[2] = {model.BeginSentenceState()};
        for (size_t i = 1; i < words.size(); i++) {
            lm::WordIndex word = model.GetVocabulary().Index(words[i]);
            total += model.FullScore(states[1 - i % 2], word, states[i % 2]).prob;
        }
    }
    return total;
}

template <class Model> static int compare(const char *path, const Sentences &sentences) {
    lm::ngram::Config quiet;
    quiet.messages = nullptr;
    Model theirs(path, quiet);
    ctck_ngram_model *ours;
    if (ctck_ngram_load(nullptr, path, &ours) != CTCK_OK)
        throw std::runtime_error(ctck_error_message());
    // The three ways take turns on different parts of the text, so that none warms another's cache.
    enum { WAYS = 3, PARTS = 50, ROUNDS = 3 };
    Sentences parts[PARTS];
    double least[WAYS][PARTS], totals[WAYS][PARTS], words = 0;
    for (size_t i = 0; i < sentences.size(); i++) {
        parts[i * PARTS / sentences.size()].push_back(sentences[i]);
        words += sentences[i].size() - 1;
    }
    for (int turn = 0; turn < ROUNDS * WAYS * PARTS; turn++) {
        int way = turn % WAYS, part = turn % PARTS;
        std::clock_t start = std::clock();
        totals[way][part] = way == 0   ? by_sentence(ours, parts[part])
                            : way == 1 ? by_word(ours, parts[part])
                                       : with_kenlm(theirs, parts[part]);
        double time = 1e9 * (std::clock() - start) / CLOCKS_PER_SEC;
        least[way][part] = turn < WAYS * PARTS ? time : std::min(least[way][part], time);
    }
    for (int way = 0; way < WAYS; way++) {
        if (!std::equal(totals[way], totals[way] + PARTS, totals[0]))
            throw std::runtime_error("the scores differ");
        std::cout << std::accumulate(least[way], least[way] + PARTS, 0.0) / words << "\n";
    }
    return 0;
}

int main(int, char **arguments) {
    std::vector<std::string> text(std::istream_iterator<std::string>(std::cin), {});
    Sentences sentences;
    for (const std::string &word : text) {
        if (word == "<s>")
            sentences.emplace_back();
        sentences.back().push_back(word.c_str());
    }
    using namespace lm::ngram;
    ModelType type;
    RecognizeBinary(arguments[1], type);
    return type == PROBING ? compare<ProbingModel>(arguments[1], sentences)
           : type == TRIE  ? compare<TrieModel>(arguments[1], sentences)
                           : compare<QuantArrayTrieModel>(arguments[1], sentences);
}
