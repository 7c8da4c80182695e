#include "text/symbols.h"

ctck_symbol ctck_symbol_of(uint32_t code, bool by_token) {
    if (ctck_is_space(code))
        return SPACE | (code < 0x80 ? ' ' : code);
    if (ctck_is_punctuation(code))
        return code | PUNCTUATION | (by_token || ctck_is_opening(code) ? 0 : TRAILING);
    return code | (ctck_is_han_or_kana(code) ? ALONE : 0);
}

/* Reads the bytes that wait as one character, whether or not they make one. */
static int flush(ctck_cursor *cursor, ctck_symbol flags, ctck_symbol joint, ctck_symbol *to) {
    uint32_t code = ctck_take_character(&(ctck_text){cursor->bytes, cursor->bytes + cursor->count});
    cursor->count = 0;
    code = code == NO_CHARACTER || !code ? REPLACEMENT_CHARACTER : code;
    int count = read_whole_symbol(cursor, ctck_symbol_of(code, joint) | flags, to);
    return count + (joint ? read_whole_symbol(cursor, JOINT, to + count) : 0);
}

/* A second byte is held to the range that UTF-8 allows after the first, so that broken text has as
 * many replacement characters as other decoders give it. */
static bool continues(const ctck_cursor *cursor, ctck_symbol symbol) {
    uint8_t first = cursor->count == 1 ? (uint8_t)cursor->bytes[0] : 0, byte = symbol & 0xFF;
    int least = first == 0xE0 ? 0xA0 : first == 0xF0 ? 0x90 : 0x80;
    int most = first == 0xED ? 0x9F : first == 0xF4 ? 0x8F : 0xBF;
    return symbol & BYTE && byte >= least && byte <= most;
}

int ctck_read_symbol_with_bytes(ctck_cursor *cursor, ctck_symbol symbol, ctck_symbol *to) {
    int count = 0;
    if (cursor->count && !continues(cursor, symbol))
        count = flush(cursor, JOINED | BROKEN, symbol & BYTE ? symbol & JOINT : 0, to);
    if (!(symbol & BYTE))
        return count + read_whole_symbol(cursor, symbol, to + count);
    cursor->bytes[cursor->count++] = (char)(symbol & 0xFF);
    if (cursor->count >= utf8_length((uint8_t)cursor->bytes[0]))
        count += flush(cursor, cursor->count > 1 ? JOINED : 0, symbol & JOINT, to + count);
    return count;
}
