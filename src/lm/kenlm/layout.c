#include "lm/kenlm/layout.h"

#include <inttypes.h>

#include "base/sizes.h"

#define MAKER "mmap lm http://kheafield.com/code "
#define VERSION MAKER "format version "

/* Every file starts so. The numbers show how its machine stores them: the floats 0, 1 and -0.5,
 * the 32-bit 1, 2^32 - 1 and 0, and a 64-bit 1. */
static const char START[] = VERSION "5\n\0\0\0\0\0"
                                    "\0\0\0\0"
                                    "\0\0\x80\x3f"
                                    "\0\0\0\xbf"
                                    "\1\0\0\0"
                                    "\xff\xff\xff\xff"
                                    "\0\0\0\0"
                                    "\1\0\0\0\0\0\0\0";

/* Places in the header. */
enum {
    ONE = 60,
    ORDER = 88,
    MULTIPLIER = 92,
    TYPE = 96,
    HAS_WORDS = 100,
    LAYOUT = 104,
    COUNTS = 108
};

enum { PROBING, REST_PROBING, TRIE, QUANTISED_TRIE, ARRAY_TRIE, QUANTISED_ARRAY_TRIE };

/* One load of 64 bits holds a field of this many, wherever in a byte it starts. */
enum { MAX_FIELD_BITS = 57, MAX_CODE_BITS = 25 };

typedef struct {
    const char *data;
    size_t bytes, used;
    uint32_t type;
    uint64_t counts[MAX_ORDER + 1];
    ctck_kenlm_layout *layout;
} reader;

/* It saturates. */
static size_t bytes_for(uint64_t count, size_t each) { return size_times(each, (int64_t)count); }

/* Takes the file's next bytes, which belong to `part`, or without one to the n-grams of `order`. */
static ctck_status take(reader *r, size_t bytes, const char *part, int order, const char **data) {
    if (bytes > r->bytes - r->used)
        return part ? FAIL_AS_CUT("%s", part) : FAIL_AS_CUT("%d-grams", order);
    *data = r->data + r->used;
    r->used += bytes;
    return CTCK_OK;
}

static bool starts_with(const reader *r, const char *text) {
    return r->bytes >= strlen(text) && !memcmp(r->data, text, strlen(text));
}

#define FAIL_TO_READ(format, ...)                                                                  \
    FAIL(CTCK_ERROR_VALUE,                                                                         \
         "the KenLM binary " format ": build it again from its ARPA file", ##__VA_ARGS__)

static ctck_status check_start(const reader *r) {
    if (!memcmp(r->data, START, r->bytes < ORDER ? r->bytes : ORDER))
        return CTCK_OK;
    if (starts_with(r, MAKER "incomplete"))
        return FAIL_TO_READ("is incomplete, as build_binary was interrupted");
    if (starts_with(r, VERSION)) {
        const char *number = r->data + strlen(VERSION);
        int digits = 0;
        while (digits < 9 && number + digits < r->data + r->bytes && number[digits] >= '0' &&
               number[digits] <= '9')
            digits++;
        if (digits > 1 || (digits && *number != '5'))
            return FAIL_TO_READ("has format version %.*s, and only version 5 is read", digits,
                                number);
    }
    if (r->bytes >= ORDER && u32_at(r->data + ONE) == __builtin_bswap32(u32_at(START + ONE)))
        return FAIL_TO_READ("has another byte order, that of a big-endian machine");
    return FAIL_TO_READ("is damaged at its start, or is from an old 32-bit KenLM");
}

static ctck_status check_version(const char *part, uint32_t found, uint32_t known) {
    if (found != known)
        return FAIL_TO_READ("has %s of version %" PRIu32 ", and only version %" PRIu32 " is read",
                            part, found, known);
    return CTCK_OK;
}

static ctck_status read_header(reader *r) {
    const char *header, *counts;
    TRY(check_start(r));
    TRY(take(r, COUNTS, "header", 0, &header));
    int order = r->layout->order = (unsigned char)header[ORDER];
    r->type = u32_at(header + TYPE);
    r->layout->is_trie = r->type >= TRIE;
    if (order > MAX_ORDER)
        return FAIL(CTCK_ERROR_VALUE, "the KenLM binary has order %d, past the limit of %d", order,
                    MAX_ORDER);
    if (order < 2 || (unsigned char)header[HAS_WORDS] > 1)
        return FAIL_AS_DAMAGED("its header makes no sense");
    if (r->type > QUANTISED_ARRAY_TRIE)
        return FAIL_TO_READ("has type %" PRIu32 ", and only the types 0 to 5 are read", r->type);
    TRY(check_version("tables", u32_at(header + LAYOUT), r->layout->is_trie));
    TRY(take(r, 8 * order + 4, "header", 0, &counts));
    for (int n = 1; n <= order; n++) {
        r->counts[n] = u64_at(counts + 8 * (n - 1));
        if (n == 1 ? !r->counts[n] || r->counts[n] >= INT32_MAX : r->counts[n] >> MAX_FIELD_BITS)
            return FAIL_AS_DAMAGED("it claims %" PRIu64 " %d-grams", r->counts[n], n);
    }
    return CTCK_OK;
}

static ctck_status take_table(reader *r, uint64_t count, uint32_t width, const char *part,
                              int order, ctck_kenlm_table *table) {
    table->count = count;
    table->width = width;
    return take(r, bytes_for(count, width), part, order, &table->data);
}

static ctck_status take_hash_table(reader *r, uint32_t width, const char *part, int order,
                                   ctck_kenlm_table *table) {
    /* The product is in single precision: in double, it can be one bucket less. */
    float multiplier = float_at(r->data + MULTIPLIER),
          product = multiplier * (float)r->counts[order];
    if (!(multiplier >= 1 && product < (float)low_bits(MAX_FIELD_BITS)))
        return FAIL_AS_DAMAGED("its hash tables have a multiplier of %g", multiplier);
    uint64_t buckets = max64((int64_t)r->counts[order] + 1, (int64_t)product);
    return take_table(r, buckets, width, part, order, table);
}

static ctck_status lay_out_probing(reader *r) {
    ctck_kenlm_layout *layout = r->layout;
    const char *head;
    TRY(take(r, 8, "vocabulary", 0, &head));
    TRY(check_version("a vocabulary", u32_at(head), 0));
    layout->words = u32_at(head + 4);
    /* The count lacks <unk> if the ARPA file did. */
    if (!layout->words || layout->words > r->counts[1] + 1)
        return FAIL_AS_DAMAGED("its vocabulary does not match its 1-grams");
    TRY(take_hash_table(r, 12, "vocabulary", 1, &layout->vocabulary));
    /* A rest cost follows the back-off. It serves only words whose context is still to come. */
    uint32_t weights = r->type == REST_PROBING ? 12 : 8;
    TRY(take_table(r, r->counts[1] + 1, weights, NULL, 1, &layout->tables[1]));
    for (int n = 2; n <= layout->order; n++)
        TRY(take_hash_table(r, 8 + (n < layout->order ? weights : 4), NULL, n, &layout->tables[n]));
    return CTCK_OK;
}

static ctck_status take_quantiser(reader *r) {
    ctck_kenlm_layout *layout = r->layout;
    const char *head;
    TRY(take(r, 8, "quantiser", 0, &head));
    TRY(check_version("a quantiser", (unsigned char)head[0], 2));
    layout->probability_bits = (unsigned char)head[1];
    layout->backoff_bits = (unsigned char)head[2];
    if (layout->probability_bits - 1 >= MAX_CODE_BITS || layout->backoff_bits - 1 >= MAX_CODE_BITS)
        return FAIL_AS_DAMAGED("its quantiser has codes of %" PRIu32 " and %" PRIu32 " bits",
                               layout->probability_bits, layout->backoff_bits);
    for (int n = 2; n <= layout->order; n++) {
        ctck_kenlm_table *table = &layout->tables[n];
        TRY(take(r, sizeof(float) << layout->probability_bits, "quantiser", 0,
                 &table->probabilities));
        if (n < layout->order)
            TRY(take(r, sizeof(float) << layout->backoff_bits, "quantiser", 0, &table->backoffs));
    }
    return CTCK_OK;
}

/* As many high bits leave the records as make the file smallest, up to a limit that it states. */
static ctck_status take_high_bits(reader *r, int order, ctck_kenlm_table *table) {
    size_t padding = -r->used % 8;
    const char *head, *rest;
    TRY(take(r, 2, NULL, order, &head));
    TRY(check_version("compressed pointers", (unsigned char)head[0], 0));
    int64_t records = (int64_t)r->counts[order] + 1, highest = (int64_t)r->counts[order + 1];
    int64_t whole = table->pointer_bits, least = INT64_MAX;
    for (int64_t high = 0; high <= min64(whole, (unsigned char)head[1]); high++) {
        int64_t bits = 64 * (highest >> (whole - high)) - records * high;
        if (bits < least) {
            least = bits;
            table->pointer_bits = whole - high;
        }
    }
    table->first_count = (highest >> table->pointer_bits) + 1;
    TRY(take(r, size_add(bytes_for(table->first_count, 8), 13), NULL, order, &rest));
    table->firsts = head + padding + 8;
    return CTCK_OK;
}

static ctck_status take_records(reader *r, int order) {
    ctck_kenlm_layout *layout = r->layout;
    ctck_kenlm_table *table = &layout->tables[order];
    table->count = r->counts[order];
    table->probability_at = layout->word_bits;
    table->width = layout->word_bits + layout->probability_bits;
    if (order < layout->order) {
        /* Codes are in the other order than floats. */
        table->backoff_at = table->backoffs ? layout->word_bits : table->width;
        table->probability_at += table->backoffs ? layout->backoff_bits : 0;
        table->pointer_at = table->width + layout->backoff_bits;
        table->pointer_bits = bit_length(r->counts[order + 1]);
        if (r->type >= ARRAY_TRIE)
            TRY(take_high_bits(r, order, table));
        table->width = table->pointer_at + table->pointer_bits;
    }
    /* One more record ends the last one's range, and 8 more bytes let a load start in any field. */
    uint64_t bits;
    bool huge = __builtin_mul_overflow(table->count + 1, table->width, &bits);
    return take(r, huge ? SIZE_MAX : bytes_for(bits / 8 + (bits % 8 != 0) + 8, 1), NULL, order,
                &table->data);
}

static ctck_status lay_out_trie(reader *r) {
    ctck_kenlm_layout *layout = r->layout;
    const char *head;
    TRY(take(r, bytes_for(r->counts[1] + 1, 8), "vocabulary", 0, &head));
    /* <unk> has no hash. */
    layout->vocabulary = (ctck_kenlm_table){.data = head + 8, .count = u64_at(head), .width = 64};
    if (layout->vocabulary.count >= r->counts[1])
        return FAIL_AS_DAMAGED("its vocabulary does not match its 1-grams");
    layout->words = layout->vocabulary.count + 1;
    layout->word_bits = bit_length(r->counts[1]);
    layout->probability_bits = 31;
    layout->backoff_bits = 32;
    if (r->type == QUANTISED_TRIE || r->type == QUANTISED_ARRAY_TRIE)
        TRY(take_quantiser(r));
    TRY(take_table(r, r->counts[1] + 2, 16, NULL, 1, &layout->tables[1]));
    for (int n = 2; n <= layout->order; n++)
        TRY(take_records(r, n));
    return CTCK_OK;
}

ctck_status ctck_kenlm_lay_out(ctck_mapping file, ctck_kenlm_layout *layout) {
    reader r = {.data = file.data, .bytes = file.bytes, .layout = layout};
    TRY(read_header(&r));
    TRY(layout->is_trie ? lay_out_trie(&r) : lay_out_probing(&r));
    /* What follows a model without its words, as in a DeepSpeech .scorer, is not ours. */
    layout->word_list = r.data[HAS_WORDS] ? r.data + r.used : NULL;
    return CTCK_OK;
}
