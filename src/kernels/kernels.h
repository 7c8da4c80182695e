/* The inner loops, as operators see them. A kernel takes pointers and sizes; it neither allocates,
 * checks nor starts threads.
 *
 * Each source file here is compiled once per instruction set and precision, and exports one table.
 * Those in wide/ are compiled for float64 alone. Frames are handled a group at a time. Tables by
 * class keep a group's frames side by side, so that what would be a gather or a scatter within one
 * frame is a transpose across the group.
 */
#pragma once

#include "base/array.h"
#include "kernels/classify.h"
#include "simd/isa.h"

/* Bounds over all instruction sets, so that a workspace's size does not depend on which one runs.
 */
#define MAX_LANES 16
#define MIN_GROUP 8
#define MAX_GROUP 16

/* ---- Rows of scores ---- */

/* Up to this many classes, a vector holds one class of several frames. */
#define FEW_CLASSES 128

/* A gradient that no cache can hold is best written past the caches, which saves reading its lines
 * first. */
static inline bool worth_streaming(const ctck_array *scores, const ctck_array *grad) {
    if (!grad || grad->data == scores->data)
        return false;
    double all = (double)type_bytes(grad->type);
    for (int axis = 0; axis < grad->rank; axis++)
        all *= (double)grad->shape[axis];
    return all >= 32 << 20;
}

/* The classes that a target uses, with the blank, in ascending order. Each is a column of the
 * tables of emissions and posteriors. */
typedef struct {
    const int32_t *classes;
    int64_t count;
} ctck_columns;

typedef struct {
    ctck_rows scores;
    int frames; /* 1 to a group, unless the kernel says more. */
    int kind;
    int64_t classes;
    ctck_columns columns;
} ctck_frames;

typedef struct {
    /* Fills `emissions` with each column's probability, over a factor common to its frame, whose
     * logarithm goes to `shifts`, a group long. In float64, finite scores below -floor count as
     * -floor. A bad number gives a zero probability. */
    void (*emit)(const ctck_frames *frames, double floor, void *emissions, double *shifts);
} ctck_emission_kernels;

/* The frames' share of the loss, beside the lattice's: offset + ln(factor). It is NaN if they hold
 * a bad number. */
typedef struct {
    double offset, factor;
} ctck_loss_share;

typedef struct {
    ctck_frames frames;
    const double *shifts;
    void *posteriors; /* By column. Null without a gradient; otherwise it is overwritten. */
    ctck_rows grad;   /* May be the scores. */
    bool softmax_grad;
    bool streams;     /* See worth_streaming. */
    void *scratch;    /* A row of reals, past FEW_CLASSES. */
    int64_t next_row; /* From the last row to the one worth fetching early, in rows. */
} ctck_row_pass;

typedef struct {
    /* Reads every class of the frames, and writes their gradient. */
    ctck_loss_share (*pass)(const ctck_row_pass *pass);
} ctck_gradient_kernels;

/* ---- The lattice ----
 *
 * Position i of a target holds two states, the blank before label i and the label itself; position
 * L holds the last blank. A cell is the states of `lanes` positions, and a row is a frame's cells.
 */

/* Of a position's two states: each a mantissa and an exponent, or both in 32 bits when packed. */
#define POSITION_REALS 4
#define PACKED_POSITION_BYTES 8

/* Bytes for what crosses the edge of a tile, in a group of frames. */
#define EDGE_BYTES (MAX_GROUP * 2 * ALIGNMENT)

/* A run of cells, over a group of frames. Pointers by position refer to its first cell. */
typedef struct {
    bool backward;
    bool packed; /* Of `rows`, in float32 alone. */
    int frames;
    int64_t cells;
    void *state;            /* The row before the group, and then the one after it. */
    const int32_t *columns; /* Of each position's label. Index -1 is read too. */
    int32_t blank_column;
    const void *emissions;
    char *rows; /* A row for each frame, in the order of time. */
    int64_t row_bytes;
    int64_t next_table; /* Bytes from the emissions to those worth fetching early, or 0. */
    bool keeps_repeats; /* A label takes one frame, and needs no blank before an equal one. */
    /* A label that starts on the group's frame f adds delay_penalty * (middle - f) nats. */
    double delay_penalty, middle;
} ctck_tile;

/* mantissa * 2^exponent */
typedef struct {
    double mantissa, exponent;
} ctck_total;

/* Products over a group's frames: of the sum of each frame's emissions, and of their largest. */
typedef struct {
    double sums, largest;
} ctck_group_mass;

typedef struct {
    int lanes, group;

    /* Sets cells to zero. */
    void (*clear)(void *cells, int64_t count);
    /* Sets the blank at a position of a row to one. */
    void (*seed)(void *row, int64_t position);

    /* Runs the recursion, and fills `rows` unless it is null. If `joined`, `edge` holds what flows
     * in from the tile before this one. It gets what flows out. */
    void (*sweep)(const ctck_tile *tile, void *edge, bool joined);

    /* Neither product is below its true value, but for rounding, nor below 2^-frames. */
    ctck_group_mass (*mass)(const void *emissions, int64_t columns, int frames);
    /* Of cells as `sweep` leaves them, where a state is below 2^(exponent + 1): the largest
     * exponent, and the run of positions that holds every state whose exponent reaches `least`. */
    double (*top_exponent)(const void *cells, int64_t count);
    ctck_range (*positions_above)(const void *cells, int64_t count, double least);

    /* The total over all paths, from a tile of alpha and the beta of the next frame. `live` gets
     * the cells that have a state whose posterior passes `least`. */
    ctck_total (*meet)(const ctck_tile *alpha, const void *beta, double least, ctck_range *live);

    /* Runs the recursion against the `rows` of the other direction, and fills the table of
     * posteriors. `exponent` is the total's. Returns the live cells, as `meet`, at its last frame.
     */
    ctck_range (*combine)(const ctck_tile *tile, double exponent, double least, int64_t columns,
                          void *posteriors);

    /* Convert tables between the float64 row kernels and this lattice. */
    void (*import_emissions)(void *ours, const double *theirs, int64_t columns);
    void (*export_posteriors)(double *theirs, const void *ours, int64_t columns);
} ctck_lattice_kernels;

/* The exponents of float32 hold an item exactly if no state can grow by more bits than this, and
 * its total has no lower an exponent. docs/numerics.md derives both. */
#define FRAME_GROWTH 2.585 /* log2(6) */
#define FLOAT32_MOST_GROWTH (FRAME_GROWTH * 0x1p18)
#define FLOAT32_LEAST_EXPONENT (-0x1p21)

/* In float64, a total with a lower exponent is zero, and `floor` is at most this. */
#define FLOAT64_LEAST_EXPONENT (-8e299)
#define FLOAT64_DEEPEST_FLOOR 1e290

/* The recursion with each state's derivative beside it, in float64 alone. A cell is then twice as
 * large. Tables hold `group` doubles by column, and `slopes` are the derivatives of ln(emission).
 */
typedef struct {
    /* Sets a row to zero, but for the blank at a position. */
    void (*start)(void *row, int64_t cells, int64_t position);
    /* Forwards. `rows`, unless it is null, gets what flows into each frame. */
    void (*sweep)(const ctck_tile *tile, const double *slopes);
    /* Of the total, from the row after the last frame. */
    double (*exponent)(const void *row, int64_t labels);
    /* Backwards, against those `rows`. It adds each column's share of the total to `shares`, and to
     * `changes` the derivative of that share with its own frame's emissions held still. */
    void (*combine)(const ctck_tile *tile, const double *slopes, double exponent, double *shares,
                    double *changes);
} ctck_tangent_kernels;

/* ---- Searching and aligning ---- */

typedef struct {
    double max;      /* The largest score; for probabilities, its logarithm. */
    double log_best; /* The log-probability of that class. NaN for a bad number. */
    int32_t best;    /* The class, and the lowest on a tie. */
} ctck_summary;

typedef struct {
    /* Any number of frames; the columns are not used. */
    void (*summarise)(const ctck_frames *frames, ctck_summary *summaries);
} ctck_summary_kernels;

/* These two are in float64 alone. Their arrays of doubles are padded to MAX_LANES. */

/* Log-probabilities by prefix, for those that stay on a frame. */
typedef struct {
    int64_t count;
    const double *own, *inherited; /* Of paths that its last label may continue, or may start on. */
    const double *before;          /* Of all its paths, before this frame. */
    const int32_t *last;           /* That label. It is a class in the padding too. */
    const double *logs;            /* This frame's, by class. */
    int64_t blank_class;
    double *blank, *label,
        *total; /* Results: of paths that end in the blank, the label or either. */
} ctck_stay;

/* A prefix that may enter the beam. The kernels only move `order`. */
typedef struct {
    double key;
    uint64_t order;
} ctck_candidate;

#define MOST_PRESORTED 128

#define MOST_BOUND_PARTS 2

/* A prefix's or a label's term in the bound on a scorer's bonus: see ctc/search/bounds.h. */
typedef struct {
    double unmatched, matched;
    uint64_t features;
} ctck_bound;

typedef struct {
    double *unmatched, *matched;
    uint64_t *features;
} ctck_bounds;

typedef struct {
    /* logs = ln(probability) - shift, up to a term that the row's classes share. */
    void (*take_logs)(ctck_rows row, int64_t classes, int kind, double shift, double *logs);
    void (*stay)(const ctck_stay *stay);
    void (*exponentiate)(double *values, int64_t count);

    /* These list what is above a level, and return how many: classes by their logs; classes by
     * their logs plus their bounds with `prefix`; and prefixes by their bounds with `label`. Bounds
     * are summed over `parts`. `prefix` has two terms for each part, and the second is for labels
     * with the top bit of their features set. */
    int64_t (*classes_above)(const double *logs, int64_t classes, double level, int32_t *list);
    int64_t (*labels_above)(const double *logs, int parts, const ctck_bounds *labels,
                            int64_t classes, const ctck_bound *prefix, double level, int32_t *list);
    int64_t (*prefixes_above)(int parts, const ctck_bounds *prefixes, int64_t count,
                              const ctck_bound *label, double level, int32_t *list);

    /* These take candidates that are padded to MAX_LANES. The first returns a key that at least
     * `least` reach, and at most `most` unless keys are too close. `keys` is scratch. */
    double (*cutoff)(const ctck_candidate *items, int64_t count, int64_t least, int64_t most,
                     double *keys);
    /* Copies up to MOST_PRESORTED, highest key first. Keys closer than 2^-22 of their range
     * may be out of order. */
    void (*presort)(const ctck_candidate *items, int64_t count, ctck_candidate *sorted);
} ctck_beam_kernels;

/* The costs of a tile's gaps; see ctc/align/gaps.h. */
typedef struct {
    const int32_t *word_starts; /* By position: not 0 where a gap may open or close. */
    double opening, label;
    double frames[MAX_GROUP];
} ctck_tile_gaps;

typedef struct {
    int lanes, group;
    /* Fills a table of `group` doubles by column, with log-probabilities less the frame's best. */
    void (*emit)(const ctck_frames *frames, const ctck_summary *summaries, double *table);
    /* The forward recursion, with max for the sum. A cell is `lanes` blanks and then the labels.
     * Columns from `wildcard` on take any number of frames, even if the tile keeps repeats. */
    void (*sweep)(const ctck_tile *tile, int32_t wildcard);
    /* The same where repeats merge, for cells that go on with `lanes` gaps. */
    void (*sweep_gaps)(const ctck_tile *tile, const ctck_tile_gaps *gaps);
} ctck_viterbi_kernels;

/* ---- Finding a table ---- */

typedef struct {
    const ctck_emission_kernels *emission;
    const ctck_gradient_kernels *gradient;
    const ctck_lattice_kernels *lattice;
    const ctck_tangent_kernels *tangent;
    const ctck_summary_kernels *summary;
    const ctck_class_loss_kernels *class_loss;
    const ctck_select_kernels *select;
    const ctck_beam_kernels *beam;
    const ctck_viterbi_kernels *viterbi;
    const struct ctck_prefix_kernels *prefix;
} ctck_kernels;

/* `real_bytes` is 4 or 8. */
const ctck_kernels *ctck_kernels_for(ctck_isa isa, int64_t real_bytes);

static inline const ctck_kernels *kernels_for_type(ctck_isa isa, int type) {
    return ctck_kernels_for(isa, type_bytes(real_type_for(type)));
}
