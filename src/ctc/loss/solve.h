/* One item's loss, status and gradient, in the precision that it needs. */
#pragma once

#include "ctc/loss/item.h"

/* Writes the gradient of the item's frames, but only for the status CTCK_ITEM_OK. The loss is set
 * for that status too. After a cancel, nothing that it returns has a meaning. */
ctck_item_status ctck_solve_item(ctck_item *item, const ctck_loss_plan *plan,
                                 const ctck_layout *layout, double *loss);
