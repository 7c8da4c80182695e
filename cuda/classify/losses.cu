/* Cross entropy and sum squared, each with its gradient and its count from the same pass.
 *
 * Between its one read and its one write, a row of up to 32,768 classes waits in registers and in
 * shared memory. Of a longer row, the chunks between the first and the last are read twice.
 */
#include "classify/counts.h"
#include "common/entries.h"
#include "common/softmax.h"
#include "operators.h"

namespace {

/* One thread's part in one row, which has a label. */
template <class Real> struct RowLoss {
    const ctck_gpu_class_loss &call;
    Team team;
    Row scores;
    int label;
    Real own = scores.load<Real>(label);

    bool logits = call.kind == CTCK_LOGITS;
    /* For scores other than logits, its top and its ties alone count. */
    RunningSum<Real> terms = {};
    double sum = 0; /* Of the squares, or 0. A bad number makes it NaN. */

    DEVICE Real padding() const { return call.squared ? 0 : absent_class<Real>(call.kind); }
    DEVICE bool has_label() const { return label / 4 % team.size == team.rank; }

    /* Of a score other than a logit. */
    DEVICE Real dense_part(Real x) const {
        return call.squared ? x : DensePart<Real>(call.kind, call.softmax_grad, 0, 0)(x);
    }

    /* Adds a chunk to the sums. Logits become their terms, below this thread's top so far. */
    DEVICE void add(int first, Real (&x)[CHUNK]) {
        Real most = x[0], part = 0;
        UNROLL
        for (Real value : x)
            most = fmax(most, value);
        terms.raise(most);
        if (logits) {
            int quads = quads_in_chunk(team, first, scores.length);
            UNROLL
            for (int i = 0; i < CHUNK; i++) {
                if (i / 4 >= quads)
                    break;
                bool tie = x[i] == terms.top;
                x[i] = exp(tie ? 0 : x[i] - terms.top);
                part += tie ? 0 : x[i];
                terms.ties += tie;
            }
            terms.below += part;
            return;
        }
        int at_label =
            has_label() && label >= first ? (label - first) / (4 * team.size) * 4 + label % 4 : -1;
        UNROLL
        for (int i = 0; i < CHUNK; i++) {
            Real error = call.squared ? x[i] - (i == at_label) : 0;
            part += is_bad_number(call.kind, x[i]) ? (Real)NAN : error * error;
            terms.ties += x[i] == terms.top;
        }
        sum += part;
    }

    /* The whole row's. */
    struct Totals {
        Real rest; /* The softmax's, or the sum of squares, or 0. NaN for a bad number. */
        bool correct;
    };

    DEVICE Totals total() {
        terms.raise(team.max(terms.top));
        struct Sums {
            Real sum;
            int ties;
        };
        Sums all = team.reduce(Sums{(Real)(logits ? terms.below : sum), terms.ties},
                               [](Sums a, Sums b) { return Sums{a.sum + b.sum, a.ties + b.ties}; });
        if (logits)
            all.sum = fabs(terms.top) < INFINITY ? all.sum + (Real)(all.ties - 1) : (Real)NAN;
        bool in_doubt =
            is_nan(all.sum) || terms.top == padding() || (own == terms.top && all.ties > 1);
        return {all.sum, in_doubt ? is_selected() : own == terms.top};
    }

    /* Whether the label is the arg-max. It reads the row again. */
    DEVICE bool is_selected() const {
        Entries<KeyFor<Real>> entries(scores, false, true);
        auto entry = entries.at(label);
        bool beaten = false;
        NO_UNROLL
        for (int i = team.rank; i < scores.length; i += team.size)
            beaten |= entries.at(i) > entry;
        return !team.any(beaten);
    }

    /* The gradient is `scale` times the dense part, whose entry at the label is `at_label`. */
    struct Verdict {
        Real loss, scale, at_label;
    };

    DEVICE Verdict judge(Real rest) const {
        Real scale = call.device_grad_scale ? *call.device_grad_scale : (Real)call.grad_scale;
        if (logits)
            return {(terms.top - own) + log1p(rest), scale / (1 + rest),
                    (exp(own - terms.top) - 1) - rest};
        if (call.kind != CTCK_PROBS)
            return {call.squared ? rest / 2 : 0 - own, scale, dense_part(own) - 1};
        Real m = call.device_input_scale ? *call.device_input_scale : (Real)call.input_scale;
        Real raised = own + (Real)call.epsilon;
        Real loss = m > 0 && m < INFINITY ? log(m) - log(raised) : (Real)NAN;
        return call.softmax_grad ? Verdict{loss, scale / m, own - m}
                                 : Verdict{loss, scale, -1 / raised};
    }

    /* For what `add` left of a chunk when the top was `then`, or for scores if that is NaN. */
    DEVICE void store(Row grad, int first, Real (&x)[CHUNK], Real then, Real scale) const {
        if (logits && !is_nan(then)) {
            scale *= exp(then - terms.top);
        } else if (logits) {
            UNROLL
            for (Real &value : x)
                value = exp(value - terms.top);
        } else {
            UNROLL
            for (Real &value : x)
                value = dense_part(value);
        }
        UNROLL
        for (Real &value : x)
            value *= scale;
        grad.store_chunk(team, first, x);
    }
};

template <class Real> struct ClassLoss {
    static constexpr int MOST_THREADS = sizeof(Real) == 4 ? 1024 : 256;
    ctck_gpu_class_loss call;
    RowTeams teams;

    DEVICE void operator()(int64_t block) const {
        Team team = teams.team();
        int64_t row = teams.row(block);
        count_rows(call.labelled.counts, team, row < teams.rows ? take(team, row) : IGNORED);
    }

    DEVICE Outcome take(Team team, int64_t row) const {
        int64_t label = label_of(call.labelled, row);
        bool ignored = label == call.labelled.ignore_label;
        if (!ignored && label >= 0 && label < call.scores.shape[1])
            return solve(team, row, (int)label);
        fill(team, row, ignored ? 0 : (Real)NAN);
        return ignored ? IGNORED : WRONG;
    }

    /* The loss, and all of the gradient. */
    DEVICE void fill(Team team, int64_t row, Real value) const {
        if (team.rank == 0)
            element<Real>(call.loss, row) = value;
        if (call.grad.data)
            Row::at(call.grad, row).fill(team, value);
    }

    /* This thread's place for a chunk. */
    static DEVICE Real &parked(int i) {
        return ((Real *)dynamic_shared())[(warp_index() * CHUNK + i) * WARP + lane_index()];
    }

    DEVICE Outcome solve(Team team, int64_t row, int label) const {
        RowLoss<Real> part{call, team, Row::at(call.scores, row), label};
        int step = team.size * CHUNK, last = (part.scores.length - 1) / step * step;
        Real x[CHUNK], first_top = 0;
        NO_UNROLL
        for (int first = 0; first <= last; first += step) {
            part.scores.load_chunk(team, first, x, part.padding());
            part.add(first, x);
            if (first == 0 && last > 0 && call.grad.data) {
                first_top = part.terms.top;
                UNROLL
                for (int i = 0; i < CHUNK; i++)
                    parked(i) = x[i];
            }
        }
        Real last_top = part.terms.top;

        auto totals = part.total();
        auto verdict = part.judge(totals.rest);
        Outcome outcome = totals.correct ? CORRECT : WRONG;
        team.sync(); /* All have read the scores that the gradient may replace. */
        if (is_nan(totals.rest) || is_nan(verdict.loss)) {
            fill(team, row, (Real)NAN);
            return outcome;
        }
        if (team.rank == 0)
            element<Real>(call.loss, row) = verdict.loss;
        if (!call.grad.data)
            return outcome;

        Row grad = Row::at(call.grad, row);
        /* Backwards, as the end is likeliest to be in the cache still. */
        NO_UNROLL
        for (int first = last; first >= 0; first -= step) {
            Real then = first == last ? last_top : first == 0 ? first_top : (Real)NAN;
            if (first > 0 && first < last) {
                part.scores.load_chunk(team, first, x, part.padding());
            } else if (first < last) {
                UNROLL
                for (int i = 0; i < CHUNK; i++)
                    x[i] = parked(i);
            }
            part.store(grad, first, x, then, verdict.scale);
        }
        /* By the thread that has just stored the dense part there. */
        if (part.has_label())
            grad.store(label, verdict.at_label * verdict.scale);
        return outcome;
    }
};

template <class Real> void launch_as(ctck_queue_on_gpu *queue, const ctck_gpu_class_loss &call) {
    const int64_t *shape = call.scores.shape;
    int most = lesser(ClassLoss<Real>::MOST_THREADS, most_threads<ClassLoss<Real>>(queue));
    auto teams = RowTeams::sharing(shape[0], shape[1], 2 * CHUNK, most);
    launch_on_rows(queue, ClassLoss<Real>{call, teams}, teams.size * CHUNK * sizeof(Real));
}

} // namespace

void launch_class_loss(ctck_queue_on_gpu *queue, const ctck_gpu_class_loss *call) {
    start_counts(queue, call->labelled);
    (call->scores.type == CTCK_FLOAT64 ? launch_as<double> : launch_as<float>)(queue, *call);
}
