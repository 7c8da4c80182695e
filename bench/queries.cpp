// queries BINARY < SENTENCES prints the nanoseconds that a word takes, from its text to its score,
// in ctckit and then in KenLM. binaries.py runs it.
#include <chrono>
#include <cmath>
#include <iostream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "ctckit.h"
#include "lm/model.hh"

// Each ends in </s>, and starts with <s>, which is not scored.
using Sentences = std::vector<std::vector<const char *>>;

static double with_ctckit(const ctck_ngram_model *model, const Sentences &sentences) {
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

// The model's own class, so that no call is virtual.
template <class Model> static double with_kenlm(const Model &model, const Sentences &sentences) {
    double total = 0;
    for (const auto &words : sentences) {
        lm::ngram::State states[2] = {model.BeginSentenceState()};
        for (size_t i = 1; i < words.size(); i++)
            total += model.FullScore(states[1 - i % 2], model.GetVocabulary().Index(words[i]),
                                     states[i % 2]).prob;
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
    double least[2] = {INFINITY, INFINITY}, totals[2], words = 0;
    for (int turn = 0; turn < 10; turn++) {
        auto start = std::chrono::steady_clock::now();
        totals[turn % 2] = turn % 2 ? with_kenlm(theirs, sentences) : with_ctckit(ours, sentences);
        std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
        least[turn % 2] = std::min(least[turn % 2], time.count());
    }
    if (totals[0] != totals[1])
        throw std::runtime_error("the scores differ");
    for (const auto &sentence : sentences)
        words += sentence.size() - 1;
    std::cout << least[0] / words << " " << least[1] / words << "\n";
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
