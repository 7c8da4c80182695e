/* The accuracy bounds on real models' scores, for the instruction sets that Python does not reach.
 */
#include <dirent.h>
#include <string.h>

#include "reference.h"

/* The reference keeps a whole lattice, so it takes the start of a long read. */
#define MOST_FRAMES 3000

static FILE *open_with_header(const char *path, char *header, size_t capacity) {
    FILE *file = fopen(path, "rb");
    CHECK(file, "cannot open %s", path);
    header[fread(header, 1, capacity - 1, file)] = 0;
    return file;
}

static char *after(const char *text, const char *key) {
    char *found = strstr(text, key);
    CHECK(found, "no %s", key);
    return found + strlen(key);
}

static problem load(char *path) {
    char text[2048];
    FILE *file = open_with_header(path, text, sizeof text);
    problem p = {.type = CTCK_FLOAT32};
    char *shape = after(text + 10, "'shape': (");
    p.frames = min64(strtol(shape, &shape, 10), MOST_FRAMES);
    p.classes = strtol(shape + 1, NULL, 10);
    p.scores = guarded(p.frames * p.classes * 4);
    CHECK(fseek(file, after(text + 10, "\n") - text, SEEK_SET) == 0, "seek");
    CHECK(fread(p.scores, (size_t)p.classes * 4, (size_t)p.frames, file) == (size_t)p.frames,
          "short");
    (void)fclose(file);

    char about[1024];
    (void)snprintf(about, sizeof about, "%.*s.json", (int)strlen(path) - 4, path);
    (void)fclose(open_with_header(about, text, sizeof text));
    p.blank = strtol(after(text, "\"blank\": "), NULL, 10);
    p.kind = *after(text, "\"kind\": \"") == 'p' ? CTCK_PROBS : CTCK_LOGITS;
    return p;
}

static void take_best_path(problem *p) {
    p->target = guarded(p->frames * 4);
    for (int64_t t = 0, before = p->blank; t < p->frames; t++) {
        const float *row = (const float *)p->scores + t * p->classes;
        int32_t best = 0;
        for (int32_t class = 1; class < p->classes; class++)
            best = row[class] > row[best] ? class : best;
        if (best != p->blank && best != before)
            p->target[p->labels++] = best;
        before = best;
    }
}

int main(int count, char **arguments) {
    start_test();
    char path[1024];
    int folder_length = snprintf(path, sizeof path, "%s/emissions/", arguments[count - 1]),
        files = 0;
    DIR *folder = opendir(path);
    if (!folder)
        skip_test("the real data is absent");
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!strstr(entry->d_name, ".npy"))
            continue;
        (void)snprintf(path + folder_length, sizeof path - folder_length, "%s", entry->d_name);
        printf("%s\n", path);
        files++;
        problem p = load(path);
        take_best_path(&p);
        check_against_reference(&p);
        p.labels /= 2; /* The model is now confident and wrong. */
        check_against_reference(&p);
        free_guarded();
    }
    closedir(folder);
    CHECK(files, "no scores in %s", path);
    return 0;
}
