#include "lm/arpa/lines.h"

#include <string.h>

#include "base/context.h"
#include "base/workspace.h"
#include "lm/arpa/fields.h"

#define CHUNK_BYTES ((size_t)256 << 10)
#define BOM "\xef\xbb\xbf"
enum { FORMAT_BYTES = 64 };

/* Turns each CRLF and CR into LF, and returns the new end. */
static char *unify_line_ends(ctck_lines *lines, char *from, const char *end) {
    char *to = from;
    for (; from < end; from++) {
        char c = *from;
        if (c != '\n' || !lines->after_return)
            *to++ = c == '\r' ? '\n' : c;
        lines->after_return = c == '\r';
    }
    return to;
}

/* What is left is at most a line. */
static ctck_status read_more(ctck_lines *lines) {
    TRY(ctck_poll(lines->context));
    size_t left = lines->end - lines->at;
    if (lines->at != lines->buffer)
        lines->at = memmove(lines->buffer, lines->at, left);
    char *fresh = lines->at + left;
    int64_t bytes = lines->read(lines->source, fresh, CHUNK_BYTES);
    if (bytes < 0 || bytes > (int64_t)CHUNK_BYTES)
        return FAIL_AT(lines->number + 1, "reading failed");
    lines->exhausted = !bytes;
    lines->end = lines->after_return || memchr(fresh, '\r', bytes)
                     ? unify_line_ends(lines, fresh, fresh + bytes)
                     : fresh + bytes;
    const char *last = lines->end;
    while (last > fresh && last[-1] != '\n')
        last--;
    while (last > fresh && (last[-1] == '\n' || is_space(last[-1])))
        last--;
    lines->whole_end = last > fresh ? last : lines->buffer;
    return CTCK_OK;
}

ctck_status ctck_lines_open(ctck_lines *lines) {
    lines->buffer = ctck_allocate(lines->context, MAX_LINE_BYTES + CHUNK_BYTES);
    if (!lines->buffer)
        return FAIL(CTCK_ERROR_MEMORY, "could not allocate a buffer for reading");
    lines->at = lines->end = lines->buffer;
    while (lines->end - lines->at < FORMAT_BYTES && !lines->exhausted)
        TRY(read_more(lines));
    if ((size_t)(lines->end - lines->at) >= strlen(BOM) && !memcmp(lines->at, BOM, strlen(BOM)))
        lines->at += strlen(BOM);
    return CTCK_OK;
}

ctck_status ctck_lines_next(ctck_lines *lines, const char **line) {
    for (size_t searched = 0;;) {
        size_t left = lines->end - lines->at;
        char *stop = memchr(lines->at + searched, '\n', left - searched);
        searched = stop ? (size_t)(stop - lines->at) : left;
        if (searched > MAX_LINE_BYTES)
            return FAIL_AT(lines->number + 1, "it is longer than the limit of 1 MiB");
        if (stop) {
            *line = past_spaces(lines->at);
            lines->at = stop + 1;
            lines->number++;
            searched = 0;
            if (*line != stop)
                return CTCK_OK;
        } else if (!lines->exhausted) {
            TRY(read_more(lines));
        } else if (left) {
            *lines->end++ = '\n';
            lines->unfinished = true;
        } else {
            *line = NULL;
            return CTCK_OK;
        }
    }
}

void ctck_lines_close(ctck_lines *lines) { ctck_release(lines->context, lines->buffer); }
