#include "check.h"

#include <math.h>
#include <string.h>
#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#endif

#include "os/mapping.h"

static uint64_t random_state;

void fail_test(void) {
    printf("\n");
    (void)fflush(stdout);
    _Exit(1);
}

void skip_test(const char *reason) {
    printf("skipped: %s\n", reason);
    exit(77);
}

void start_test(void) {
    const char *seed = getenv("CTCKIT_TEST_SEED");
    random_state = seed ? strtoull(seed, NULL, 10) : 1;
    printf("seed %llu\n", (unsigned long long)random_state);
    (void)fflush(stdout);
    if (ctck_choose_isa(&(ctck_isa){0}) != CTCK_OK)
        skip_test(ctck_error_message());
}

double random_unit(void) {
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (double)(random_state >> 11) * 0x1p-53;
}

int64_t random_below(int64_t count) { return (int64_t)(random_unit() * (double)count); }

double random_normal(void) {
    double radius = sqrt(-2 * log(1 - random_unit()));
    return radius * cos(2 * M_PI * random_unit());
}

static struct {
    char *start;
    size_t bytes;
} mappings[64];
static int mapping_count;

/* A multiple of every system's page. */
enum { GUARD = 64 << 10 };

static bool forbid(char *guard) {
#ifdef _WIN32
    return VirtualProtect(guard, GUARD, PAGE_NOACCESS, &(DWORD){0});
#else
    return mprotect(guard, GUARD, PROT_NONE) == 0;
#endif
}

void *guarded(int64_t bytes) {
    size_t room = (size_t)round_up(bytes, GUARD);
    char *start = ctck_map_pages(room + 2 * (size_t)GUARD);
    CHECK(start && mapping_count < 64 && forbid(start) && forbid(start + GUARD + room),
          "no buffer of %lld bytes", (long long)bytes);
    mappings[mapping_count].start = start;
    mappings[mapping_count++].bytes = room + 2 * (size_t)GUARD;
    return memset(start + GUARD + room - bytes, 0xff, (size_t)bytes);
}

void free_guarded(void) {
    while (mapping_count--)
        ctck_unmap_pages(mappings[mapping_count].start, mappings[mapping_count].bytes);
    mapping_count = 0;
}

static int fraction_bits(int type) { return type == CTCK_FLOAT16 ? 10 : 7; }

double get_number(int type, const void *data, int64_t index) {
    if (type == CTCK_FLOAT64)
        return ((const double *)data)[index];
    if (type == CTCK_FLOAT32)
        return ((const float *)data)[index];
    int bits = ((const uint16_t *)data)[index], places = fraction_bits(type);
    int top = 0x7fff >> places, exponent = (bits & 0x7fff) >> places;
    int fraction = bits & ((1 << places) - 1);
    double size = exponent == top ? (fraction ? NAN : INFINITY)
                  : exponent      ? ldexp(fraction + (1 << places), exponent - top / 2 - places)
                                  : ldexp(fraction, 1 - top / 2 - places);
    return bits >> 15 ? -size : size;
}

void set_number(int type, void *data, int64_t index, double value) {
    if (type == CTCK_FLOAT64) {
        ((double *)data)[index] = value;
    } else if (type == CTCK_FLOAT32) {
        ((float *)data)[index] = (float)value;
    } else {
        int places = fraction_bits(type), top = 0x7fff >> places, bias = top / 2;
        int64_t bits = (top << places) + (isnan(value) != 0);
        if (isfinite(value)) {
            int exponent = (int)max64(value == 0 ? -bias : ilogb(value), 1 - bias);
            int64_t steps = (int64_t)rint(ldexp(fabs(value), places - exponent));
            bits = min64(((int64_t)(exponent + bias - 1) << places) + steps, bits);
        }
        ((uint16_t *)data)[index] = (uint16_t)(bits | (signbit(value) ? 0x8000 : 0));
    }
}

double rounding_of(int type) {
    return type == CTCK_FLOAT64   ? 0x1p-53
           : type == CTCK_FLOAT32 ? 0x1p-24
                                  : ldexp(1, -fraction_bits(type) - 1);
}

size_t least_workspace(void) {
    const char *message = strstr(ctck_error_message(), "least workspace");
    CHECK(message, "%s", ctck_error_message());
    return strtoull(strstr(message, " is ") + 4, NULL, 10);
}
