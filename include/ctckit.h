/* ctckit: the CTC loss, search and alignment, and the classification operators beside them.
 *
 * This header is the reference manual of the C interface. It is valid C99 and C++.
 *
 * Letters: B items, T frames, C classes, L labels. Limits: C <= 2^24; B, T and L < 2^31.
 *
 * Every function may be called from many threads at once, and in the child of a fork. None prints,
 * exits or aborts, and each leaves the floating-point mode as it found it.
 *
 * A struct whose first field is `size` may grow in a later release. Zero it, set `size` to its
 * sizeof, and then set the fields that you need: zero is always the default. CTCK_INIT does the
 * first two steps, and a null pointer stands for a struct of defaults. Where 0 is a value to
 * choose, and the default is another, the field is a pointer to the value. It is read during the
 * call alone.
 */
#ifndef CTCKIT_H
#define CTCKIT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CTCK_VERSION "0.2.0"

#if defined(__GNUC__) && !defined(_WIN32) && !defined(CTCK_API)
#define CTCK_API __attribute__((visibility("default")))
#elif !defined(CTCK_API)
#define CTCK_API
#endif

/* ctck_context context = CTCK_INIT(ctck_context); */
#ifdef __cplusplus
#define CTCK_INIT(type)                                                                            \
    ([] {                                                                                          \
        type value{};                                                                              \
        value.size = sizeof value;                                                                 \
        return value;                                                                              \
    }())
#else
#define CTCK_INIT(type) {.size = sizeof(type)}
#endif

/* Where pointers take 4 bytes and int64_t is aligned to 8, some structs have 4 spare bytes. This
 * names them, so that no later field lies within an older `size`, and CTCK_INIT zeroes them. */
#if UINTPTR_MAX == UINT32_MAX && !defined(__i386__)
#define CTCK_PADDING(name) uint32_t name;
#else
#define CTCK_PADDING(name)
#endif

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum ctck_status {
    CTCK_OK = 0,
    CTCK_ERROR_VALUE = 1,     /* A bad argument. Nothing was written. */
    CTCK_ERROR_TYPE = 2,      /* An array of the wrong type or device. Nothing was written. */
    CTCK_ERROR_MEMORY = 3,    /* An allocation failed. Nothing was written, except by a search. */
    CTCK_ERROR_CANCELLED = 4, /* The context's `cancelled` said so. The outputs are unspecified. */
    /* A search on the CPU or an alignment met a bad number; see CTCK_ITEM_BAD_NUMBER. The message
     * names the first item and frame. The other items' outputs are complete. */
    CTCK_ERROR_BAD_NUMBER = 5,
    CTCK_ERROR_DEVICE = 6 /* No back end or no driver for an array on a GPU, or CUDA failed. */
} ctck_status;

/* The cause of this thread's latest failure, valid until its next one. */
CTCK_API const char *ctck_error_message(void);

/* ---- The library and the machine ------------------------------------------------------------- */

typedef struct ctck_info {
    size_t size;
    const char *version; /* CTCK_VERSION of the library that is loaded. */
    const char *isa;     /* "avx512", "avx2", "neon" or "portable". */
    int32_t threads;     /* The default number of threads. */
    int32_t cuda;        /* 1 if arrays on CTCK_DEVICE_CUDA are accepted. Asking starts CUDA. */
} ctck_info;

/* The instruction set is the best that the processor has, unless the environment variable
 * CTCKIT_ISA names another at the first call. If that one is unknown or cannot run here, this
 * function and every operator fail.
 *
 * The default number of threads is CTCKIT_NUM_THREADS, else OMP_NUM_THREADS, else the number of
 * CPUs that the process may run on, within its control group's CPU quota. It is at most 1024.
 */
CTCK_API ctck_status ctck_get_info(ctck_info *info);

/* ---- Arrays ---------------------------------------------------------------------------------- */

typedef enum ctck_type {
    CTCK_NO_TYPE = 0,
    CTCK_FLOAT16 = 1,
    CTCK_BFLOAT16 = 2,
    CTCK_FLOAT32 = 3,
    CTCK_FLOAT64 = 4,
    CTCK_INT8 = 5,
    CTCK_INT16 = 6,
    CTCK_INT32 = 7,
    CTCK_INT64 = 8,
    CTCK_UINT8 = 9,
    CTCK_UINT16 = 10,
    CTCK_UINT32 = 11,
    CTCK_UINT64 = 12
} ctck_type;

/* The loss, ctck_greedy, ctck_beam_search and classification run on the device of their first
 * array, where their outputs must be too. Targets, labels and lengths may be there or on the CPU. A
 * call on a GPU puts its work on the context's stream and waits for nothing, so a graph can capture
 * it. */
typedef enum ctck_device { CTCK_DEVICE_CPU = 0, CTCK_DEVICE_CUDA = 1 } ctck_device;

#define CTCK_MAX_RANK 4

/* A view of the caller's memory. Element (i, j, k) is data[i * strides[0] + j * strides[1] +
 * k * strides[2]]: strides count elements, and may be negative, or zero in an input. `data` is
 * aligned to its type. Inputs are never written. An output overlaps no other array of its call, but
 * that a gradient may replace the scores.
 */
typedef struct ctck_array {
    void *data;
    int32_t type;         /* A ctck_type. */
    int32_t device;       /* A ctck_device. */
    int32_t device_index; /* Which GPU; 0 for the CPU. */
    int32_t rank;
    int64_t shape[CTCK_MAX_RANK];
    int64_t strides[CTCK_MAX_RANK];
} ctck_array;

/* Describe a packed, row-major array on the CPU. */
CTCK_API ctck_array ctck_array_1d(const void *data, ctck_type type, int64_t n0);
CTCK_API ctck_array ctck_array_2d(const void *data, ctck_type type, int64_t n0, int64_t n1);
CTCK_API ctck_array ctck_array_3d(const void *data, ctck_type type, int64_t n0, int64_t n1,
                                  int64_t n2);
CTCK_API ctck_array ctck_array_4d(const void *data, ctck_type type, int64_t n0, int64_t n1,
                                  int64_t n2, int64_t n3);

/* ---- The context: what a caller may bring ---------------------------------------------------- */

typedef struct ctck_context {
    size_t size;
    void *user; /* The first argument of each callback. */

    /* The most workers that a call may use, up to 1024. The default is ctck_info's, or the plan's
     * in a call that has one. */
    int64_t threads;

    /* Replaces the library's thread pool. It calls task(argument, i) once for each i in
     * [0, count), and returns when all have returned. It may run them in any order, at once or one
     * by one. `count` is at most `threads`. */
    void (*parallel_for)(void *user, int32_t count, void (*task)(void *argument, int32_t index),
                         void *argument);

    /* Replace the library's allocator: give both or neither. `allocate` returns memory aligned as
     * malloc's, or null. Several workers may call them at once. All that a call allocates is
     * released before it returns, except an object that it creates. Without them, the library keeps
     * one workspace of up to 64 MiB between calls. */
    void *(*allocate)(void *user, size_t bytes);
    void (*release)(void *user, void *memory);

    /* Memory for one call at a time, at any alignment. With it a loss, an alignment or a selection
     * allocates nothing, once the pool has its threads. Searches use it on a GPU alone. */
    void *workspace;
    size_t workspace_bytes;

    /* The cudaStream_t for a call on a GPU. There, `workspace` and what `allocate` returns are the
     * device's memory, and `release` must free in the stream's order. The default is
     * cudaMallocAsync. */
    void *stream;

    /* Polled between tiles of work, by any worker and by several at once. A result other than 0
     * ends the call with CTCK_ERROR_CANCELLED. */
    int (*cancelled)(void *user);
    CTCK_PADDING(padding)
} ctck_context;

/* ---- The CTC loss ---------------------------------------------------------------------------- */

/* What scores mean. A zero probability (-inf, or 0) forbids that class on that frame. */
typedef enum ctck_kind {
    CTCK_LOGITS = 0,    /* The softmax is fused. Also right for normalised log-probabilities. */
    CTCK_LOG_PROBS = 1, /* Used as given. */
    CTCK_PROBS = 2      /* Used as given. */
} ctck_kind;

/* What became of one item. It never affects another. */
typedef enum ctck_item_status {
    CTCK_ITEM_OK = 0,
    /* No path has any probability. The loss is +inf, or 0 with `zero_infinity`; the gradient 0. */
    CTCK_ITEM_INFEASIBLE = 1,
    /* A valid frame holds NaN, +inf or a negative probability, or logits that are all -inf. The
     * loss and the gradient of the valid frames are NaN. */
    CTCK_ITEM_BAD_NUMBER = 2,
    /* A bad label or length that lies on a GPU, where it cannot be refused. The rest is as for a
     * bad number. */
    CTCK_ITEM_BAD_ARGUMENT = 3
} ctck_item_status;

struct ctck_loss_plan;

typedef struct ctck_loss_options {
    size_t size;
    /* How to run; see ctck_plan_ctc_loss. Without one the call plans for its own lengths, within
     * the context's workspace if there is one. */
    const struct ctck_loss_plan *plan;
    int64_t blank;         /* The blank's class. Negative counts from the end. */
    int32_t kind;          /* A ctck_kind. */
    int16_t softmax_grad;  /* Not 0: the gradient is p - gamma for every kind. */
    int16_t zero_infinity; /* Not 0: an infinite loss becomes 0, as does its gradient. */

    /* These two are for the CPU. */
    int64_t keep_repeats; /* Not 0: every frame that is not blank emits a label. */
    /* Each label that starts on frame t of an item's T adds delay_penalty * ((T - 1) / 2 - t) to
     * its path's log-probability. The loss may then be negative. |delay_penalty| T L is at most
     * 2^32. */
    double delay_penalty;
} ctck_loss_options;

/* The loss of each item, -ln of the summed probability of all paths that collapse to its target,
 * and its derivative by the scores. With gamma the posterior of a class on a frame, that is
 * softmax - gamma for logits, -gamma for log-probabilities, and -gamma / p for probabilities (0
 * where p is 0).
 *
 *   scores          [B, T, C], any floating type. The stride of C is 1. For time-major data, swap
 *                   the first two entries of the shape and of the strides.
 *   targets         [B, Lmax], or [sum of target_lengths]; any integer type.
 *   input_lengths   [B], any integer type. Null: every item has T frames.
 *   target_lengths  [B], any integer type. Null: every item has Lmax labels.
 *   loss            [B], float64 for float64 scores and otherwise float32.
 *   grad            As `scores`, in any floating type. It is either `scores` itself or apart from
 *                   them. Null skips the backward work.
 *   status          [B], int32, a ctck_item_status each. May be null.
 *
 * Frames and labels past an item's length are never read, and the gradient of those frames is 0.
 * The bits of a result depend on the instruction set or device, and on the plan's `partials` alone.
 */
CTCK_API ctck_status ctck_ctc_loss(const ctck_context *context, const ctck_loss_options *options,
                                   const ctck_array *scores, const ctck_array *targets,
                                   const ctck_array *input_lengths,
                                   const ctck_array *target_lengths, const ctck_array *loss,
                                   const ctck_array *grad, const ctck_array *status);

/* The derivative of that gradient in a direction, which is the product of each item's Hessian with
 * it. It runs on the CPU, in float64 and over the whole lattice, with about 128 L sqrt(T) bytes for
 * each thread. The options have no plan and no `softmax_grad`.
 *
 *   direction, product   [B, T, C], float64. The stride of C is 1.
 *
 * The product is 0 on padded frames and for an infeasible item, and NaN for one with a bad number.
 * Where a class is forbidden, the product is 0 and the direction is ignored.
 */
CTCK_API ctck_status ctck_ctc_hessian_product(
    const ctck_context *context, const ctck_loss_options *options, const ctck_array *scores,
    const ctck_array *targets, const ctck_array *input_lengths, const ctck_array *target_lengths,
    const ctck_array *direction, const ctck_array *product);

/* ---- Plans for the loss ---------------------------------------------------------------------- */

typedef enum ctck_choice { CTCK_CHOOSE = 0, CTCK_YES = 1, CTCK_NO = 2 } ctck_choice;

/* A plan is plain data: copy it, and share it between threads. It serves any call with its C, kind
 * and types that is no larger in B, T and L, on any instruction set. A plan with a gradient also
 * serves a call without. To store one, keep the problem and the choices, and plan again with them.
 */
typedef struct ctck_loss_plan {
    size_t size;

    /* The problem, which the caller fills in. */
    int64_t batch, max_time, max_label, classes;
    int32_t type;      /* Of the scores. */
    int32_t grad_type; /* CTCK_NO_TYPE for the loss alone. */
    int32_t kind;
    /* The precision of the stored lattice: CTCK_FLOAT16, CTCK_FLOAT32 or CTCK_FLOAT64. The default
     * is float64 for float64 scores and otherwise float32. */
    int32_t partials;
    /* A ctck_device. On a GPU, the parallel splits count the items of a group, the two ends and
     * blocks of threads, and the default memory limit is 1 GiB, or more if nothing fits that. */
    int64_t device;

    /* The choices. The planner keeps those that the caller set, and makes those left at 0. */
    int64_t parallel_batch; /* Workers that take different items. */
    /* Workers that share an item's frames. With 2, both ends run towards the middle at once;
     * further ones take the row passes and the recomputation. */
    int64_t parallel_time;
    int64_t parallel_label; /* Workers that share an item's labels, as a wavefront. */
    int64_t serial_batch;   /* Groups of items that use the same workspace in turn. */
    /* Segments of frames between each end and the middle, in multiples of 16 frames. Only a
     * checkpoint at the start of each is stored, and the rest is recomputed. */
    int64_t serial_time;
    int32_t levels; /* Above 1, only some checkpoints are stored, and the rest recomputed. */
    /* A ctck_choice. Yes: the target's classes are gathered once, into a compact array for the
     * whole item. No: they are gathered from the scores whenever a frame is visited. */
    int32_t reduced_classes;

    /* What it costs, which the planner fills in. */
    int64_t threads;
    size_t workspace_bytes; /* All memory beyond the inputs and the outputs. */
    double estimated_seconds;
} ctck_loss_plan;

typedef struct ctck_plan_options {
    size_t size;
    size_t memory_limit; /* The most workspace, in bytes. */
    /* Without a limit: the share of the machine's memory, or of the container's. Default 0.6. */
    double memory_proportion;
    /* Not 0: time the best few plans on made-up input of the problem's size, and keep the fastest.
     * This allocates that input and its gradient. */
    int64_t measure;
} ctck_plan_options;

/* Completes `plan` with the least estimated time whose workspace fits, then the least workspace,
 * then the fewest threads. It uses at most the context's `threads`, which may be more than this
 * machine has. If nothing fits, the message names the choice at fault, or the least workspace that
 * would do, and `plan` is unchanged.
 */
CTCK_API ctck_status ctck_plan_ctc_loss(const ctck_context *context,
                                        const ctck_plan_options *options, ctck_loss_plan *plan);

/* Writes a plan's choices, and its time and memory by stage, as text for people, ending in a zero
 * byte. It fails if `capacity` is too small; 2048 is always enough.
 */
CTCK_API ctck_status ctck_describe_loss_plan(const ctck_loss_plan *plan, char *text,
                                             size_t capacity);

/* ---- Searching ------------------------------------------------------------------------------- */

/* Adds to the score of each prefix in a beam search: a language model, say. It keeps a state of
 * fixed size for each prefix, which is aligned to 8 bytes and moved by copying. All values are in
 * nats. Each function must give the same result for the same arguments, and several workers may
 * call them at once.
 */
typedef struct ctck_scorer {
    size_t size;
    void *user;
    size_t state_bytes;

    /* Fills the state of the empty prefix. */
    void (*start)(void *user, void *state);

    /* Fills `next` with the state after one more label, and returns its bonus. -inf forbids it. */
    double (*extend)(void *user, const void *state, int32_t label, void *next);

    /* The bonus for ending here. -inf forbids it. May be null. */
    double (*finish)(void *user, const void *state);

    /* A finite guess at bonuses to come. It counts for ranking, and never in a score. May be null.
     */
    double (*look_ahead)(void *user, const void *state);

    /* No less than the bonus of any extension of this state, plus the look-ahead after it. The
     * tighter it is, the fewer extensions are tried. Null: all are. */
    double (*bound)(void *user, const void *state);

    /* Labels whose bonuses are unlike the rest, such as those that end a word, may have a bound of
     * their own. `bound` then need hold only where `is_apart` gives 0. Give both or neither. */
    int (*is_apart)(void *user, int32_t label);
    double (*bound_apart)(void *user, const void *state);
} ctck_scorer;

typedef struct ctck_search_options {
    size_t size;
    int64_t blank;        /* The blank's class. Negative counts from the end. */
    int32_t kind;         /* A ctck_kind. */
    int32_t keep_repeats; /* Not 0: every frame that is not blank emits a label. */

    /* The rest is for beam search. */
    int64_t beam_width; /* Up to 65536. Default 10. */
    /* Drops what is more than this many nats behind the frame's best. With 0 or INFINITY, nothing
     * is. To keep only the best and its ties, as 0 does in Python, give DBL_MIN. */
    double beam_threshold;
    const ctck_scorer *scorer;
    int64_t timestamps; /* Not 0: keep each hypothesis's best path, for spans and confidences. */
    /* A class whose log-probability on a frame is lower counts as impossible there, unless none is
     * likelier. With 0 or -INFINITY, no class does. It is for the CPU alone. */
    double min_log_prob;
    /* Nats that are taken from the blank on every frame, after `min_log_prob` has been applied.
     * Scores have it, and confidences do not. It is at most 1e6 in size, and for the CPU alone. */
    double blank_penalty;

    /* These are for the CPU alone too. */
    int64_t best_path; /* Not 0: a labelling scores as its best path, not as the sum of all. */
    /* A class that stands for silence, or null. Negative counts from the end. Each path starts as
     * if a frame of it came before, so frames of it at the start write no label. */
    const int64_t *silence;
    CTCK_PADDING(silence_padding)
    /* Nats for each frame of it, at most 1e6 in size. Scores have it, and confidences do not. */
    double silence_score;
    /* Not 0: silences with only blanks between them are one label, whose span holds them all. */
    int32_t merge_silences;
    /* Not 0: of prefixes that end in silence, with scorer states of equal bytes, the worse may be
     * dropped. That cannot lose the best hypothesis, and frees the beam for others, but those after
     * the first are no longer the next best. It needs `best_path` and `merge_silences`. */
    int32_t recombine;
} ctck_search_options;

/* Where a search puts up to P hypotheses for each item, best first. N is the room for labels, and T
 * is always enough. A longer hypothesis is cut short, with its true length. What lies past a
 * length is not written.
 */
typedef struct ctck_hypotheses {
    size_t size;
    const ctck_array *labels;  /* [B, P, N], int32. */
    const ctck_array *lengths; /* [B, P], int32. -1 where an item has fewer than P. */
    const ctck_array *scores;  /* [B, P], float64: the natural log, with the scorer's bonuses. */
    /* These may be null. A beam search needs `timestamps` for the first two. */
    const ctck_array *spans; /* [B, P, N, 2], int64: a label's first frame, and its last plus 1. */
    const ctck_array *confidences; /* [B, P, N], float64: its mean probability over the span. */
    const ctck_array *status;      /* [B], int32. CTCK_ITEM_INFEASIBLE: it has no hypothesis. */
} ctck_hypotheses;

/* Takes each frame's best class, the lowest on a tie. P is 1, and the score is that one path's.
 * `scores` and `input_lengths` are as in ctck_ctc_loss. It refuses `blank_penalty` and `silence`.
 */
CTCK_API ctck_status ctck_greedy(const ctck_context *context, const ctck_search_options *options,
                                 const ctck_array *scores, const ctck_array *input_lengths,
                                 const ctck_hypotheses *hypotheses);

/* Exact prefix beam search. On each frame every prefix stays or grows by any class, equal prefixes
 * are summed, and only then the best `beam_width` are kept. On a tie (to 3e-11 nats) a prefix that
 * stayed wins, then the lower class, then the better parent. A hypothesis of zero probability is
 * never returned. P is at most `beam_width`.
 */
CTCK_API ctck_status ctck_beam_search(const ctck_context *context,
                                      const ctck_search_options *options, const ctck_array *scores,
                                      const ctck_array *input_lengths,
                                      const ctck_hypotheses *hypotheses);

/* On a GPU, a beam search takes no scorer, `beam_width` is at most 256, and T times it is below
 * 2^31. A bad number, or a bad length that lies on the device, does not fail the call: the item
 * gets that status, and lengths of -1. This gives the workspace that serves both searches there, up
 * to this size. */
CTCK_API ctck_status ctck_search_workspace(const ctck_search_options *options, int64_t batch,
                                           int64_t max_time, int64_t classes, size_t *bytes);

/* A beam search that takes its frames in pieces, and gives the same bits however they are cut. Its
 * memory follows the labels of the live hypotheses. One thread at a time may use it.
 */
typedef struct ctck_beam_stream ctck_beam_stream;

/* The stream keeps the context's allocator with its `user`, and a copy of the scorer. */
CTCK_API ctck_status ctck_beam_stream_create(const ctck_context *context,
                                             const ctck_search_options *options, int64_t classes,
                                             ctck_beam_stream **stream);

/* Null is allowed. */
CTCK_API void ctck_beam_stream_destroy(ctck_beam_stream *stream);

/* `frames` is [T, C]. A bad argument or number changes nothing. After a cancel or a failed
 * allocation, the stream holds the frames before some point, which its progress tells. */
CTCK_API ctck_status ctck_beam_stream_push(const ctck_context *context, ctck_beam_stream *stream,
                                           const ctck_array *frames);

typedef struct ctck_stream_progress {
    size_t size;
    int64_t frames;     /* Since the stream was created. */
    int64_t hypotheses; /* In the beam. */
    int64_t longest;    /* The most labels that one has. */
    int64_t stable;     /* The leading labels that all share, which can no longer change. */
} ctck_stream_progress;

CTCK_API ctck_status ctck_beam_stream_progress(const ctck_beam_stream *stream,
                                               ctck_stream_progress *progress);

/* The best hypotheses so far, as a batch of one item, without the scorer's bonus for ending. */
CTCK_API ctck_status ctck_beam_stream_best(ctck_beam_stream *stream,
                                           const ctck_hypotheses *hypotheses);

/* The same with that bonus. It starts the next utterance, and frame numbers keep counting. */
CTCK_API ctck_status ctck_beam_stream_finish(ctck_beam_stream *stream,
                                             const ctck_hypotheses *hypotheses);

/* ---- Scoring prefixes ------------------------------------------------------------------------
 *
 * For a search that adds a label at a time, such as an attention decoder's. Scorers and states
 * never change, so threads may share them. They keep the context's allocator with its `user`, and
 * may be destroyed in any order. Each `destroy` allows null. Results are natural logs.
 */

/* A copy of one item's scores, at 8 bytes each. */
typedef struct ctck_prefix_scorer ctck_prefix_scorer;

/* A set of n prefixes, at 32 bytes a frame each; n < 2^31. Any scorer but its own refuses it. */
typedef struct ctck_prefix_state ctck_prefix_state;

typedef struct ctck_prefix_options {
    size_t size;
    int64_t blank; /* The blank's class. Negative counts from the end. */
    int64_t kind;  /* A ctck_kind. */
} ctck_prefix_options;

/* `scores` is [T, C], of any floating type. A bad number gives CTCK_ERROR_BAD_NUMBER, and no
 * scorer.
 */
CTCK_API ctck_status ctck_prefix_scorer_create(const ctck_context *context,
                                               const ctck_prefix_options *options,
                                               const ctck_array *scores,
                                               ctck_prefix_scorer **scorer);
CTCK_API void ctck_prefix_scorer_destroy(ctck_prefix_scorer *scorer);

/* Makes the set that holds only the empty prefix. */
CTCK_API ctck_status ctck_prefix_root(const ctck_context *context, const ctck_prefix_scorer *scorer,
                                      ctck_prefix_state **state);

/* Makes the set in which prefix i is prefix parents[i] of `state`, and then labels[i]. Both are
 * [m], of any integer type. No label is the blank. */
CTCK_API ctck_status ctck_prefix_extend(const ctck_context *context,
                                        const ctck_prefix_scorer *scorer,
                                        const ctck_prefix_state *state, const ctck_array *parents,
                                        const ctck_array *labels, ctck_prefix_state **next);
CTCK_API void ctck_prefix_state_destroy(ctck_prefix_state *state);

/* ln of the summed probability of all labellings that begin with a prefix and then a candidate.
 *
 *   candidates  [n, K], any integer type. Null: each of the C classes.
 *   scores      [n, K], or [n, C]; float64. The blank gets -inf.
 */
CTCK_API ctck_status ctck_prefix_score(const ctck_context *context,
                                       const ctck_prefix_scorer *scorer,
                                       const ctck_prefix_state *state, const ctck_array *candidates,
                                       const ctck_array *scores);

/* ln of each prefix's probability as a whole labelling, or -loss. `scores` is [n], float64. */
CTCK_API ctck_status ctck_prefix_final(const ctck_prefix_scorer *scorer,
                                       const ctck_prefix_state *state, const ctck_array *scores);

/* ---- Aligning -------------------------------------------------------------------------------- */

/* A label for unknown content. It takes one frame or more, each scored as that frame's best class,
 * which is also what the path holds there. Wildcards in a row share their frames evenly. A span
 * leaves out the frames at either end whose best class is the blank, but keeps one frame.
 */
#define CTCK_WILDCARD (-2)

typedef struct ctck_align_options {
    size_t size;
    /* The most workspace, in bytes. Default: the context's workspace, or else 0.6 of the machine's
     * memory. It never changes a result. */
    size_t memory_limit;
    int64_t blank;        /* The blank's class. Negative counts from the end. */
    int64_t kind;         /* A ctck_kind. */
    int64_t keep_repeats; /* Not 0: every frame that is not blank emits a label. */
} ctck_align_options;

/* N is at least the longest target. What lies past a length is not written, and an item that is not
 * CTCK_ITEM_OK gets only its status and a score, which is -inf or NaN. */
typedef struct ctck_alignments {
    size_t size;
    const ctck_array *scores; /* [B], float64: the natural log of the path's probability. */
    const ctck_array *spans;  /* [B, N, 2], int64: a label's first frame, and its last plus 1. */
    /* These may be null. */
    const ctck_array *paths;       /* [B, T], int32: a class for each frame. */
    const ctck_array *confidences; /* [B, N], float64: a label's mean probability over its span. */
    const ctck_array *status;      /* [B], int32. */
} ctck_alignments;

/* The most probable path for each target. On a tie, labels start earliest. The inputs are as in
 * ctck_ctc_loss, and targets may hold CTCK_WILDCARD.
 */
CTCK_API ctck_status ctck_align(const ctck_context *context, const ctck_align_options *options,
                                const ctck_array *scores, const ctck_array *targets,
                                const ctck_array *input_lengths, const ctck_array *target_lengths,
                                const ctck_alignments *alignments);

/* The workspace that serves any alignment up to this size, for the context's threads. */
CTCK_API ctck_status ctck_align_workspace(const ctck_context *context,
                                          const ctck_align_options *options, int64_t batch,
                                          int64_t max_time, int64_t max_label, int64_t classes,
                                          size_t *bytes);

/* ---- N-gram language models ------------------------------------------------------------------ */

/* A back-off model, from ARPA text, a KenLM binary or a DeepSpeech .scorer, which are told by their
 * first bytes. It never changes, so threads may share it. The order is at most 16. ARPA text has
 * fewer than 2^31 n-grams of each order, and lines of at most 1 MiB.
 *
 * A model keeps the context's allocator with its `user`. A file that is broken or cannot be read
 * gives CTCK_ERROR_VALUE, and a message with the cause, and in text with the line.
 */
typedef struct ctck_ngram_model ctck_ngram_model;

/* A binary is mapped, so that processes share it, and must not be overwritten while the model
 * lives. On Windows the path is UTF-8, whatever the code page. */
CTCK_API ctck_status ctck_ngram_load(const ctck_context *context, const char *path,
                                     ctck_ngram_model **model);

/* The model does not refer to `text` afterwards: a binary is copied. */
CTCK_API ctck_status ctck_ngram_load_memory(const ctck_context *context, const void *text,
                                            size_t bytes, ctck_ngram_model **model);

/* `read` stores up to `capacity` bytes and returns their number: 0 at the end, and less on failure.
 * For a gzip file, let it call gzread. */
CTCK_API ctck_status ctck_ngram_read(const ctck_context *context,
                                     int64_t (*read)(void *source, void *buffer, size_t capacity),
                                     void *source, ctck_ngram_model **model);

/* Gives `write`, in parts, a file that reads back to the same scores, bit for bit: ARPA text, or a
 * binary's own bytes. `write` returns 0, or else the call stops with CTCK_ERROR_VALUE. */
CTCK_API ctck_status ctck_ngram_write(const ctck_ngram_model *model,
                                      int (*write)(void *sink, const void *data, size_t bytes),
                                      void *sink);

/* Null is allowed. */
CTCK_API void ctck_ngram_destroy(ctck_ngram_model *model);

/* 0 for a null model. */
CTCK_API int32_t ctck_ngram_order(const ctck_ngram_model *model);

/* 1 if the model scores the word as itself, and 0 if as <unk> or if an argument is null. */
CTCK_API int32_t ctck_ngram_contains(const ctck_ngram_model *model, const char *word);

/* The model's words, with <unk>, <s> and </s>, by an index from 0. They live as long as the model.
 * It is null past the last, and from the start for a binary that has no word list. */
CTCK_API const char *ctck_ngram_word_text(const ctck_ngram_model *model, int64_t index);

/* scores[i] is the log10 probability of words[i] after the words before it. A word that the model
 * lacks counts as <unk>. For a whole sentence, put "<s>" first and "</s>" last, and sum all scores
 * but the first.
 */
CTCK_API ctck_status ctck_ngram_score(const ctck_ngram_model *model, const char *const *words,
                                      int64_t count, double *scores);

/* ---- Text -------------------------------------------------------------------------------------
 *
 * All text is UTF-8. Vocabularies and decoders never change, so threads may share them. They and
 * transcripts keep the context's allocator with its `user`. Each `destroy` allows null.
 */

/* What each class means as text.
 *
 * Special tokens write nothing: those like <unk>; [PAD], [UNK], [CLS], [SEP], [MASK], [BOS], [EOS]
 * and [blank], in any case; and #0, #1 and so on at the end of the list. Tokens like <0xE4> are
 * bytes, which join into characters. White space ends a word, and each Han or kana character is a
 * word. A character that no token holds is taken in its other letter case, by Turkish rules in a
 * text that holds U+0130 or U+0131.
 */
typedef struct ctck_vocabulary ctck_vocabulary;

/* The table by which the tokens' characters stand for bytes. */
typedef enum ctck_byte_level {
    CTCK_BYTES_NONE = 0,
    CTCK_BYTES_GPT2 = 1,
    CTCK_BYTES_ICEFALL = 2
} ctck_byte_level;

typedef struct ctck_vocabulary_options {
    size_t size;
    /* The blank's class; negative counts from the end. Null: the first of these tokens that is
     * there: <blank>, <blk>, [blank], the empty one, <eps>, <pad>, [PAD], <ctc>. */
    const int64_t *blank;
    /* The token between words, or "" if each token is a word. Null: the first that applies of
     * SentencePiece's U+2581 within longer tokens, WordPiece's prefix ##, a space or <space>, |,
     * and U+2581 by itself. */
    const char *word_delimiter;
    int32_t bar_is_text; /* Not 0: neither of the last two applies, as in PaddleOCR. */
    /* Not 0: scores may omit the last class. If it is a space, it is the delimiter even where the
     * list has another. */
    int32_t optional_last;
    const char *separator; /* Written between tokens where no space is, as phones need. */
    int64_t byte_level;    /* A ctck_byte_level. */
    /* One for each token, or null. Not 0: it is special. Scores may omit those at the end. */
    const uint8_t *special;

    /* The library has no tables of Unicode's forms: these two supply them. Each has lines of a text
     * and then its alternatives, parted by spaces. Where the tokens cannot write the text, in a
     * text to spell or in a model, a lexicon or a hotword, the first alternative that they can
     * write takes its place. Of two lines for one text, the first counts.
     *
     * Other spellings are equal to the text, as e and U+0301 are to U+00E9. A decoder matches the
     * text and the alternative if the tokens write both. If they write none, the last is taken. */
    const char *other_spellings;
    const char *substitutes; /* Only stand-ins, as ss is for U+00DF. */

    /* Not 0: words are as pyctcdecode has them. Tokens write themselves, however they look, and a
     * word is whatever lies between delimiters, with its punctuation, Han and kana. A model's words
     * keep their letter case where the tokens have it. */
    int64_t verbatim;
} ctck_vocabulary_options;

/* The vocabulary does not refer to `tokens` or to the options afterwards. */
CTCK_API ctck_status ctck_vocabulary_create(const ctck_context *context,
                                            const ctck_vocabulary_options *options,
                                            const char *const *tokens, int64_t count,
                                            ctck_vocabulary **vocabulary);
CTCK_API void ctck_vocabulary_destroy(ctck_vocabulary *vocabulary);

typedef struct ctck_vocabulary_info {
    size_t size;
    int64_t classes;
    int64_t least_classes; /* Without those at the end that scores may omit. */
    int64_t blank;
    int64_t delimiter; /* The class between words, or -1. */
} ctck_vocabulary_info;

CTCK_API ctck_status ctck_vocabulary_get_info(const ctck_vocabulary *vocabulary,
                                              ctck_vocabulary_info *info);

/* Spells a text with the longest tokens that leave the rest spellable, and with no delimiter at the
 * ends. `count` gets the true number of labels, of which up to `capacity` are written. */
CTCK_API ctck_status ctck_vocabulary_encode(const ctck_context *context,
                                            const ctck_vocabulary *vocabulary, const char *text,
                                            int32_t *labels, int64_t capacity, int64_t *count);

/* A word starts with its first label's span, and ends with that of the one before `end_label`. */
typedef struct ctck_word {
    const char *text;
    int64_t first_label, end_label;
} ctck_word;

/* A first frame, and the last plus 1. */
typedef struct ctck_frame_span {
    int64_t start, end;
} ctck_frame_span;

/* A line of an aligned text, which has the words from `first_word` to before `end_word`. */
typedef struct ctck_line {
    const char *text;
    int64_t first_word, end_word;
    ctck_frame_span span;
    /* Of its worst stretch, from 0 to 1. It is 1 if the path has the best class on every frame, and
     * under 0.1 a word is probably wrong, missing or added. */
    double confidence;
    int64_t spoken; /* 0: none of its words has a frame, and its confidence is 0. */
} ctck_line;

/* Speech that an aligned text lacks, as the model's best classes spell it. */
typedef struct ctck_gap {
    const char *text;
    ctck_frame_span span;
    double confidence; /* The mean of its labels'. */
} ctck_gap;

/* The library allocates it, and a later release may add fields. */
typedef struct ctck_transcript {
    const char *text;
    const ctck_word *words;
    int64_t word_count;
    /* From a decoder or an alignment. The scores are in nats, and `lm_score` is not weighted. */
    double score, acoustic_score, lm_score;
    int64_t cut_short; /* Not 0: the labels stop inside a lexicon's word, which is left out. */

    const int32_t *labels;
    int64_t label_count;
    /* These are null until it has times. A word's confidence is as ctck_confidence says. */
    const ctck_frame_span *spans, *word_spans;
    const double *confidences, *word_confidences;

    const ctck_line *lines; /* From ctck_align_text: those that are not empty. */
    int64_t line_count;
    /* These are from ctck_align_text too. A word that it passed over has 0 here, no labels, an
     * empty span at its place and a confidence of 0. */
    const uint8_t *word_spoken;
    const ctck_gap *gaps;
    int64_t gap_count;
    /* If gaps were not allowed and the text fits badly, the frames on which it fits worst. Else it
     * is empty. */
    ctck_frame_span misfit;
} ctck_transcript;

CTCK_API void ctck_transcript_destroy(ctck_transcript *transcript);

/* Copies the labels' spans and confidences from a search, and gives the words theirs. `spans` is
 * [count, 2] and `confidences` [count], both packed, and `count` must be the number of labels. */
CTCK_API ctck_status ctck_transcript_set_times(ctck_transcript *transcript, const int64_t *spans,
                                               const double *confidences, int64_t count);

/* `labels` is [L], of any integer type. Repeats are not merged. */
CTCK_API ctck_status ctck_vocabulary_decode(const ctck_context *context,
                                            const ctck_vocabulary *vocabulary,
                                            const ctck_array *labels, ctck_transcript **transcript);

typedef struct ctck_text_options {
    size_t size;
    size_t memory_limit; /* Of an alignment, as in ctck_align_options. */
    int64_t kind;        /* A ctck_kind. */
    /* Not 0: between any two words, an alignment may pass over speech that the text lacks and over
     * words that are not spoken. A loss ignores it. */
    int64_t gaps;
} ctck_text_options;

/* The times of a written text's words in [T, C] scores on the CPU, and the score of its best path.
 * The words keep their spelling. Punctuation and combining marks that the vocabulary lacks take no
 * frames, but such a dash or slash inside a word is a delimiter where the model emits one, and an
 * apostrophe at a word's edge counts only where it does. Anything else that cannot be spelled is a
 * CTCK_WILDCARD. Each end has a delimiter if that is likelier. In a gap the path has the best
 * classes.
 *
 * Other Unicode forms match if the vocabulary has `other_spellings` for them. A text that cannot
 * fit the frames gives CTCK_ERROR_VALUE. It allocates even if the context has a workspace.
 */
CTCK_API ctck_status ctck_align_text(const ctck_context *context, const ctck_text_options *options,
                                     const ctck_vocabulary *vocabulary, const ctck_array *scores,
                                     const char *text, ctck_transcript **transcript);

/* -ln of the probability of a text that is spelled in the same way, summed over having a delimiter
 * or none at each end. It is +inf if the text cannot fit. A wildcard or a bad number is an error.
 */
CTCK_API ctck_status ctck_text_loss(const ctck_context *context, const ctck_text_options *options,
                                    const ctck_vocabulary *vocabulary, const ctck_array *scores,
                                    const char *text, double *loss);

typedef struct ctck_find_options {
    size_t size;
    int64_t kind;     /* A ctck_kind. */
    double threshold; /* The least confidence of a match, up to 1. Default: 0.5. */
} ctck_find_options;

typedef struct ctck_match {
    int64_t phrase; /* Its place in the list, from 0. */
    ctck_frame_span span;
    double confidence;
} ctck_match;

/* The library allocates it, and a later release may add fields. */
typedef struct ctck_matches {
    const ctck_match *items; /* By start, and then by phrase. */
    int64_t count;
} ctck_matches;

/* Finds up to 2^24 phrases in [T, C] scores on the CPU, as whole words. They are read as a
 * decoder's hotwords are, and one that cannot be spelled gives CTCK_ERROR_VALUE.
 *
 * A match's span runs from its first letter's label to its last's. Its confidence is
 * exp(-r / labels), where r is how many nats the best path that spells it there, with a word bound
 * or the input's end on each side, lies below the frames' best classes. Of one phrase's matches
 * that reach the threshold and overlap, only the best is kept.
 *
 * No result depends on the number of threads. A bad number gives CTCK_ERROR_BAD_NUMBER. It
 * allocates even if the context has a workspace.
 */
CTCK_API ctck_status ctck_find(const ctck_context *context, const ctck_find_options *options,
                               const ctck_vocabulary *vocabulary, const ctck_array *scores,
                               const char *const *phrases, int64_t count, ctck_matches **matches);
CTCK_API void ctck_matches_destroy(ctck_matches *matches);

/* A language model, a lexicon and hotwords, as a scorer for ctck_beam_search or a stream. In nats,
 *
 *   score = acoustic + lm_weight * lm + word_bonus * words
 *           + unknown_penalty * (characters in words that the model lacks) + hotword weights,
 *
 * and without a model, acoustic + hotword weights. The last word and the end of the sentence are
 * scored. An unknown word's lm term is <unk>'s, but no less than log10 -7. All three see a word
 * without its outer punctuation.
 */
typedef struct ctck_decoder ctck_decoder;

typedef enum ctck_lm_unit {
    CTCK_LM_WORD = 0,
    CTCK_LM_TOKEN = 1, /* Characters, pieces or phones. The model sees a space as |. */
    CTCK_LM_NEMO = 2   /* Pieces, of which the model writes class i as the character i + 100. */
} ctck_lm_unit;

/* What pays `unknown_penalty`. */
typedef enum ctck_unknown_unit {
    /* Each character of an unknown word, whose score is <unk>'s, but no less than log10 -7. */
    CTCK_UNKNOWN_CHARACTER = 0,
    /* The word, once, as in pyctcdecode. Its score is the model's own, however low. */
    CTCK_UNKNOWN_WORD = 1
} ctck_unknown_unit;

/* What a word's confidence is. */
typedef enum ctck_confidence {
    CTCK_CONFIDENCE_LABELS = 1, /* The mean of its labels' confidences. */
    /* That, times the share of the beam that has the word there. It spots wrong words better, and
     * needs the decoder's own search: ctck_decoder_decode, its batch, or a decoder's stream. */
    CTCK_CONFIDENCE_BEAM = 2
} ctck_confidence;

/* A weight is at most 1e6 in size. */
typedef struct ctck_decoder_options {
    size_t size;
    /* Entries that the vocabulary cannot spell are skipped. It is an error if they hold over half
     * of the unigram probability. */
    const ctck_ngram_model *lm;
    int64_t lm_unit;               /* A ctck_lm_unit. */
    const double *lm_weight;       /* Not negative. Null stands for 0.4. */
    const double *word_bonus;      /* Null stands for 1. */
    const double *unknown_penalty; /* Null stands for -0.75. */

    /* The text of a file whose lines each start with a word. Only those words are allowed. Tokens
     * after a word spell it. Of words that share a spelling, the model's favourite is taken, else
     * the first. Entries that cannot be used are skipped, which ctck_decoder_get_info tells. It is
     * an error if most lines are laid out otherwise. A file that maps each token to itself allows
     * any text, and implies CTCK_LM_TOKEN. */
    const char *lexicon;
    size_t lexicon_bytes; /* Default: up to a zero byte. */

    /* Phrases that earn their weight for each whole match. One that cannot be spelled is an error.
     */
    const char *const *hotwords;
    int64_t hotword_count;
    const double *hotword_weights; /* One for each. Null stands for 10 each. */
    CTCK_PADDING(padding)

    /* Words parted by ASCII white space. Only these count as known to a model over words. A KenLM
     * binary without its word list needs them or a lexicon. */
    const char *unigrams;
    size_t unigrams_bytes; /* Default: up to a zero byte. */
    int64_t unknown_unit;  /* A ctck_unknown_unit. */
    int32_t skip_lm_check; /* Not 0: a model that seems not to fit the vocabulary is no error. */
    int32_t no_sentence_boundaries; /* Not 0: the model sees neither <s> nor </s>. */

    /* Names and terms that the model lacks, parted by ASCII white space. A model over words scores
     * them as unknown words, but they pay no `unknown_penalty`, and a lexicon allows them. Those
     * that cannot be spelled are skipped, which ctck_decoder_get_info tells. */
    const char *extra_words;
    size_t extra_words_bytes; /* Default: up to a zero byte. */

    /* Not 0: labels are read as they are, and not as text, as in flashlight and ctcdecode. No token
     * is special or punctuation, and words match by their bytes. A word that the model lacks has
     * <unk>'s own score, and pays `unknown_penalty` once.
     *
     * Each line of the lexicon is a word and all of its tokens, with any delimiter that must end
     * it. `word_bonus` then counts without a model too. Of the ways to read a hypothesis as words,
     * the best 16 are followed. Without a lexicon, each token is a word to the model.
     *
     * It takes no hotwords, unigrams or extra words, and `lm_unit` and `unknown_unit` are not read.
     * The three fields after it are for its lexicon. */
    int32_t literal;
    int32_t optional_delimiter; /* Not 0: delimiters may also stand before and after any word. */
    /* If not null, a spelling's first labels that are no word may be read as this one, which earns
     * `fragment_bonus` in place of `word_bonus`. */
    const char *fragment_word;
    const double *fragment_bonus; /* Null stands for 0. A derived decoder cannot change it. */

    /* Below 0, a model over words ranks a begun word as pyctcdecode does: by nothing while a known
     * word or a hotword starts that way, and otherwise by this many nats, times a sixth of its
     * length past six characters. No final score has it. Null stands for 0, with which the
     * likeliest word that starts that way ranks it, as one always does with a lexicon. */
    const double *partial_word_penalty;
    CTCK_PADDING(partial_word_padding)

    /* A ctck_confidence. Default: CTCK_CONFIDENCE_LABELS, which is a literal decoder's only one. */
    int64_t confidence;
} ctck_decoder_options;

/* The vocabulary and the model must outlive the decoder. It refers to nothing else afterwards. */
CTCK_API ctck_status ctck_decoder_create(const ctck_context *context,
                                         const ctck_decoder_options *options,
                                         const ctck_vocabulary *vocabulary, ctck_decoder **decoder);
CTCK_API void ctck_decoder_destroy(ctck_decoder *decoder);

typedef struct ctck_decoder_info {
    size_t size;
    int64_t lm_unit;            /* The option, or the one that the lexicon implies. */
    int64_t lexicon_entries;    /* With those that were skipped. */
    int64_t skipped_entries;    /* They cannot be spelled, or follow another word on their line. */
    int64_t first_skipped_line; /* From 1, or 0 if there is none. */
    int64_t skipped_extra_words;
    int64_t first_skipped_extra_word; /* Its place in the list, from 1, or 0 if there is none. */
} ctck_decoder_info;

CTCK_API ctck_status ctck_decoder_get_info(const ctck_decoder *decoder, ctck_decoder_info *info);

/* A decoder with other weights, hotwords or confidence, in a time that depends on the new hotwords
 * alone. Where one of those is null or 0, it has that of `base`. The other options must be zero: it
 * shares what `base` built from them. Either decoder may be destroyed first, on any thread. */
CTCK_API ctck_status ctck_decoder_derive(const ctck_context *context,
                                         const ctck_decoder_options *options,
                                         const ctck_decoder *base, ctck_decoder **decoder);

/* The best transcript of [T, C] scores on the CPU, with its times. If no hypothesis survives, its
 * text is empty and its score -inf. Here `beam_width` defaults to 100 and `beam_threshold` to 12,
 * with INFINITY for none. `blank`, `scorer` and `timestamps` are not read, and `recombine` needs a
 * literal decoder. */
CTCK_API ctck_status ctck_decoder_decode(const ctck_context *context,
                                         const ctck_search_options *options,
                                         const ctck_decoder *decoder, const ctck_array *scores,
                                         ctck_transcript **transcript);

/* The same for each item of [B, T, C] scores, on threads. `input_lengths` is as in ctck_ctc_loss.
 * `transcripts` has `top_paths` places for each item, up to 65536. They get its hypotheses, best
 * first, and then null. Those that stop inside a lexicon's word count only if all do. A failure
 * leaves none to destroy. */
CTCK_API ctck_status ctck_decoder_decode_batch(const ctck_context *context,
                                               const ctck_search_options *options,
                                               const ctck_decoder *decoder,
                                               const ctck_array *scores,
                                               const ctck_array *input_lengths, int64_t top_paths,
                                               ctck_transcript **transcripts);

/* A decoder's search that takes its frames in pieces, and tells which words are final. One thread
 * at a time may use it. If one of the calls that give a transcript fails, nothing has changed.
 */
typedef struct ctck_decoder_stream ctck_decoder_stream;

#define CTCK_NO_MAX_DELAY (-1)

/* `options` are as in ctck_decoder_decode, `classes` is the C of the frames, and `max_delay` is in
 * frames. The stream keeps the context's allocator with its `user`. The decoder must outlive it,
 * and may not be literal. */
CTCK_API ctck_status ctck_decoder_stream_create(const ctck_context *context,
                                                const ctck_search_options *options,
                                                const ctck_decoder *decoder, int64_t classes,
                                                int64_t max_delay, ctck_decoder_stream **stream);
CTCK_API void ctck_decoder_stream_destroy(ctck_decoder_stream *stream);

/* As ctck_beam_stream_push. */
CTCK_API ctck_status ctck_decoder_stream_push(const ctck_context *context,
                                              ctck_decoder_stream *stream,
                                              const ctck_array *frames);

/* Takes out the words that have become final, which may be none. A word is final when every live
 * hypothesis has it, ended, with the same labels and times. So without a `max_delay`, the commits
 * and the finish have the words of ctck_decoder_decode, and their scores add up to its scores.
 *
 * With one, a word of the best hypothesis that ended longer ago is final too, and the hypotheses
 * that lack it are dropped. Regular commits then keep time and memory flat. */
CTCK_API ctck_status ctck_decoder_stream_commit(ctck_decoder_stream *stream,
                                                ctck_transcript **transcript);

/* The best words after those that were committed, scored as if the utterance ended here. */
CTCK_API ctck_status ctck_decoder_stream_best(ctck_decoder_stream *stream,
                                              ctck_transcript **transcript);

/* The utterance's last words. It starts the next, and frame numbers keep counting. */
CTCK_API ctck_status ctck_decoder_stream_finish(ctck_decoder_stream *stream,
                                                ctck_transcript **transcript);

/* For ctck_search_options, with the vocabulary's blank. It lives as long as the decoder, and is
 * null if that has nothing to add. Pass the search's scores through ctck_decoder_transcribe: they
 * may hold guesses at unfinished words, or a penalty for stopping inside a lexicon's word. */
CTCK_API const ctck_scorer *ctck_decoder_scorer(const ctck_decoder *decoder);

/* The text, the words and the parts of the score of a hypothesis that the decoder's scorer found.
 * `labels` is [L], of any integer type. `ended` is 0 if it is from ctck_beam_stream_best, and it is
 * then scored as if the utterance ended there. */
CTCK_API ctck_status ctck_decoder_transcribe(const ctck_context *context,
                                             const ctck_decoder *decoder, const ctck_array *labels,
                                             double score, int32_t ended,
                                             ctck_transcript **transcript);

/* ---- Classification ---------------------------------------------------------------------------
 *
 * Input is [N, C], and the stride of C is 1. No result depends on the number of threads.
 *
 * On a GPU, a bad label that lies on the device makes its row NaN, and the row counts as wrong.
 */

typedef struct ctck_classify_options {
    size_t size;
    /* A row with this label has loss 0 and gradient 0, and is not counted. Null stands for -1. In
     * uint32 and uint64 labels, -1 is all ones. */
    const int64_t *ignore_label;
    /* Null stands for 1 in both. The first multiplies the gradient before it is rounded. The second
     * is for CTCK_PROBS: the scores are it times p. */
    const double *grad_scale, *input_scale;
    int32_t kind;         /* A ctck_kind. */
    int16_t softmax_grad; /* Not 0: the gradient is p - h for every kind. */
    int16_t accumulate;   /* Not 0: add to `counts`, and do not replace them. */
    /* On a GPU, either scale may be read from the device instead: [1], float32. An input scale
     * there that is not finite and above 0 makes each counted row NaN. */
    const ctck_array *device_grad_scale, *device_input_scale;
} ctck_classify_options;

/* -ln p of each row's label. With h the one-hot label, the gradient is softmax - h for logits, and
 * -h for log-probabilities. For probabilities x = m p, the loss is ln m - ln(x + e) and the
 * gradient -h / (x + e), where e is 2^-24 for float16 and otherwise the type's least normal number.
 * A bad number makes its own row NaN.
 *
 *   scores  [N, C], any floating type.
 *   labels  [N], any integer type.
 *   loss    [N], float64 for float64 scores and otherwise float32.
 *   grad    [N, C], any floating type: `scores` itself, or apart from them. May be null.
 *   counts  [2], int64: the counted rows whose arg-max is the label, and all counted. May be null.
 */
CTCK_API ctck_status ctck_cross_entropy(const ctck_context *context,
                                        const ctck_classify_options *options,
                                        const ctck_array *scores, const ctck_array *labels,
                                        const ctck_array *loss, const ctck_array *grad,
                                        const ctck_array *counts);

/* Half the sum of (x - h)^2, with the gradient x - h. The arguments are as above. */
CTCK_API ctck_status ctck_sum_squared_loss(const ctck_context *context,
                                           const ctck_classify_options *options,
                                           const ctck_array *scores, const ctck_array *labels,
                                           const ctck_array *loss, const ctck_array *grad,
                                           const ctck_array *counts);

/* The first of each row's largest, or smallest, values. Both take the first NaN, if there is one.
 *
 *   x        [N, C]: floating, uint8 (and so bool), or an integer type of 32 or 64 bits.
 *   values   [N], of the same type. May be null.
 *   indices  [N], int64.
 */
CTCK_API ctck_status ctck_argmax(const ctck_context *context, const ctck_array *x,
                                 const ctck_array *values, const ctck_array *indices);
CTCK_API ctck_status ctck_argmin(const ctck_context *context, const ctck_array *x,
                                 const ctck_array *values, const ctck_array *indices);

typedef struct ctck_topk_options {
    size_t size;
    int32_t smallest; /* Not 0: the k smallest. */
    int32_t unsorted; /* Not 0: in any order. */
} ctck_topk_options;

/* Each row's k largest, best first. `values` and `indices` are [N, k], and otherwise as above.
 * Equal values go to the lowest index first, and NaN is the largest value.
 */
CTCK_API ctck_status ctck_topk(const ctck_context *context, const ctck_topk_options *options,
                               const ctck_array *x, const ctck_array *values,
                               const ctck_array *indices);

/* Counts the rows whose label is among ctck_topk's k. Of the options, it reads `ignore_label` and
 * `accumulate`. */
CTCK_API ctck_status ctck_accuracy(const ctck_context *context,
                                   const ctck_classify_options *options, const ctck_array *scores,
                                   const ctck_array *labels, int64_t k, const ctck_array *counts);

/* The workspace that serves any of these on input of this type, with up to this C and k, for the
 * context's threads. It serves a GPU too, where only labels from the host need any. */
CTCK_API ctck_status ctck_classify_workspace(const ctck_context *context, int32_t type,
                                             int64_t classes, int64_t k, size_t *bytes);

#ifdef __cplusplus
}
#endif

#endif
