/* Both columns are made by a counting sort. Counts go two places past their key, so that after the
 * sums the place one past it says where to write, and after the writing, where the next begins. */
#include "analysis/inbound.h"

#include <assert.h>

#include "base/parallel.h"

enum { PIECE_SLOTS = 32 };

/* Each band of targets reads all of the graph, so more of them would gain little. */
enum { MOST_BANDS = 8 };

bool instances_find(Instances *instances, const Heap *heap, Error *error) {
    Node count = heap->graph.count;
    uint32_t *starts = COLUMN_NEW("instances", heap->shapes.count + 2, uint32_t, error);
    Node *nodes = starts ? COLUMN_NEW("instances", count, Node, error) : NULL;
    if (!nodes) {
        column_free(starts);
        return false;
    }
    for (Node node = FIRST_OBJECT; node < count; node++) starts[heap_shape_of(heap, node) + 2]++;
    for (size_t at = 2; at < heap->shapes.count + 2; at++) starts[at] += starts[at - 1];
    for (Node node = FIRST_OBJECT; node < count; node++)
        nodes[starts[heap_shape_of(heap, node) + 1]++] = node;
    *instances = (Instances){starts, nodes};
    return true;
}

void instances_free(Instances *instances) {
    column_free(instances->starts);
    column_free(instances->nodes);
    *instances = (Instances){0};
}

static inline uint64_t start_at(const Inbound *inbound, size_t at) {
    uint64_t high = UNLIKELY(inbound->starts_high) ? inbound->starts_high[at] : 0;
    return high << 32 | inbound->starts[at];
}

/* Returns what it was before. */
static inline uint64_t add_to_start(Inbound *inbound, size_t at, uint64_t more) {
    uint64_t before = start_at(inbound, at), after = before + more;
    inbound->starts[at] = (uint32_t)after;
    if (UNLIKELY(inbound->starts_high)) inbound->starts_high[at] = (uint8_t)(after >> 32);
    return before;
}

/* The shapes' runs count too. */
static inline uint32_t run_owners(const Graph *graph) {
    return graph->count + graph->shape_count;
}

static inline Piece piece_numbered(const Inbound *inbound, uint32_t number) {
    uint32_t owners = run_owners(inbound->graph);
    if (number >= owners) return inbound->later_pieces.items[number - owners];
    return (Piece){graph_run(inbound->graph, number), {.from = number, .run = RUN_OWN}};
}

/* Lists the pieces of a run from slot `start` on, and counts all its edges. */
static bool cut_run(Inbound *inbound, Piece run, uint32_t start, uint64_t *edges, Error *error) {
    for (uint32_t slot = 0, value = run.slots ? 0 : LAST_SLOT; !(value & LAST_SLOT); slot++) {
        value = run.slots[slot];
        *edges += (value & ~LAST_SLOT) != NO_NODE;
        if (slot < start || slot % PIECE_SLOTS) continue;
        run.first.slot = slot;
        if (!vec_push(&inbound->later_pieces, "inbound", error,
                      (Piece){run.slots + slot, run.first}))
            return false;
    }
    return true;
}

static bool cut_runs(Inbound *inbound, uint64_t *edges, Error *error) {
    const Graph *graph = inbound->graph;
    for (Node node = ROOT; node < run_owners(graph); node++) {
        Piece weak = {node < graph->count ? graph_weak_run(graph, node) : NULL,
                      {.from = node, .run = RUN_WEAK}};
        if (!cut_run(inbound, piece_numbered(inbound, node), PIECE_SLOTS, edges, error) ||
            !cut_run(inbound, weak, 0, edges, error))
            return false;
    }
    return run_owners(graph) + inbound->later_pieces.count <= UINT32_MAX ||
           fail(error, "the dump has too many references to look them up by target");
}

typedef struct {
    Inbound *inbound;
    size_t band_nodes;
} Sorting;

/* Counts the edges into one band of nodes or, once there are entries, writes them. */
static bool sort_band(void *context, size_t band, unsigned worker, Error *error) {
    (void)worker, (void)error;
    const Sorting *sorting = context;
    Inbound *inbound = sorting->inbound;
    size_t lowest = ROOT + band * sorting->band_nodes;
    uint32_t pieces = run_owners(inbound->graph) + (uint32_t)inbound->later_pieces.count;
    for (uint32_t number = ROOT; number < pieces; number++) {
        const uint32_t *slots = piece_numbered(inbound, number).slots;
        for (size_t at = 0; slots && at < PIECE_SLOTS; at++) {
            size_t target = slots[at] & ~LAST_SLOT;
            if (target - lowest < sorting->band_nodes) {
                if (inbound->entries)
                    inbound->entries[add_to_start(inbound, target + 1, 1)] = number;
                else
                    add_to_start(inbound, target + 2, 1);
            }
            if (slots[at] & LAST_SLOT) break;
        }
    }
    return true;
}

bool inbound_find(Inbound *inbound, const Graph *graph, const Instances *instances, Error *error) {
    *inbound = (Inbound){graph, instances};
    size_t length = (size_t)graph->count + 2, bands = MIN(parallel_workers(), MOST_BANDS);
    Sorting sorting = {inbound, howmany(graph->count, bands)};
    uint64_t edges = 0;
    bool ok = cut_runs(inbound, &edges, error) &&
              (inbound->starts = COLUMN_NEW("inbound", length, uint32_t, error)) &&
              (edges <= UINT32_MAX ||
               (inbound->starts_high = COLUMN_NEW("inbound", length, uint8_t, error))) &&
              parallel_for(bands, sort_band, &sorting, error);
    for (size_t at = 1; ok && at < length; at++)
        add_to_start(inbound, at, start_at(inbound, at - 1));
    ok = ok && (inbound->entries = COLUMN_NEW("inbound", edges, uint32_t, error)) &&
         parallel_for(bands, sort_band, &sorting, error);
    if (!ok) inbound_free(inbound);
    return ok;
}

void inbound_free(Inbound *inbound) {
    column_free(inbound->starts);
    column_free(inbound->starts_high);
    column_free(inbound->entries);
    vec_free(&inbound->later_pieces);
    *inbound = (Inbound){0};
}

InboundWalk inbound_walk(const Inbound *inbound, Node node) {
    return (InboundWalk){{.to = node},
                         inbound,
                         inbound->entries + start_at(inbound, node),
                         inbound->entries + start_at(inbound, node + 1)};
}

/* The objects whose references the piece holds, if it is a shape's; else none. */
static NodeSpan sharers_of(const Inbound *inbound, Piece piece) {
    Node from = piece.first.from, count = inbound->graph->count;
    return from < count ? (NodeSpan){0} : instances_of_shape(inbound->instances, from - count);
}

bool next_inbound(InboundWalk *walk) {
    Edge *edge = &walk->edge;
    while (walk->sharers.next == walk->sharers.end) {
        if (walk->entry == walk->end) return false;
        Piece piece = piece_numbered(walk->inbound, *walk->entry);
        assert(piece.slots);
        /* A piece has one entry for each of its slots that leads here. */
        walk->slot = walk->slot && walk->entry[-1] == *walk->entry ? walk->slot + 1 : piece.slots;
        while ((*walk->slot & ~LAST_SLOT) != edge->to) walk->slot++;
        walk->entry++;
        *edge = (Edge){piece.first.from, edge->to,
                       piece.first.slot + (uint32_t)(walk->slot - piece.slots), piece.first.run};
        walk->sharers = sharers_of(walk->inbound, piece);
        if (!walk->sharers.next) return true;
    }
    edge->from = *walk->sharers.next++;
    edge->run = RUN_COMMON;
    return true;
}

uint64_t inbound_count(const Inbound *inbound, Node node) {
    uint64_t count = 0;
    for (InboundWalk walk = inbound_walk(inbound, node); walk.entry < walk.end; walk.entry++) {
        NodeSpan sharers = sharers_of(inbound, piece_numbered(inbound, *walk.entry));
        count += sharers.next ? (uint64_t)(sharers.end - sharers.next) : 1;
    }
    return count;
}
