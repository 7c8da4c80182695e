#include "ctc/loss/solve.h"

#include <math.h>
#include <string.h>

#include "ctc/loss/passes.h"

/* In bits. A penalty adds most when labels start on the first frames, one on each. The lanes past
 * the target count too. */
static double most_growth(const ctck_item *item) {
    double frames = (double)item->frames;
    double labels = fmin((double)(item->target.labels + MAX_LANES), frames / 2);
    return FRAME_GROWTH * frames +
           fabs(item->delay_penalty) * M_LOG2E * labels * (frames - labels) / 2;
}

static double log_of(ctck_total total) { return log(total.mantissa) + total.exponent * M_LN2; }

static bool has_bad_number(ctck_item *item) {
    double unused;
    ctck_read_rows(item);
    return ctck_team_cancelled(item->team) || !ctck_sum_shares(item, &unused);
}

static ctck_item_status without_paths(ctck_item *item) {
    return has_bad_number(item) ? CTCK_ITEM_BAD_NUMBER : CTCK_ITEM_INFEASIBLE;
}

static ctck_item_status finish(ctck_item *item, ctck_passes *passes, double log_total,
                               double *loss) {
    if (passes->keep)
        ctck_pass_outward(passes);
    else
        ctck_read_rows(item);
    if (ctck_team_cancelled(item->team) || !ctck_sum_shares(item, loss) || isnan(*loss - log_total))
        return CTCK_ITEM_BAD_NUMBER;
    *loss -= log_total;
    if (item->whole.kind == CTCK_LOGITS && item->delay_penalty == 0 && *loss < 0)
        *loss = 0;
    return CTCK_ITEM_OK;
}

static ctck_item_status solve_in_float64(ctck_item *item, double *loss) {
    bool keep = item->grad.data != NULL;
    ctck_passes passes;
    ctck_pass_inward(item, keep, &passes);
    if (passes.total.exponent < FLOAT64_LEAST_EXPONENT)
        return without_paths(item);
    double log_total = log_of(passes.total);
    if (log_total < most_growth(item) - item->floor / 4) {
        /* The paths may cross a mask that was raised to the floor. The loss needs its true depth,
         * and can do with rounded exponents. The posteriors need the opposite. */
        item->floor = FLOAT64_DEEPEST_FLOOR;
        ctck_pass_inward(item, false, &passes);
        log_total = log_of(passes.total);
        item->floor = exact_floor(item->frames);
        if (keep)
            ctck_pass_inward(item, true, &passes);
    }
    return finish(item, &passes, log_total, loss);
}

ctck_item_status ctck_solve_item(ctck_item *item, const ctck_loss_plan *plan,
                                 const ctck_layout *layout, double *loss) {
    ctck_use_layout(item, &layout->lattice);
    if (item->frames < (item->keeps_repeats ? item->target.labels : item->target.least_frames)) {
        memset(item->shifts, 0, (size_t)item->frames * sizeof *item->shifts);
        return without_paths(item);
    }
    *loss = 0;
    if (item->frames == 0)
        return CTCK_ITEM_OK;
    item->floor = exact_floor(item->frames);
    if (layout->lattice.real_bytes == 8)
        return solve_in_float64(item, loss);

    if (most_growth(item) <= FLOAT32_MOST_GROWTH) {
        ctck_passes passes;
        ctck_pass_inward(item, item->grad.data != NULL, &passes);
        if (passes.total.exponent >= FLOAT32_LEAST_EXPONENT)
            return finish(item, &passes, log_of(passes.total), loss);
        if (has_bad_number(item))
            return CTCK_ITEM_BAD_NUMBER;
    }
    /* No gradient has been written yet. */
    ctck_lattice_layout redo;
    ctck_lay_out_redo(plan, layout->slot_bytes - layout->lattice_start, &redo);
    ctck_use_layout(item, &redo);
    ctck_item_status status = solve_in_float64(item, loss);
    ctck_use_layout(item, &layout->lattice);
    return status;
}
