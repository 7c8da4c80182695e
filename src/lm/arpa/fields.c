#include "lm/arpa/fields.h"

#include <math.h>

/* Those that a double holds exactly. */
static const double POWERS_OF_TEN[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* Below this, another digit fits in 63 bits. Later digits are far beyond a float's. */
#define ROOM_FOR_DIGIT INT64_C(100000000000000000)

/* Beyond any double's, even with a line's worth of digits. */
#define HUGE_EXPONENT 10000000

/* The byte after a field is no part of a number, so each loop stops inside the line. */
double ctck_field_number(ctck_field field) {
    const char *at = field.text, *end = at + field.length;
    double sign = *at == '-' ? -1 : 1;
    at += *at == '-' || *at == '+';
    if (!is_digit(*at) && !(*at == '.' && is_digit(at[1]))) {
        ctck_field rest = {at, (size_t)(end - at)};
        return field_is(rest, "inf") || field_is(rest, "infinity") ? sign * INFINITY : NAN;
    }
    int64_t digits = 0, exponent = 0;
    for (; is_digit(*at); at++)
        if (digits < ROOM_FOR_DIGIT)
            digits = digits * 10 + (*at - '0');
        else
            exponent++;
    if (*at == '.')
        for (at++; is_digit(*at); at++)
            if (digits < ROOM_FOR_DIGIT) {
                digits = digits * 10 + (*at - '0');
                exponent--;
            }
    if (*at == 'e' || *at == 'E') {
        bool negative = *++at == '-';
        at += *at == '-' || *at == '+';
        if (!is_digit(*at))
            return NAN;
        int64_t written = 0;
        for (; is_digit(*at); at++)
            if (written < HUGE_EXPONENT)
                written = written * 10 + (*at - '0');
        exponent += negative ? -written : written;
    }
    if (at != end)
        return NAN;
    if (exponent <= 0 && exponent >= -22)
        return sign * (double)digits / POWERS_OF_TEN[-exponent];
    return digits ? sign * (double)digits * pow(10, (double)exponent) : 0;
}
