/* The lines of a text that comes from a read callback. They may end in LF, CRLF or CR. */
#pragma once

#include "lm/model.h"

#define MAX_LINE_BYTES ((size_t)1 << 20)

typedef struct {
    const ctck_context *context;
    ctck_byte_source *read;
    void *source;

    char *buffer, *at, *end; /* [at, end) has been read, and not yet taken. */
    const char *whole_end;   /* Of the last line in the buffer that is whole and not blank. */
    int64_t number;          /* Of the line last taken, from 1. */
    bool after_return, exhausted;
    bool unfinished; /* The line last taken is the text's last, and had no end. */
} ctck_lines;

/* The first three fields are set and the others zero. It skips a UTF-8 BOM, and reads enough to
 * tell a format by. Whatever happens, ctck_lines_close follows. */
ctck_status ctck_lines_open(ctck_lines *lines);

/* Takes the next line that is not blank, or null after the last. It starts at its first field, ends
 * in '\n', and lasts until the next call. */
ctck_status ctck_lines_next(ctck_lines *lines, const char **line);

/* Whether the lines taken so far will outlast the next call too. */
static inline bool lines_will_stay(const ctck_lines *lines) { return lines->at < lines->whole_end; }

void ctck_lines_close(ctck_lines *lines);
