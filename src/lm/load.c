/* Reading a model from a path, and from memory. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/context.h"
#include "base/status.h"
#include "lm/arpa/read.h"

ctck_status ctck_ngram_read(const ctck_context *context, ctck_reader *read, void *source,
                            ctck_ngram_model **model) {
    ctck_context ours;
    TRY(ctck_read_context(&ours, context));
    if (!read || !model)
        return FAIL(CTCK_ERROR_VALUE, "%s is null", read ? "model" : "read");
    return ctck_arpa_read(&ours, read, source, model);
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

ctck_status ctck_ngram_load_memory(const ctck_context *context, const void *text, size_t bytes,
                                   ctck_ngram_model **model) {
    if (!text && bytes)
        return FAIL(CTCK_ERROR_VALUE, "text is null");
    return ctck_ngram_read(context, read_memory, &(memory){text, bytes}, model);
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

ctck_status ctck_ngram_load(const ctck_context *context, const char *path,
                            ctck_ngram_model **model) {
    if (!path)
        return FAIL(CTCK_ERROR_VALUE, "path is null");
    file from = {fopen(path, "rbe"), 0};
    if (!from.stream)
        return FAIL(CTCK_ERROR_VALUE, "could not open %.300s: %s", path, strerror(errno));
    ctck_status status = ctck_ngram_read(context, read_file, &from, model);
    (void)fclose(from.stream);
    if (from.error)
        return FAIL(CTCK_ERROR_VALUE, "could not read %.300s: %s", path, strerror(from.error));
    return status;
}
