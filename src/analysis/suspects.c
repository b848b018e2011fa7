#include "analysis/suspects.h"

#include "analysis/blame.h"

/* A holder of less than this part of a pile isn't worth naming beside the first. */
enum { LEAST_HOLDER_PART = 10 };

static void take_stock(const Analysis *analysis, const Piles *piles, Place top, Suspect *suspect) {
    enum { AHEAD = 32 };
    const Heap *heap = analysis->heap;
    const Tree *tree = &analysis->tree;
    Place loader_end = ROOT_PLACE;
    for (Place place = top, end = tree->ends[top]; place < end;) {
        if (UNLIKELY(bitmap_has(piles->carved, place)) && place != top) {
            place = tree->ends[place];
            continue;
        }
        if (place + AHEAD < end) __builtin_prefetch(&heap->kinds[tree->nodes[place + AHEAD]]);
        Node node = tree->nodes[place];
        ClassId class = heap_class_id(heap, node);
        uint64_t size = tree_shallow(tree, place);
        histogram_add(&suspect->made_of, heap, class, size);
        suspect->objects++;
        suspect->bytes_by_strength[reach_strength(&analysis->reach, node)] += size;
        Node loader = UNLIKELY(heap->classes.items[class].traits & TRAIT_SCAFFOLD)
                          ? idle_loader_at(piles, heap, node)
                          : NO_NODE;
        suspect->loaders += loader && loader == node;
        if (loader && place >= loader_end) {
            loader_end = tree->ends[place];
            suspect->loader_bytes += tree_retained(tree, place);
        }
        place++;
    }
}

static bool passes_a_local(const Path *path) {
    FOR_EACH (step, path)
        if (step->link.kind == LINK_LOCAL) return true;
    return false;
}

static bool start_suspect(const Analysis *analysis, const Pile *pile, const Blame *blame,
                          Suspect *suspect, Error *error) {
    suspect->node = analysis->tree.nodes[pile->members.items[0]];
    suspect->is_chain = pile->is_chain;
    FOR_EACH (claim, &blame->claims)
        if (is_holder(claim->link) && suspect->holder_count < MOST_HOLDERS &&
            (!suspect->holder_count || claim->bytes >= blame->bytes / LEAST_HOLDER_PART))
            suspect->holders[suspect->holder_count++] = claim->link;
    if (blame->claims.count) {
        const Claim *first = &blame->claims.items[0];
        suspect->holder_share = (double)first->bytes / (double)MAX(blame->bytes, 1);
        if (!heap_thread_at(analysis->heap, suspect->node)) suspect->node = first->way_in.to;
        if (!path_through(analysis, first->way_in, &suspect->path, error)) return false;
    }
    suspect->is_work_in_progress = pile->under_thread && passes_a_local(&suspect->path);
    return histogram_init(&suspect->made_of, analysis->heap, error);
}

/* Piles of one class in one field are one thing to fix. */
static Suspect *twin_of(const Heap *heap, const Suspects *suspects, Node node, const Blame *blame) {
    FOR_EACH (suspect, suspects)
        if (suspect->holder_count && blame->claims.count &&
            same_holder(suspect->holders[0], blame->claims.items[0].link) &&
            heap_class_of(heap, suspect->node)->row == heap_class_of(heap, node)->row)
            return suspect;
    return NULL;
}

static bool add_pile(const Analysis *analysis, const Piles *piles, const Pile *pile,
                     const Blame *blame, Suspects *out, Error *error) {
    Node first = analysis->tree.nodes[pile->members.items[0]];
    Suspect *suspect = twin_of(analysis->heap, out, first, blame);
    if (!suspect) {
        if (!vec_push(out, "suspects", error, (Suspect){0})) return false;
        suspect = &vec_last(out);
        if (!start_suspect(analysis, pile, blame, suspect, error)) return false;
    }
    suspect->members += pile->members.count;
    suspect->bytes += pile->bytes;
    FOR_EACH (member, &pile->members) take_stock(analysis, piles, *member, suspect);
    return true;
}

static void finish_suspect(const Heap *heap, Suspect *suspect) {
    histogram_finish(&suspect->made_of, heap, true);
    for (Strength strength = SOFT; strength < STRENGTHS; strength++)
        if (suspect->bytes_by_strength[strength] > suspect->bytes_by_strength[suspect->strength])
            suspect->strength = strength;
    suspect->loaders = suspect->loader_bytes > suspect->bytes / 2 ? MAX(suspect->loaders, 1) : 0;
}

static int larger_pile_first(const void *left, const void *right) {
    const Pile *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes)
                                : COMPARE(a->members.items[0], b->members.items[0]);
}

static int larger_suspect_first(const void *left, const void *right) {
    const Suspect *a = left, *b = right;
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->node, b->node);
}

bool find_suspects(const Analysis *analysis, Suspects *out, Error *error) {
    Piles piles = {0};
    Blame *blames = NULL;
    uint64_t least = howmany(reachable_bytes(&analysis->reach) * SUSPECT_PERCENT, 100);
    bool ok = find_piles(analysis, least, &piles, error);
    vec_sort(&piles.piles, larger_pile_first);
    ok = ok && (blames = COLUMN_NEW("suspects", piles.piles.count, Blame, error)) &&
         blame_piles(analysis, &piles, blames, error);
    for (size_t at = 0; blames && at < piles.piles.count; at++) {
        ok = ok && add_pile(analysis, &piles, &piles.piles.items[at], &blames[at], out, error);
        vec_free(&blames[at].claims);
    }
    FOR_EACH (suspect, out) finish_suspect(analysis->heap, suspect);
    vec_sort(out, larger_suspect_first);
    column_free(blames);
    piles_free(&piles);
    return ok;
}

void suspects_free(Suspects *suspects) {
    FOR_EACH (suspect, suspects) {
        vec_free(&suspect->path);
        vec_free(&suspect->made_of);
    }
    vec_free(suspects);
}
