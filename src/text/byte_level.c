#include "text/byte_level.h"

#include "ctckit.h"
#include "text/roles.h"

/* The bytes that Latin-1 prints stand for themselves. The others take U+0100 and on, in order. */
static int in_gpt2(uint32_t code) {
    if (code < 0x100)
        return code < ' ' || (code >= 0x7F && code <= 0xA0) || code == 0xAD ? -1 : (int)code;
    if (code <= 0x120)
        return (int)code - 0x100;
    return code <= 0x142 ? (int)code - 0x121 + 0x7F : code == 0x143 ? 0xAD : -1;
}

/* The bytes that ASCII prints stand for themselves. The others take U+0100 and on, in order, less
 * the characters that SentencePiece's normalisation would change. */
static int in_icefall(uint32_t code) {
    static const uint32_t skipped[] = {0x132, 0x133, 0x13F, 0x140, 0x149, 0x17F};
    if (code < 0x100 || code > 0x1A6)
        return code == PIECE_CODE ? ' ' : code >= ' ' && code < 0x7F ? (int)code : -1;
    int byte = (int)code - (code < 0x120 ? 0x100 : 0x120 - 0x7F);
    for (size_t i = 0; i < sizeof skipped / sizeof *skipped; i++) {
        if (code == skipped[i])
            return -1;
        byte -= code > skipped[i];
    }
    return byte;
}

int ctck_byte_for(int64_t table, uint32_t code) {
    return table == CTCK_BYTES_GPT2 ? in_gpt2(code) : in_icefall(code);
}
