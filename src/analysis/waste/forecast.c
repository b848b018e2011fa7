/* forecast.c - what interning one field would save.
 *
 * For each field in turn: all its references are taken away, one object of each value is kept for
 * the pool, and whatever then has no referrer is freed.
 */
#include <string.h>

#include "analysis/waste/values.h"
#include "base/progress.h"

/* An owner is a holder, shifted left to make room for these. */
enum { OF_ELEMENTS = 1, OF_CUT_STRINGS = 2, OWNER_SHIFT = 2 };
#define NO_OWNER (UINT32_MAX >> 1)

static bool can_be_shared(const Values *values, Edge edge) {
    Marks to = values->marks[edge.to];
    bool may_point_back = values->marks[edge.from] & MARK_POINTS_BACK && to & MARK_POINTED_BACK_AT;
    return (to & (MARK_VALUE | MARK_PART | MARK_EMPTY | MARK_POINTS_BACK)) == MARK_VALUE &&
           edge.run != RUN_WEAK && edge.to != edge.from && !may_point_back &&
           heap_size_of(values->heap, edge.to);
}

/* Whether an edge inside a container leads to what it contains, and not to more of itself. */
static bool leads_to_element(const Heap *heap, Edge edge) {
    if (heap_is(heap, edge.from, TRAIT_STRING | TRAIT_VM)) return false;
    return !heap_is(heap, edge.to, TRAIT_CONTAINER) ||
           heap_is(heap, edge.to, TRAIT_STRING | TRAIT_BOX) ||
           (heap_is(heap, edge.to, TRAIT_COLLECTION | TRAIT_ARRAY) &&
            !heap_is(heap, edge.from, TRAIT_COLLECTION));
}

static bool find_owner(Values *values, Edge edge, uint32_t *owner, Error *error) {
    const Heap *heap = values->heap;
    *owner = NO_OWNER;
    if (!can_be_shared(values, edge)) return true;
    Link link = link_between(heap, edge);
    HolderId holder;
    if (link.kind == LINK_FIELD) {
        if (!holdings_holder_of_link(values->holdings, edge, &link, &holder, error)) return false;
        *owner = holder << OWNER_SHIFT;
    } else if (link.kind == LINK_INSIDE && leads_to_element(heap, edge)) {
        *owner = holdings_holder_of(values->holdings, edge.from) << OWNER_SHIFT | OF_ELEMENTS;
    }
    if (values->marks[edge.to] & MARK_CUT) *owner |= OF_CUT_STRINGS;
    return true;
}

static int by_target(const void *left, const void *right) {
    return COMPARE(((const Use *)left)->target, ((const Use *)right)->target);
}

/* A dump may show a field twice: as an edge from its object, and from the VM's store of that
 * object's fields. Setting the field changes both. The object's own uses begin at `first`. */
static bool add_echoes(Values *values, Node store, Uses *uses, size_t first, Error *error) {
    size_t count = uses->count - first;
    sort_items(uses->items + first, count, sizeof(Use), by_target);
    FOR_EACH_EDGE (walk, &values->heap->graph, store) {
        const Use *use = bsearch(&(Use){.target = walk.edge.to}, uses->items + first, count,
                                 sizeof *use, by_target);
        if (!use || walk.edge.run == RUN_WEAK) continue;
        Use echo = {use->owner, true, use->target};
        if (!vec_push(uses, "waste", error, echo)) return false;
    }
    return true;
}

static bool is_store_of_fields(const Values *values, Edge edge) {
    const Heap *heap = values->heap;
    return edge.run == RUN_OWN && !(values->marks[edge.to] & MARK_VALUE) &&
           values->referrers[edge.to] == 1 && heap_is(heap, edge.to, TRAIT_VM | TRAIT_ARRAY) &&
           heap->reader->link(heap, edge).kind == LINK_INSIDE;
}

static bool list_uses_by(Values *values, Node node, Uses *uses, Error *error) {
    size_t first = uses->count;
    FOR_EACH_EDGE (walk, &values->heap->graph, node) {
        uint32_t owner;
        if (!find_owner(values, walk.edge, &owner, error)) return false;
        if (owner == NO_OWNER) continue;
        Use use = {owner & NO_OWNER, false, walk.edge.to};
        values->marks[use.target] |= MARK_STORED;
        if (!vec_push(uses, "waste", error, use)) return false;
    }
    if (uses->count == first || values->marks[node] & (MARK_VALUE | MARK_CONTAINER)) return true;
    FOR_EACH_EDGE (walk, &values->heap->graph, node)
        if (is_store_of_fields(values, walk.edge))
            return add_echoes(values, walk.edge.to, uses, first, error);
    return true;
}

bool forecast_list_uses(Values *values, Uses *uses, Error *error) {
    progress_phase("owners");
    for (Node node = ROOT; node < values->heap->graph.count; node++)
        if (bitmap_has(values->holdings->strong, node) && !list_uses_by(values, node, uses, error))
            return false;
    return true;
}

typedef struct {
    Values *values;
    Trial trial;
    uint32_t owner;

} Interning;

/* The object that goes into the pool for this one's value. */
static Node *kept_for(const Interning *interning, Node node) {
    return &interning->values->by_value[interning->values->first_equal[node]];
}

static bool is_redirected(void *context, Edge edge) {
    Interning *interning = context;
    if (!*kept_for(interning, edge.to)) return false;
    uint32_t owner;
    Error ignored; /* every holder has its id by now, so nothing can fail */
    return find_owner(interning->values, edge, &owner, &ignored) && owner == interning->owner;
}

/* A copy that something else holds stays in any case, so it is the one to keep. */
static void choose_pool(Interning *interning, const Node *targets, size_t count,
                        Forecast *forecast) {
    uint32_t *referrers = interning->values->referrers;
    for (size_t at = 0; at < count; at++) {
        Node *kept = kept_for(interning, targets[at]);
        forecast->distinct += !*kept;
        if (!*kept || (!referrers[*kept] && referrers[targets[at]])) *kept = targets[at];
    }
}

static void intern(Interning *interning, const Node *targets, size_t count, Forecast *forecast) {
    Values *values = interning->values;
    Trial *trial = &interning->trial;
    for (size_t at = 0; at < count; at++) trial_release(trial, targets[at]);
    choose_pool(interning, targets, count, forecast);
    for (size_t at = 0; at < count; at++)
        values->marks[*kept_for(interning, targets[at])] |= MARK_POOLED;

    for (size_t at = 0; at < count; at++) {
        if (values->referrers[targets[at]] ||
            values->marks[targets[at]] & (MARK_FREED | MARK_POOLED))
            continue;
        if (!forecast->copies++) forecast->example = targets[at];
        forecast->saving += trial_free(trial, targets[at]);
    }

    for (size_t at = 0; at < count && forecast->saving; at++)
        if (values->marks[targets[at]] & MARK_POOLED)
            forecast->pool_bytes += trial_free(trial, targets[at]);

    for (size_t at = 0; at < count; at++) {
        values->marks[targets[at]] &= (Marks)~MARK_POOLED;
        *kept_for(interning, targets[at]) = NO_NODE;
    }
    trial_undo(trial);
}

/* The targets of each owner's uses, together: those of owner i end where those of i + 1 begin. */
typedef struct {
    Node *targets;
    size_t *ends, *echoes;
} ByOwner;

static bool sort_by_owner(const Uses *uses, size_t owners, ByOwner *sorted, Error *error) {
    if (!(sorted->targets = COLUMN_NEW("waste", uses->count, Node, error)) ||
        !(sorted->ends = COLUMN_NEW("waste", owners + 1, size_t, error)) ||
        !(sorted->echoes = COLUMN_NEW("waste", owners, size_t, error)))
        return false;
    FOR_EACH (use, uses) {
        sorted->ends[use->owner + 1]++;
        sorted->echoes[use->owner] += use->is_echo;
    }
    for (size_t owner = 1; owner < owners; owner++) sorted->ends[owner] += sorted->ends[owner - 1];
    FOR_EACH (use, uses) sorted->targets[sorted->ends[use->owner]++] = use->target;
    return true;
}

static int by_saving(const void *left, const void *right) {
    const Forecast *a = left, *b = right;
    int order = COMPARE(b->saving, a->saving);
    if (!order) order = strcmp(a->field.name, b->field.name);
    return order ? order : COMPARE(a->of_elements, b->of_elements);
}

bool forecast_savings(Values *values, const Uses *uses, Waste *waste, Error *error) {
    progress_phase("forecast");
    size_t owners = values->holdings->holders.count << OWNER_SHIFT;
    ByOwner sorted = {0};
    Interning interning = {values, {values, MARK_VALUE | MARK_PART, is_redirected, &interning}};
    bool ok = sort_by_owner(uses, owners, &sorted, error);
    for (size_t owner = 0, start = 0; ok && owner < owners; start = sorted.ends[owner++]) {
        size_t count = sorted.ends[owner] - start;
        HolderName field = values->holdings->holders.items[owner >> OWNER_SHIFT];
        if (count < 2 || field.is_root) continue;
        progress_at(start, uses->count);
        Forecast forecast = {field, owner & OF_ELEMENTS,
                             .references = count - sorted.echoes[owner]};
        interning.owner = (uint32_t)owner;
        intern(&interning, sorted.targets + start, count, &forecast);
        Forecasts *list = owner & OF_CUT_STRINGS ? &waste->cut_string_owners : &waste->owners;
        ok = !forecast.saving || vec_push(list, "waste", error, forecast);
    }
    vec_sort(&waste->owners, by_saving);
    vec_sort(&waste->cut_string_owners, by_saving);
    column_free(sorted.targets);
    column_free(sorted.ends);
    column_free(sorted.echoes);

    return trial_end(&interning.trial, error) && ok;
}
