/* The entries of the standard lists, maps and sets, read the way their iterators would. */
#include "formats/hprof/hprof.h"

typedef enum {
    STORE_ARRAY,   /* `size` elements of an array, from `start` on and around its end */
    STORE_SPARSE,  /* an array's elements that aren't null */
    STORE_PAIRS,   /* keys and values side by side in an array */
    STORE_BUCKETS, /* an array of chains of entries */
    STORE_CHAIN,   /* cells linked by `next` */
    STORE_TREE,
    STORE_FIELDS, /* one or two elements in fields */
    STORE_WRAPPED,
    STORE_KEYS, /* a map's keys */
} Store;

typedef struct CollectionType {
    const char *name;
    Store store;
    const char *field; /* the array, the first cell, the root, or the collection inside */
    const char *size, *start, *next, *value;
} CollectionType;

#define UTIL "java.util."
#define CONCURRENT "java.util.concurrent."

static const CollectionType types[] = {
    {UTIL "ArrayList", STORE_ARRAY, "elementData", "size"},
    {UTIL "Vector", STORE_ARRAY, "elementData", "elementCount"},
    {UTIL "ArrayDeque", STORE_ARRAY, "elements", .start = "head"},
    {UTIL "PriorityQueue", STORE_ARRAY, "queue", "size"},
    {UTIL "Arrays$ArrayList", STORE_ARRAY, "a"},
    {UTIL "ImmutableCollections$ListN", STORE_ARRAY, "elements"},
    {CONCURRENT "CopyOnWriteArrayList", STORE_ARRAY, "array"},
    {CONCURRENT "ArrayBlockingQueue", STORE_ARRAY, "items", "count", "takeIndex"},
    {CONCURRENT "PriorityBlockingQueue", STORE_ARRAY, "queue", "size"},
    {"scala.collection.mutable.ArrayBuffer", STORE_ARRAY, "array", "size0"},
    {UTIL "ImmutableCollections$SetN", STORE_SPARSE, "elements", "size"},
    {UTIL "ImmutableCollections$MapN", STORE_PAIRS, "table", "size"},
    {UTIL "IdentityHashMap", STORE_PAIRS, "table", "size"},
    {UTIL "HashMap", STORE_BUCKETS, "table", "size", .next = "next", .value = "value"},
    {UTIL "WeakHashMap", STORE_BUCKETS, "table", "size", .next = "next", .value = "value"},
    {UTIL "Hashtable", STORE_BUCKETS, "table", "count", .next = "next", .value = "value"},
    {CONCURRENT "ConcurrentHashMap", STORE_BUCKETS, "table", "baseCount", .next = "next",
     .value = "val"},
    {UTIL "LinkedList", STORE_CHAIN, "first", "size", .next = "next", .value = "item"},
    {CONCURRENT "LinkedBlockingDeque", STORE_CHAIN, "first", "count", .next = "next",
     .value = "item"},
    {CONCURRENT "LinkedBlockingQueue", STORE_CHAIN, "head", .next = "next", .value = "item"},
    {CONCURRENT "ConcurrentLinkedQueue", STORE_CHAIN, "head", .next = "next", .value = "item"},
    {CONCURRENT "ConcurrentLinkedDeque", STORE_CHAIN, "head", .next = "next", .value = "item"},
    {UTIL "TreeMap", STORE_TREE, "root", "size", .value = "value"},
    {UTIL "ImmutableCollections$List12", STORE_FIELDS, "e0", .next = "e1"},
    {UTIL "ImmutableCollections$Set12", STORE_FIELDS, "e0", .next = "e1"},
    {UTIL "ImmutableCollections$Map1", STORE_FIELDS, "k0", .value = "v0"},
    {UTIL "Collections$SingletonList", STORE_FIELDS, "element"},
    {UTIL "Collections$SingletonSet", STORE_FIELDS, "element"},
    {UTIL "Collections$SingletonMap", STORE_FIELDS, "k", .value = "v"},
    {UTIL "Collections$UnmodifiableCollection", STORE_WRAPPED, "c"},
    {UTIL "Collections$SynchronizedCollection", STORE_WRAPPED, "c"},
    {UTIL "Collections$UnmodifiableMap", STORE_WRAPPED, "m"},
    {UTIL "Collections$SynchronizedMap", STORE_WRAPPED, "m"},
    {CONCURRENT "CopyOnWriteArraySet", STORE_WRAPPED, "al"},
    {UTIL "HashSet", STORE_KEYS, "map"},
    {UTIL "TreeSet", STORE_KEYS, "m"},
    {UTIL "Collections$SetFromMap", STORE_KEYS, "m"},
    {CONCURRENT "ConcurrentHashMap$KeySetView", STORE_KEYS, "map"},
};

enum { MOST_WRAPPERS = 16, DEEPEST_TREE = 128 };

const CollectionType *collection_type_named(const char *name) {
    for (size_t at = 0; at < COUNT_OF(types); at++)
        if (!strcmp(types[at].name, name)) return &types[at];
    return NULL;
}

/* One pass over a collection, which keeps the entries in the slice and counts them all. */
typedef struct {
    Cursor *cursor;
    const CollectionType *type;
    Node node;
    bool keys_only;
    int64_t stated_size; /* negative if it has to be counted */
    Slice *slice;
    CollectionEntries *out;
    uint64_t steps_left; /* a damaged chain could be a cycle */
} Listing;

static bool goes_on(Listing *listing) {
    const Slice *slice = listing->slice;
    bool has_enough = slice->total >= slice->from && slice->total - slice->from >= slice->limit;
    if (!listing->steps_left) return false;
    listing->steps_left--;
    return !listing->cursor->failed && !(has_enough && listing->stated_size >= 0);
}

static void add_entry(Listing *listing, Value key, Value value) {
    Slice *slice = listing->slice;
    Cursor *cursor = listing->cursor;
    CollectionEntry entry = {key, value};
    if (listing->keys_only) entry = (CollectionEntry){.value = key};
    if (slice->total >= slice->from && slice->total - slice->from < slice->limit && !cursor->failed)
        cursor->failed = !vec_push(listing->out, "contents", &cursor->error, entry);
    slice->total++;
}

static void add_map_entry(Listing *listing, Node entry) {
    Value key = field_of(listing->cursor, entry, "key");
    if (key.kind == VALUE_NONE) key = field_of(listing->cursor, entry, "referent");
    Value value = field_of(listing->cursor, entry, listing->type->value);
    /* A ConcurrentHashMap has cells that are only markers. */
    if (key.kind != VALUE_NULL || integer_in(listing->cursor, entry, "hash", 0) >= 0)
        add_entry(listing, key, value);
}

static void list_array(Listing *listing, const Record *array) {
    const char *start_field = listing->type->start;
    uint64_t start =
        start_field ? (uint64_t)integer_in(listing->cursor, listing->node, start_field, 0) : 0;
    uint64_t count = MIN((uint64_t)listing->stated_size, array->length);
    for (uint64_t at = listing->slice->total = listing->slice->from; at < count && goes_on(listing);
         at++)
        add_entry(listing, (Value){0},
                  element_of(listing->cursor, array, (start + at) % array->length));
}

static void list_table(Listing *listing, const Record *table) {
    Cursor *cursor = listing->cursor;
    Store store = listing->type->store;
    for (uint64_t at = 0; at < table->length && goes_on(listing);
         at += 1 + (store == STORE_PAIRS)) {
        Value first = element_of(cursor, table, at);
        if (first.kind != VALUE_OBJECT) continue;
        if (store == STORE_SPARSE) add_entry(listing, (Value){0}, first);
        if (store == STORE_PAIRS) add_entry(listing, first, element_of(cursor, table, at + 1));
        if (store != STORE_BUCKETS) continue;
        Node tree_bin = object_in(cursor, first.node, "first");
        for (Node entry = tree_bin ? tree_bin : first.node; entry && goes_on(listing);
             entry = object_in(cursor, entry, listing->type->next))
            add_map_entry(listing, entry);
    }
}

static void list_chain(Listing *listing, Node cell) {
    for (Node next; cell && goes_on(listing); cell = next == cell ? NO_NODE : next) {
        Value item = field_of(listing->cursor, cell, listing->type->value);
        /* The concurrent queues take no nulls, and have empty cells. */
        if (item.kind != VALUE_NULL || listing->stated_size >= 0)
            add_entry(listing, (Value){0}, item);
        next = object_in(listing->cursor, cell, listing->type->next);
    }
}

static void list_tree(Listing *listing, Node entry) {
    Node above[DEEPEST_TREE];
    for (size_t depth = 0; (entry || depth) && goes_on(listing);) {
        for (; entry && depth < DEEPEST_TREE; entry = object_in(listing->cursor, entry, "left"))
            above[depth++] = entry;
        add_map_entry(listing, above[--depth]);
        entry = object_in(listing->cursor, above[depth], "right");
    }
}

static void list_fields(Listing *listing, Value first) {
    const CollectionType *type = listing->type;
    Cursor *cursor = listing->cursor;
    if (type->value)
        add_entry(listing, first, field_of(cursor, listing->node, type->value));
    else
        add_entry(listing, (Value){0}, first);
    /* An absent second element is null, or a bare Object that stands for none. */
    Node second = type->next ? object_in(cursor, listing->node, type->next) : NO_NODE;
    if (second && strcmp(heap_class_of(cursor->heap, second)->name, "java.lang.Object") != 0)
        add_entry(listing, (Value){0}, (Value){VALUE_OBJECT, .node = second});
}

static const CollectionType *type_of(const Cursor *cursor, Node node) {
    const Hprof *hprof = cursor->heap->state;
    return hprof->classes.items[heap_class_id(cursor->heap, node)].collection;
}

static bool locate_table(Cursor *cursor, Node node, Record *table) {
    return locate(cursor, node, table) && table->tag == DUMP_OBJECT_ARRAY;
}

/* Finds the collection that really has the entries, its store, and their number if it says. */
static bool open_listing(Listing *listing, Value *store, Record *array) {
    Cursor *cursor = listing->cursor;
    for (int wrappers = 0;; wrappers++) {
        const CollectionType *type = listing->type = type_of(cursor, listing->node);
        if (!type || wrappers == MOST_WRAPPERS) return false;
        *store = field_of(cursor, listing->node, type->field);
        /* From JDK 9 on, Properties is a Hashtable in name only. Dalvik has its own ArrayList. */
        Node inner = store->kind == VALUE_NULL ? object_in(cursor, listing->node, "map") : NO_NODE;
        if (store->kind == VALUE_NONE) *store = field_of(cursor, listing->node, "array");
        if (store->kind == VALUE_NONE) return false;
        if (type->store < STORE_WRAPPED && !inner) break;
        listing->keys_only |= type->store == STORE_KEYS;
        listing->node = inner ? inner : store->node;
    }
    const CollectionType *type = listing->type;
    *array = (Record){0};
    if (type->store <= STORE_BUCKETS && store->node && !locate_table(cursor, store->node, array))
        return false;
    listing->stated_size = type->size ? integer_in(cursor, listing->node, type->size, -1) : -1;
    Record counters; /* where threads that contend for a ConcurrentHashMap count */
    if (locate_table(cursor, object_in(cursor, listing->node, "counterCells"), &counters))
        for (uint64_t at = 0; at < counters.length; at++)
            listing->stated_size =
                (int64_t)((uint64_t)listing->stated_size +
                          integer_in(cursor, element_of(cursor, &counters, at).node, "value", 0));
    if (type->store == STORE_ARRAY && !type->size) {
        uint64_t length = array->length;
        if (type->start && length)
            length = (length + (uint64_t)integer_in(cursor, listing->node, "tail", 0) -
                      (uint64_t)integer_in(cursor, listing->node, type->start, 0)) %
                     length;
        listing->stated_size = (int64_t)length;
    }
    listing->steps_left = (uint64_t)cursor->heap->graph.count + array->length;
    return true;
}

static void list_entries(Listing *listing, Value store, const Record *array) {
    listing->slice->total = 0;
    Node linked_first = listing->type->store == STORE_BUCKETS
                            ? object_in(listing->cursor, listing->node, "head")
                            : NO_NODE;
    if (linked_first) /* a LinkedHashMap, whose order matters */
        for (Node entry = linked_first; entry && goes_on(listing);
             entry = object_in(listing->cursor, entry, "after"))
            add_map_entry(listing, entry);
    else if (listing->type->store == STORE_ARRAY)
        list_array(listing, array);
    else if (listing->type->store <= STORE_BUCKETS)
        list_table(listing, array);
    else if (listing->type->store == STORE_CHAIN)
        list_chain(listing, store.node);
    else if (listing->type->store == STORE_TREE)
        list_tree(listing, store.node);
    else
        list_fields(listing, store);
    if (listing->stated_size >= 0) listing->slice->total = (uint64_t)listing->stated_size;
}

bool hprof_entries(Cursor *cursor, Node node, Slice *slice, CollectionEntries *out) {
    Listing listing = {.cursor = cursor, .node = node, .slice = slice, .out = out};
    Value store;
    Record array;
    if (!open_listing(&listing, &store, &array)) return false;
    list_entries(&listing, store, &array);
    return true;
}

/* The table that a hash map of the JDK would have for this many entries: a power of two, at most
 * three quarters full. */
static uint64_t table_for(uint64_t size) {
    uint64_t length = size ? 1 : 0;
    while (length * 3 < size * 4) length *= 2;
    return length;
}

bool hprof_occupancy(Cursor *cursor, Node node, Occupancy *out) {
    Slice none = {0};
    Listing listing = {.cursor = cursor, .node = node, .slice = &none};
    Value store;
    Record array;
    /* A wrapper is left to the collection inside, so that nothing is counted twice. */
    if (!open_listing(&listing, &store, &array) || listing.node != node) return false;
    if (listing.stated_size < 0) list_entries(&listing, store, &array);
    uint64_t size = listing.stated_size < 0 ? none.total : (uint64_t)listing.stated_size;
    Store kind = listing.type->store;
    *out = (Occupancy){size, kind <= STORE_BUCKETS ? array.length >> (kind == STORE_PAIRS) : size};

    uint64_t needed = kind == STORE_ARRAY     ? size
                      : kind == STORE_BUCKETS ? table_for(MIN(size, array.length))
                                              : UINT64_MAX;
    const Layout *layout = &((const Hprof *)cursor->heap->state)->layout;
    if (needed < array.length)
        out->spare_bytes = array_size(layout, JAVA_REFERENCE, array.length) -
                           array_size(layout, JAVA_REFERENCE, needed);
    return true;
}
