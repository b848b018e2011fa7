/* charges.c - decides which holder each holding's bytes are charged to.
 *
 * When a list gains a thousand events, so does `Event.payload`, but the list is what leaks. So a
 * holding that changed because there are more objects with its field is charged to the holder above
 * it. One that changed because the same objects each hold more answers for itself.
 */
#include <math.h>

#include "analysis/diff/diff.h"

static bool match_holder(Diff *diff, HolderName holder, uint32_t *index, Error *error) {
    HolderChange change = {{diff_lasting_name(diff, holder.name, error),
                            diff_lasting_name(diff, holder.brief, error)}};
    if (!change.holder.name || !change.holder.brief) return false;
    uint64_t *known = intmap_at(&diff->holder_index, (uintptr_t)change.holder.name, error);
    if (!known || (!*known && !vec_push(&diff->holders, "holders", error, change))) return false;
    if (!*known) *known = diff->holders.count;
    *index = (uint32_t)*known - 1;
    return true;
}

static bool match_holding(Diff *diff, HoldingChange holding, uint32_t *index, Error *error) {
    uint64_t *known =
        intmap_at(&diff->holding_index, (uint64_t)holding.parent << 32 | holding.holder, error);
    if (!known || (!*known && !vec_push(&diff->tree, "holders", error, holding))) return false;
    if (!*known) *known = diff->tree.count;
    *index = (uint32_t)*known - 1;
    return true;
}

/* The top holding comes first in each heap, so it is holding 0 here, and its own parent. */
bool diff_add_holdings(Diff *diff, Side side, const Holdings *holdings, Error *error) {
    uint32_t *holders = COLUMN_NEW("holders", holdings->holders.count, uint32_t, error);
    uint32_t *matches = COLUMN_NEW("holders", holdings->tree.count, uint32_t, error);
    bool ok = holders && matches;
    for (HolderId id = 0; ok && id < holdings->holders.count; id++)
        ok = match_holder(diff, holdings->holders.items[id], &holders[id], error);
    for (HoldingId id = TOP_HOLDING; ok && id < holdings->tree.count; id++) {
        const Holding *holding = &holdings->tree.items[id];
        HoldingChange wanted = {matches[holding->parent], holders[holding->holder]};
        if (!(ok = match_holding(diff, wanted, &matches[id], error))) break;
        HoldingChange *change = &diff->tree.items[matches[id]];
        change->is_recursive |= holding->is_recursive;
        change->entrances[side] += holding->entrances;
        change->objects[side] += holding->objects;
        change->bytes[side] += holding->bytes;
        diff->holders.items[wanted.holder].entrances[side] += holding->entrances;
    }
    column_free(holders);
    column_free(matches);
    return ok;
}

static double bytes_per_entrance(const HoldingChange *holding, Side side) {
    return (double)holding->bytes_below[side] / (double)holding->entrances[side];
}

static bool answers_for_itself(const Diff *diff, const HoldingChange *holding) {
    if (!holding->parent) return true;
    /* Owners that were there all along may have filled the field, or stopped sharing its value. */
    int64_t more_above = change_of(diff->tree.items[holding->parent].objects);
    if (!holding->is_recursive && 2 * llabs(more_above) < llabs(change_of(holding->entrances)))
        return true;
    if (!holding->entrances[OLD] || !holding->entrances[NEW]) {
        /* A single field that was null, or the same objects found on another path. */
        return holding->entrances[OLD] + holding->entrances[NEW] == 1 ||
               !change_of(diff->holders.items[holding->holder].entrances);
    }
    double each = fmax(bytes_per_entrance(holding, OLD), bytes_per_entrance(holding, NEW));
    double by_number = each * (double)change_of(holding->entrances);
    return 2 * fabs(by_number) <= fabs((double)change_of(holding->bytes_below));
}

void diff_charge_holders(Diff *diff) {
    HoldingChange *tree = diff->tree.items;
    for (size_t at = diff->tree.count; at-- > 0;)
        for (Side side = OLD; side < SIDES; side++) {
            tree[at].bytes_below[side] += tree[at].bytes[side];
            if (at) tree[tree[at].parent].bytes_below[side] += tree[at].bytes_below[side];
        }
    FOR_EACH (holding, &diff->tree) {
        if (!answers_for_itself(diff, holding)) holding->holder = tree[holding->parent].holder;
        for (Side side = OLD; side < SIDES; side++)
            diff->holders.items[holding->holder].bytes[side] += holding->bytes[side];
    }
}
