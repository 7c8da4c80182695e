#include "reference.h"

#include <math.h>
#include <string.h>

/* mantissa * 2^exponent */
typedef struct {
    double mantissa;
    int64_t exponent;
} wide;

static double over(wide x, int64_t exponent) {
    return x.mantissa == 0 ? 0 : ldexp(x.mantissa, (int)max64(x.exponent - exponent, -2000));
}

static wide plus(wide a, wide b) {
    if (a.mantissa == 0 || b.mantissa == 0)
        return a.mantissa == 0 ? b : a;
    int64_t top = max64(a.exponent, b.exponent);
    return (wide){over(a, top) + over(b, top), top};
}

static wide times(wide a, wide b) {
    int shift;
    double mantissa = frexp(a.mantissa * b.mantissa, &shift);
    return (wide){mantissa, a.exponent + b.exponent + shift};
}

static double score(const problem *p, int64_t frame, int64_t class) {
    return get_number(p->type, p->scores, frame * p->classes + class);
}

static wide weight(const problem *p, int64_t frame, int64_t class) {
    double x = score(p, frame, class);
    if (p->kind == CTCK_PROBS || x == -INFINITY)
        return times((wide){fmax(x, 0), 0}, (wide){1, 0});
    double n = floor(x / M_LN2);
    return (wide){exp(fma(-n, M_LN2, x) - n * 2.3190468138462996e-17), (int64_t)n};
}

static double log_sum(const problem *p, int64_t frame, double *top) {
    double sum = 0;
    *top = -INFINITY;
    for (int64_t class = 0; class < p->classes; class++)
        *top = fmax(*top, score(p, frame, class));
    for (int64_t class = 0; class < p->classes; class++)
        sum += exp(score(p, frame, class) - *top);
    return log(sum);
}

void reference_probabilities(const problem *p, int64_t frame, double *row) {
    double top = 0, shift = p->kind == CTCK_LOGITS ? log_sum(p, frame, &top) : 0;
    for (int64_t class = 0; class < p->classes; class++) {
        double x = score(p, frame, class);
        row[class] = p->kind == CTCK_PROBS ? x : exp(x - top - shift);
    }
}

static int64_t class_of(const problem *p, int64_t state) {
    return state % 2 ? p->target[state / 2] : p->blank;
}

/* From the states at `state`, `state + step` and, past a blank, `state + 2 step`. */
static wide inflow(const problem *p, const wide *row, int64_t state, int step) {
    int64_t near = state + step, far = near + step, last = 2 * p->labels;
    wide sum = row[state];
    if (near >= 0 && near <= last)
        sum = plus(sum, row[near]);
    if (far >= 0 && far <= last && class_of(p, far) != class_of(p, state))
        sum = plus(sum, row[far]);
    return sum;
}

double reference_loss(const problem *p, double *posteriors) {
    int64_t states = 2 * p->labels + 1;
    wide *alpha =
        calloc((size_t)((p->frames + 3) * states + p->frames * p->classes), sizeof *alpha);
    CHECK(alpha, "no memory");
    wide *beta = alpha + (p->frames + 1) * states, *next = beta + states, *weights = next + states;
    alpha[0] = beta[states - 1] = (wide){1, 0};
    for (int64_t i = 0; i < p->frames * p->classes; i++)
        weights[i] = weight(p, i / p->classes, i % p->classes);
    for (int64_t t = 0; t < p->frames; t++)
        for (int64_t s = 0; s < states; s++)
            alpha[(t + 1) * states + s] = times(inflow(p, alpha + t * states, s, -1),
                                                weights[t * p->classes + class_of(p, s)]);
    wide total = inflow(p, alpha + p->frames * states, states - 1, -1);

    double loss = -log(total.mantissa) - (double)total.exponent * M_LN2;
    memset(posteriors, 0, (size_t)(p->frames * p->classes) * sizeof *posteriors);
    for (int64_t t = p->frames - 1; t >= 0 && total.mantissa > 0; t--) {
        for (int64_t s = 0; s < states; s++) {
            int64_t at = t * p->classes + class_of(p, s);
            wide after = inflow(p, beta, s, 1);
            posteriors[at] +=
                over(times(alpha[(t + 1) * states + s], after), total.exponent) / total.mantissa;
            next[s] = times(after, weights[at]);
        }
        memcpy(beta, next, (size_t)states * sizeof *beta);
        if (p->kind == CTCK_LOGITS) {
            double top, rest = log_sum(p, t, &top);
            loss += top + rest;
        }
    }
    free(alpha);
    return loss;
}

problem random_problem(int type, int kind, int64_t frames, int64_t classes, int64_t labels,
                       double scale) {
    problem p = {type, kind, frames, classes, labels, random_below(classes), NULL, NULL};
    p.scores = guarded(frames * classes * type_bytes(type));
    p.target = guarded(labels * (int64_t)sizeof *p.target);
    for (int64_t i = 0; i < frames * classes; i++) {
        double x = scale * random_normal();
        set_number(type, p.scores, i,
                   kind == CTCK_LOGITS  ? x
                   : kind == CTCK_PROBS ? exp(-fabs(x))
                                        : -fabs(x));
    }
    for (int64_t i = 0; i < labels; i++)
        p.target[i] = (int32_t)((p.blank + 1 + random_below(classes - 1)) % classes);
    return p;
}

void check_against_reference(const problem *p) {
    bool exact = p->type == CTCK_FLOAT64;
    int real = exact ? CTCK_FLOAT64 : CTCK_FLOAT32;
    int64_t count = p->frames * p->classes;
    ctck_array scores = ctck_array_3d(p->scores, p->type, 1, p->frames, p->classes);
    ctck_array target = ctck_array_2d(p->target, CTCK_INT32, 1, p->labels);
    ctck_array loss = ctck_array_1d(guarded(type_bytes(real)), real, 1);
    ctck_array grad =
        ctck_array_3d(guarded(count * type_bytes(real)), real, 1, p->frames, p->classes);
    ctck_loss_options options = {
        .size = sizeof options, .blank = p->blank, .kind = p->kind, .softmax_grad = 1};
    CHECK_OK(ctck_ctc_loss(NULL, &options, &scores, &target, NULL, NULL, &loss, &grad, NULL));

    double *posteriors = guarded(count * 8), *row = guarded(p->classes * 8);
    double expected = reference_loss(p, posteriors), found = get_number(real, loss.data, 0);
    double bound =
        exact ? 1e-9 * fmax(1, fabs(expected)) : 1e-6 * fabs(expected) + 1e-7 * (double)p->frames;
    CHECK(isinf(expected) ? found == expected : fabs(found - expected) <= bound,
          "loss %.12g, not %.12g", found, expected);
    for (int64_t t = 0; t < p->frames; t++) {
        reference_probabilities(p, t, row);
        for (int64_t class = 0, i = t * p->classes; class < p->classes; class++, i++) {
            double error =
                get_number(real, grad.data, i) - (isinf(expected) ? 0 : row[class] - posteriors[i]);
            CHECK(fabs(error) <= (exact                ? 1e-9
                                  : p->frames <= 20000 ? 2e-5
                                                       : 1e-4),
                  "off by %g on frame %d", error, (int)t);
        }
    }
}
