/* slack.c - boxed numbers, empty collections and spare capacity, summed by holder and class. */
#include "analysis/waste/values.h"

bool slack_add(SlackSums *sums, const Holdings *holdings, SlackKind kind, Slack slack,
               Error *error) {
    HolderId holder = holdings_holder_of(holdings, slack.example);
    uint64_t key = (uint64_t)holder << 32 | heap_class_of(holdings->heap, slack.example)->row;
    uint64_t *index = intmap_at(&sums->rows[kind], key, error);
    if (!index) return false;
    if (!*index) {
        slack.holder = holdings->holders.items[holder];
        *index = sums->lists[kind].count + 1;
        return vec_push(&sums->lists[kind], "waste", error, slack);
    }
    Slack *row = &sums->lists[kind].items[*index - 1];
    row->example = MIN(row->example, slack.example);
    row->objects += slack.objects;
    row->bytes += slack.bytes;
    row->size += slack.size;
    row->capacity += slack.capacity;
    return true;
}

bool slack_merge(SlackSums *sums, const SlackSums *more, const Holdings *holdings, Error *error) {
    for (SlackKind kind = 0; kind < SLACK_KINDS; kind++)
        FOR_EACH (slack, &more->lists[kind])
            if (!slack_add(sums, holdings, kind, *slack, error)) return false;
    return true;
}

bool slack_add_boxes_and_empties(SlackSums *sums, Values *values, Error *error) {
    const Heap *heap = values->heap;
    Trial trial = {values, MARK_CONTAINER};
    bool ok = true;
    for (Node node = FIRST_OBJECT; ok && node < heap->graph.count; node++) {
        bool is_empty = values->marks[node] & MARK_EMPTY;
        if (!is_empty &&
            !(heap_is(heap, node, TRAIT_BOX) && bitmap_has(values->holdings->strong, node)))
            continue;
        Slack slack = {
            .example = node, 1, is_empty ? trial_free(&trial, node) : heap_size_of(heap, node)};
        trial_undo(&trial); /* a store that the empty ones share isn't theirs to free */
        ok = !slack.bytes ||
             slack_add(sums, values->holdings, is_empty ? SLACK_EMPTY : SLACK_BOX, slack, error);
    }
    return trial_end(&trial, error) && ok;
}

void slack_free(SlackSums *sums) {
    for (SlackKind kind = 0; kind < SLACK_KINDS; kind++) {
        intmap_free(&sums->rows[kind]);
        vec_free(&sums->lists[kind]);
    }
}
