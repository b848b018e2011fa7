/* The size that the VM gave each class's instances, and each class object. */
#include "formats/hprof/hprof.h"

/* The most that hidden fields and @Contended padding add. A wider gap holds dead objects too. */
enum { MOST_HIDDEN_BYTES = 768, FIRST_TO_FILL_HOLES = 15 };

/* How many fields there are of each width, and how many references. */
typedef struct {
    uint32_t of_width[9], references;
} FieldMix;

static void mix_in(FieldMix *mix, unsigned type) {
    if (type == JAVA_REFERENCE)
        mix->references++;
    else
        mix->of_width[width_of(type, 0)]++;
}

static uint64_t primitive_bytes(const FieldMix *mix) {
    const uint32_t *count = mix->of_width;
    return 8ULL * count[8] + 4ULL * count[4] + 2ULL * count[2] + count[1];
}

/* Before JDK 15 each class's fields follow its superclass's, widest first. Only the four bytes that
 * aligning a long leaves free are filled. */
static uint64_t append_fields(uint64_t end, FieldMix mix, const Layout *layout) {
    if (mix.of_width[8] && end % 8) {
        uint32_t hole = 4;
        for (uint32_t width = 4; width; width /= 2)
            for (; mix.of_width[width] && hole >= width; hole -= width) mix.of_width[width]--;
        if (hole == 4 && mix.references && layout->reference == 4) mix.references--;
        end += 4;
    }
    end = round_to(end + primitive_bytes(&mix), layout->reference);
    return end + (uint64_t)mix.references * layout->reference;
}

uint32_t instance_size(const Hprof *hprof, const Layout *layout, ClassId id) {
    const JavaClass *class = &hprof->classes.items[id];
    if (layout->origin == FROM_ANDROID) return class->stated_size;
    uint64_t end = layout->header;
    for (uint32_t at = class->field_count; at;) {
        FieldMix mix = {0};
        for (ClassId owner = class->fields[at - 1].owner;
             at && class->fields[at - 1].owner == owner;)
            mix_in(&mix, class->fields[--at].type);
        if (layout->fills_holes)
            end += primitive_bytes(&mix) + (uint64_t)mix.references * layout->reference;
        else
            end = append_fields(end, mix, layout);
    }
    return (uint32_t)round_to(end, layout->alignment);
}

/* A class object ends with the class's statics: the references, then the rest, widest first. */
static uint64_t mirror_size(const Layout *layout, uint64_t bare_size, const JavaClass *class) {
    FieldMix mix = {0};
    for (uint32_t at = 0; at < class->static_count; at++)
        if (!class->statics[at].made_up) mix_in(&mix, class->statics[at].type);
    uint64_t end = bare_size + (uint64_t)mix.references * layout->reference;
    if (mix.of_width[8]) end = round_to(end, 8);
    return round_to(end + primitive_bytes(&mix), layout->alignment);
}

static bool read_java_version(Hprof *hprof, Error *error) {
    const JavaStatic *version = static_named(hprof, "java.lang.VersionProps", "java_version");
    if (!version) version = static_named(hprof, "sun.misc.Version", "java_version");
    Node node = version ? ids_node(&hprof->ids, version->bits) : NO_NODE;
    Cursor cursor = cursor_open(hprof->heap);
    Text text = {0};
    uint64_t length;
    if (node && hprof_text(&cursor, node, 40, &text, &length) && length)
        hprof->java_version = text_keep(&text, hprof->heap->arena);
    text_free(&text);
    /* A damaged dump may lack the string; one with this class is of JDK 9 at least. */
    hprof->layout.fills_holes = hprof->java_version
                                    ? strtol(hprof->java_version, NULL, 10) >= FIRST_TO_FILL_HOLES
                                    : class_named(hprof, "jdk.internal.misc.Unsafe") != 0;
    return cursor_close(&cursor, error);
}

static uint32_t measured_size(const Hprof *hprof, ClassId class, uint64_t least_gap) {
    uint32_t size = instance_size(hprof, &hprof->layout, class);
    bool credible = least_gap > size && least_gap <= size + MOST_HIDDEN_BYTES;
    return credible && hprof->layout.has_addresses ? (uint32_t)least_gap : size;
}

static void set_size(Heap *heap, ClassId class, uint32_t size) {
    heap->shapes.items[shape_for(class, false)].size = size;
    heap->shapes.items[shape_for(class, true)].size = size;
}

static bool size_class_objects(Hprof *hprof, Error *error) {
    Heap *heap = hprof->heap;
    uint64_t least_gap = UINT64_MAX;
    FOR_EACH (class, &heap->classes) {
        uint64_t gap = class->mirror ? ids_gap(&hprof->ids, class->mirror) : 0;
        if (gap) least_gap = MIN(least_gap, gap);
    }
    uint32_t bare = measured_size(hprof, hprof->class_class, least_gap);
    set_size(heap, hprof->class_class, bare);
    for (ClassId class = 1; class < heap->classes.count; ++class) {
        Node mirror = heap->classes.items[class].mirror;
        uint64_t size = mirror_size(&hprof->layout, bare, &hprof->classes.items[class]);
        if (mirror &&
            !heap_set_kind(heap, mirror, shape_for(hprof->class_class, false), size - bare, error))
            return false;
    }
    return true;
}

/* Arrays, and objects that are measured one by one, already have all their size in their kind. */
bool settle_sizes(Hprof *hprof, Error *error) {
    if (!read_java_version(hprof, error)) return false;
    for (ClassId id = 1; id < hprof->classes.count; id++) {
        const JavaClass *class = &hprof->classes.items[id];
        bool is_array = hprof->heap->classes.items[id].traits & TRAIT_ARRAY;
        if (!is_array && class->measure != MEASURE_EACH)
            set_size(hprof->heap, id, measured_size(hprof, id, class->least_gap));
    }
    if (!size_class_objects(hprof, error)) return false;
    heap_finish_kinds(hprof->heap);
    return true;
}
