/* Opening a model from a callback, memory or a path, as the kind that its first bytes show. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/context.h"
#include "base/sizes.h"
#include "base/status.h"
#include "base/workspace.h"
#include "lm/arpa/read.h"
#include "lm/kenlm/open.h"
#include "os/mapping.h"

enum { HEAD_BYTES = sizeof KENLM_START - 1 };

static bool is_kenlm(const void *data, size_t bytes) {
    return bytes >= HEAD_BYTES && !memcmp(data, KENLM_START, HEAD_BYTES);
}

static ctck_status begin(ctck_context *ours, const ctck_context *context,
                         ctck_ngram_model **model) {
    TRY(ctck_read_context(ours, context));
    return model ? CTCK_OK : FAIL(CTCK_ERROR_VALUE, "model is null");
}

typedef struct {
    const char *at;
    size_t left;
} memory;

static int64_t read_memory(void *source, void *buffer, size_t capacity) {
    memory *from = source;
    size_t bytes = from->left < capacity ? from->left : capacity;
    if (bytes) {
        memcpy(buffer, from->at, bytes);
        from->at += bytes;
        from->left -= bytes;
    }
    return (int64_t)bytes;
}

/* A source whose first bytes have been looked at, and are still to be given. */
typedef struct {
    ctck_byte_source *read;
    void *source;
    int64_t last; /* What it last returned. It is not asked again after its end or a failure. */
    memory head;
} peeked;

static int64_t read_peeked(void *source, void *buffer, size_t capacity) {
    peeked *from = source;
    if (from->head.left)
        return read_memory(&from->head, buffer, capacity);
    if (from->last > 0)
        from->last = from->read(from->source, buffer, capacity);
    return from->last = from->last > (int64_t)capacity ? -1 : from->last;
}

/* Whatever happens, `*block` is the caller's to release. */
static ctck_status read_whole(const ctck_context *context, peeked *from, char **block,
                              size_t *bytes) {
    enum { PART = 256 << 10 };
    for (size_t room = 0;;) {
        TRY(ctck_poll(context));
        if (room - *bytes < PART) {
            char *larger;
            room = size_add(room, size_add(room, PART));
            TRY(ctck_ngram_allocate(context, room, &larger));
            if (*block)
                memcpy(larger, *block, *bytes);
            ctck_release(context, *block);
            *block = larger;
        }
        int64_t more = read_peeked(from, *block + *bytes, PART);
        if (more <= 0)
            return more ? FAIL(CTCK_ERROR_VALUE, "reading failed") : CTCK_OK;
        *bytes += more;
    }
}

ctck_status ctck_ngram_read(const ctck_context *context,
                            int64_t (*read)(void *source, void *buffer, size_t capacity),
                            void *source, ctck_ngram_model **model) {
    ctck_context ours;
    TRY(begin(&ours, context, model));
    if (!read)
        return FAIL(CTCK_ERROR_VALUE, "read is null");
    char head[HEAD_BYTES], *block = NULL;
    size_t seen = 0, bytes = 0;
    peeked from = {read, source, .last = 1};
    while (seen < HEAD_BYTES && read_peeked(&from, head + seen, HEAD_BYTES - seen) > 0)
        seen += from.last;
    from.head = (memory){head, seen};
    if (!is_kenlm(head, seen))
        return ctck_arpa_read(&ours, read_peeked, &from, model);
    ctck_status status = read_whole(&ours, &from, &block, &bytes);
    if (status == CTCK_OK)
        return ctck_kenlm_open(&ours, (ctck_mapping){block, bytes}, false, model);
    ctck_release(&ours, block);
    return status;
}

ctck_status ctck_ngram_load_memory(const ctck_context *context, const void *text, size_t bytes,
                                   ctck_ngram_model **model) {
    ctck_context ours;
    TRY(begin(&ours, context, model));
    if (!text && bytes)
        return FAIL(CTCK_ERROR_VALUE, "text is null");
    if (!is_kenlm(text, bytes))
        return ctck_arpa_read(&ours, read_memory, &(memory){text, bytes}, model);
    char *block;
    TRY(ctck_ngram_allocate(&ours, bytes, &block));
    return ctck_kenlm_open(&ours, (ctck_mapping){memcpy(block, text, bytes), bytes}, false, model);
}

typedef struct {
    FILE *stream;
    int error;
} file;

static int64_t read_file(void *source, void *buffer, size_t capacity) {
    file *from = source;
    size_t bytes = fread(buffer, 1, capacity, from->stream);
    if (!ferror(from->stream))
        return (int64_t)bytes;
    from->error = errno;
    return -1;
}

static ctck_status load_file(const ctck_context *context, file *from, ctck_ngram_model **model) {
    ctck_mapping mapping;
    if (ctck_map_file(from->stream, &mapping)) {
        if (is_kenlm(mapping.data, mapping.bytes))
            return ctck_kenlm_open(context, mapping, true, model);
        ctck_unmap_file(mapping);
    }
    return ctck_ngram_read(context, read_file, from, model);
}

ctck_status ctck_ngram_load(const ctck_context *context, const char *path,
                            ctck_ngram_model **model) {
    ctck_context ours;
    TRY(begin(&ours, context, model));
    if (!path)
        return FAIL(CTCK_ERROR_VALUE, "path is null");
    file from = {ctck_open_file(path), 0};
    if (!from.stream)
        return FAIL(CTCK_ERROR_VALUE, "could not open %.300s: %s", path, strerror(errno));
    ctck_status status = load_file(&ours, &from, model);
    (void)fclose(from.stream);
    if (from.error)
        return FAIL(CTCK_ERROR_VALUE, "could not read %.300s: %s", path, strerror(from.error));
    return status;
}
