/* Comparing names, the same in every locale. */
#pragma once

static inline int ascii_lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : (unsigned char)c;
}

/* As strcmp, with A to Z taken for a to z. */
static inline int compare_ignoring_case(const char *a, const char *b) {
    while (*a && ascii_lower(*a) == ascii_lower(*b))
        a++, b++;
    return ascii_lower(*a) - ascii_lower(*b);
}
