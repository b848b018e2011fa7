/* Threads with their stacks and locals, and the edges out of the root. */
#include "formats/hprof/hprof.h"

enum { HPROF_NATIVE_LINE = -3 };

static bool is_local(const RootRecord *root) {
    return root->tag == ROOT_JNI_LOCAL || root->tag == ROOT_FRAME || root->tag == ROOT_NATIVE_STACK;
}

static Frame frame_with_id(const Hprof *hprof, uint64_t id) {
    uint64_t place = intmap_get(&hprof->frame_places, id);
    if (!place) return (Frame){NO_CLASS, "<unknown>"};
    const FrameRecord *record = &hprof->frames.items[place - 1];
    uint64_t class_id = intmap_get(&hprof->class_serials, record->class_serial);
    ClassId class = (ClassId)intmap_get(&hprof->classes_by_id, class_id);
    const char *method = name_with_id(hprof, record->method);
    return (Frame){class ? class : NO_CLASS, method ? method : "<unknown>",
                   name_with_id(hprof, record->file),
                   record->line == HPROF_NATIVE_LINE ? NATIVE_LINE : MAX(record->line, 0)};
}

/* Threads that name one trace share its frames; `read` maps a trace to those. */
static bool read_stack(Hprof *hprof, uint32_t trace, IntMap *read, HeapThread *thread,
                       Error *error) {
    uint64_t place = intmap_get(&hprof->traces, trace);
    if (!place) return true;
    const uint64_t *ids = hprof->trace_words.items + place;
    thread->frame_count = (uint32_t)ids[-1];
    thread->frames = (Frame *)(uintptr_t)intmap_get(read, trace);
    if (!thread->frames) {
        thread->frames = heap_allocate(hprof->heap, thread->frame_count, sizeof(Frame), error);
        if (!thread->frames || !intmap_put(read, trace, (uintptr_t)thread->frames, error))
            return false;
        for (uint32_t at = 0; at < thread->frame_count; at++)
            thread->frames[at] = frame_with_id(hprof, ids[at]);
    }
    /* The JVM marks the failing thread with a made-up frame of the error's constructor. */
    const Frame *top = thread->frames;
    thread->threw_out_of_memory =
        thread->frame_count && top->class != NO_CLASS &&
        !strcmp(class_name(hprof, top->class), "java.lang.OutOfMemoryError");
    return true;
}

static int by_node(const void *left, const void *right) {
    return COMPARE(((const HeapThread *)left)->node, ((const HeapThread *)right)->node);
}

/* Fills `serials`, from a thread's serial to its node. */
static bool add_threads(Hprof *hprof, IntMap *serials, Error *error) {
    Heap *heap = hprof->heap;
    ClassId virtual_thread = class_named(hprof, "java.lang.BaseVirtualThread");
    IntMap seen = {0}, stacks = {0};
    bool ok = true;
    FOR_EACH (root, &hprof->roots) {
        Node node = root->tag == ROOT_THREAD ? ids_node(&hprof->ids, root->id) : NO_NODE;
        if (!ok || !node || intmap_get(serials, root->thread)) continue;
        ok = intmap_put(serials, root->thread, node, error);
        if (!ok || intmap_get(&seen, node)) continue;
        hprof->has_odd_threads |= !heap_is(heap, node, TRAIT_SCAFFOLD);
        HeapThread thread = {
            node, .is_virtual = class_extends(hprof, heap_class_id(heap, node), virtual_thread)};
        ok = intmap_put(&seen, node, true, error) &&
             read_stack(hprof, root->detail, &stacks, &thread, error) &&
             vec_push(&heap->threads, "threads", error, thread);
    }
    intmap_free(&seen);
    intmap_free(&stacks);
    vec_sort(&heap->threads, by_node);
    return ok;
}

static HeapThread *thread_of(const Hprof *hprof, const RootRecord *root) {
    Node node = is_local(root) ? (Node)intmap_get(&hprof->thread_serials, root->thread) : NO_NODE;
    return node ? (HeapThread *)heap_thread_at(hprof->heap, node) : NULL;
}

bool read_threads(Hprof *hprof, Error *error) {
    if (!add_threads(hprof, &hprof->thread_serials, error)) return false;
    FOR_EACH (root, &hprof->roots) {
        HeapThread *thread = thread_of(hprof, root);
        if (thread) thread->local_count++;
    }
    size_t number = 0;
    FOR_EACH (thread, &hprof->heap->threads) {
        thread->locals = heap_allocate(hprof->heap, thread->local_count, sizeof(Local), error);
        if (!thread->locals) return false;
        thread->local_count = 0;
        if (number < hprof->first_local_slots.count)
            thread->first_local_slot = hprof->first_local_slots.items[number++];
    }
    FOR_EACH (root, &hprof->roots) {
        HeapThread *thread = thread_of(hprof, root);
        Node node = thread ? ids_node(&hprof->ids, root->id) : NO_NODE;
        if (node) thread->locals[thread->local_count++] = (Local){node, root->detail};
    }
    return true;
}

static bool hang_locals(Hprof *hprof, Nodes *targets, Error *error) {
    FOR_EACH (thread, &hprof->heap->threads) {
        targets->count = 0;
        for (uint32_t at = 0; at < thread->local_count; at++)
            if (!vec_push(targets, "threads", error, thread->locals[at].node)) return false;
        if (!graph_append(&hprof->heap->graph, thread->node, targets->items, targets->count,
                          &thread->first_local_slot, error) ||
            !vec_push(&hprof->first_local_slots, "threads", error, thread->first_local_slot))
            return false;
    }
    return true;
}

static bool add_root(Hprof *hprof, Nodes *targets, Node node, RootEdge edge, Error *error) {
    return !node || (vec_push(targets, "threads", error, node) &&
                     vec_push(&hprof->root_edges, "threads", error, edge));
}

static bool list_gc_roots(Hprof *hprof, Nodes *targets, Error *error) {
    bool has_class_roots = false;
    FOR_EACH (root, &hprof->roots) {
        Node node = ids_node(&hprof->ids, root->id);
        hprof->dangling += root->id && !node;
        has_class_roots |= root->tag == ROOT_SYSTEM_CLASS;
        if (!thread_of(hprof, root) &&
            !add_root(hprof, targets, node, (RootEdge){root->tag}, error))
            return false;
    }
    if (hprof->heap->complete || has_class_roots) return true;

    /* Most JVMs write the roots last, and without any all that was read would be garbage. */
    FOR_EACH (class, &hprof->heap->classes)
        if (!add_root(hprof, targets, class->mirror, (RootEdge){ROOT_UNKNOWN}, error)) return false;
    return heap_warn(hprof->heap, error,
                     "its GC roots are missing, so every class counts as one; what only a thread "
                     "or a missing object held counts as unreachable");
}

static bool set_root(Graph *graph, const Nodes *targets, Error *error) {
    uint32_t first_slot;
    graph_set_first(graph, ROOT, 0);
    return graph_append(graph, ROOT, targets->items, targets->count, &first_slot, error);
}

static bool list_user_roots(Hprof *hprof, const uint64_t *reachable, Nodes *targets, Error *error) {
    targets->count = hprof->root_edges.count = 0;
    for (ClassId id = 1; id < hprof->classes.count; id++) {
        const JavaClass *class = &hprof->classes.items[id];
        if (!bitmap_has(reachable, hprof->heap->classes.items[id].mirror)) continue;
        for (uint32_t at = 0; at < class->static_count; at++) {
            JavaStatic value = class->statics[at];
            if (value.type == JAVA_REFERENCE && !value.made_up &&
                !add_root(hprof, targets, ids_node(&hprof->ids, value.bits), (RootEdge){0, id, at},
                          error))
                return false;
        }
    }
    FOR_EACH (root, &hprof->roots)
        if ((root->tag == ROOT_THREAD || (is_local(root) && !thread_of(hprof, root))) &&
            !add_root(hprof, targets, ids_node(&hprof->ids, root->id), (RootEdge){root->tag},
                      error))
            return false;
    return true;
}

/* The statics of every reachable class become roots, and nothing leads to a class any more. */
static bool keep_user_roots(Hprof *hprof, Nodes *targets, Error *error) {
    Heap *heap = hprof->heap;
    uint64_t *nodes = bitmap_new("search", heap->graph.count, error);
    bool ok = nodes && graph_flood(&heap->graph, ROOT, NULL, NULL, nodes, error) &&
              list_user_roots(hprof, nodes, targets, error) &&
              set_root(&heap->graph, targets, error);
    if (ok) {
        memset(nodes, 0, bitmap_words(heap->graph.count) * sizeof *nodes);
        for (Node node = FIRST_OBJECT; node < heap->graph.count; node++)
            if (heap_is(heap, node, TRAIT_VM)) bitmap_add(nodes, node);
        graph_shut_out(&heap->graph, nodes);
    }
    column_free(nodes);
    return ok;
}

bool hang_roots(Hprof *hprof, Error *error) {
    Nodes targets = {0};
    bool ok = hang_locals(hprof, &targets, error);
    targets.count = 0;
    ok = ok && list_gc_roots(hprof, &targets, error) &&
         set_root(&hprof->heap->graph, &targets, error) &&
         (!hprof->heap->options.user_roots || keep_user_roots(hprof, &targets, error));
    vec_free(&targets);
    return ok;
}
