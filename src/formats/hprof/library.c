/* What is known about the classes of the JDK and of common libraries: which are collections, whose
 * fields nobody should be told to fix, and which need measuring. */
#include <fnmatch.h>

#include "formats/hprof/hprof.h"

/* A pattern is a name or a glob. What it says holds for subclasses too. */
static const struct {
    const char *pattern;
    uint32_t traits;
    Measure measure;
} known_classes[] = {
    {"java.lang.String", TRAIT_STRING},
    {"java.lang.Boolean", TRAIT_BOX},
    {"java.lang.Byte", TRAIT_BOX},
    {"java.lang.Character", TRAIT_BOX},
    {"java.lang.Short", TRAIT_BOX},
    {"java.lang.Integer", TRAIT_BOX},
    {"java.lang.Long", TRAIT_BOX},
    {"java.lang.Float", TRAIT_BOX},
    {"java.lang.Double", TRAIT_BOX},
    {"java.lang.Class", TRAIT_CLASS_OBJECT | TRAIT_SCAFFOLD | TRAIT_VM},
    {"java.lang.ClassLoader", TRAIT_LOADER | TRAIT_SCAFFOLD},
    {"java.lang.Thread", TRAIT_SCAFFOLD},
    {"java.lang.ThreadLocal$ThreadLocalMap*", TRAIT_SCAFFOLD},
    {"java.lang.ref.SoftReference", TRAIT_SOFT},
    {"java.nio.DirectByteBuffer", 0, MEASURE_OFF_HEAP},
    {"jdk.internal.vm.StackChunk", 0, MEASURE_FRAMES},
};

/* Classes that only hold things for someone else. Their nested classes count too. */
static const char *const containers[] = {
    "java.util.?(concurrent.)*([!.])@(Map|List|Set|Queue|Deque)?($*|[[]*)",
    "java.util.@(Arrays|Collections|Hashtable|ImmutableCollections|Properties|Stack|Vector)?($*)",
    "java.util.Optional",
    "java.util.concurrent.atomic.*",
    "java.lang.@(String|AbstractStringBuilder)",
    "java.lang.ref.@(Reference|SoftReference|WeakReference|PhantomReference)",
    "java.math.Big*",
    "java.nio.*Buffer*",
    "java.io.@(ByteArray*Stream|CharArrayWriter|StringWriter)",
    "jdk.internal.util.ReferencedKey*",
    "android.util.@(*Array*|LruCache)",
    "androidx.collection.*",
    "scala.@(collection.*|Tuple[0-9]*|Some|runtime.*Ref)",
    "kotlin.@(collections.*|Pair|Triple|*LazyImpl)",
    "kotlinx.collections.*",
    "clojure.lang.@(Persistent*|Atom|Cons|LazySeq|MapEntry)",
    "com.google.common.@(collect|cache).*",
    "com.github.benmanes.caffeine.cache.*",
    "gnu.trove.*",
    "it.unimi.dsi.fastutil.*",
    "org.apache.commons.collections*",
    "org.eclipse.collections.*",
};

/* Most patterns fail within their plain beginning, which is far cheaper to compare. */
static bool matches(const char *pattern, const char *name) {
    return !strncmp(pattern, name, strcspn(pattern, "?*@[")) &&
           fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static bool is_listed_container(const char *name) {
    for (size_t at = 0; at < COUNT_OF(containers); at++)
        if (matches(containers[at], name)) return true;
    return false;
}

/* What a class's own name says, before inheritance. */
typedef struct {
    uint32_t traits;
    Measure measure;
    const struct CollectionType *collection;
} OwnTraits;

static OwnTraits own_traits(const char *name) {
    OwnTraits own = {is_listed_container(name) ? TRAIT_CONTAINER : 0,
                     .collection = collection_type_named(name)};
    for (size_t at = 0; at < COUNT_OF(known_classes); at++) {
        if (!matches(known_classes[at].pattern, name)) continue;
        own.traits |= known_classes[at].traits;
        own.measure = known_classes[at].measure;
    }
    if (!own.measure && may_hide_something(name)) own.measure = MEASURE_CLASS;
    if (ends_with(name, "[]")) own.traits |= TRAIT_ARRAY | TRAIT_CONTAINER;
    if (own.traits & TRAIT_SCAFFOLD) own.traits &= ~TRAIT_CONTAINER;
    return own;
}

/* A dump lists no interfaces, but anyone's own collection extends one of the JDK's skeletons. */
static bool mark_home_made_collections(const Hprof *hprof, OwnTraits *own, Error *error) {
    IntMap outer_names = {0};
    bool ok = true;
    for (ClassId class = 1; ok && class < hprof->classes.count; ++class) {
        const char *name = class_name(hprof, class);
        if (!matches("java.util.Abstract@(Collection|*List|Map|Queue|Set)",
                     class_name(hprof, hprof->classes.items[class].super)))
            continue;
        own[class].traits |= TRAIT_CONTAINER;
        ok = intmap_put(&outer_names, text_key(name, strlen(name)), true, error);
    }
    for (ClassId class = 1; ok && class < hprof->classes.count; ++class) {
        const char *name = class_name(hprof, class), *nested = strrchr(name, '$');
        if (nested && intmap_get(&outer_names, text_key(name, (size_t)(nested - name))))
            own[class].traits |= TRAIT_CONTAINER;
    }
    intmap_free(&outer_names);
    return ok;
}

static LinkKind link_through(const Hprof *hprof, const JavaField *field, const OwnTraits *own) {
    const char *owner = class_name(hprof, field->owner);
    if (own[field->owner].traits & TRAIT_CONTAINER) return LINK_INSIDE;
    if (!starts_with(owner, "java.lang.ThreadLocal$ThreadLocalMap")) return LINK_FIELD;
    return strcmp(field->name, "value") == 0 ? LINK_KEYED : LINK_INSIDE;
}

static uint32_t inherit(Hprof *hprof, ClassId id, const OwnTraits *own) {
    JavaClass *class = &hprof->classes.items[id];
    uint32_t traits = 0;
    for (ClassId above = id; above; above = hprof->classes.items[above].super) {
        traits |= own[above].traits;
        if (!class->measure) class->measure = own[above].measure;
        if (!class->collection) class->collection = own[above].collection;
    }
    class->slots.weak_field = NO_FIELD;
    for (uint32_t at = 0; at < class->field_count; at++) {
        JavaField *field = &class->fields[at];
        if (field->type != JAVA_REFERENCE) continue;
        field->link = (uint8_t)link_through(hprof, field, own);
        /* A subclass with references of its own is more than a container. */
        if (field->link != LINK_INSIDE && !(own[id].traits & TRAIT_CONTAINER))
            traits &= ~TRAIT_CONTAINER;
        if (!strcmp(field->name, "referent") &&
            !strcmp(class_name(hprof, field->owner), "java.lang.ref.Reference"))
            class->slots.weak_field = at;
    }
    if (traits & TRAIT_SCAFFOLD) traits &= ~TRAIT_CONTAINER;
    return traits | (class->collection ? TRAIT_COLLECTION : 0);
}

bool recognise_classes(Hprof *hprof, bool set_traits, Error *error) {
    size_t count = hprof->classes.count;
    OwnTraits *own = COLUMN_NEW("classes", count, OwnTraits, error);
    if (!own) return false;
    for (ClassId class = 1; class < count; ++class)
        own[class] = own_traits(class_name(hprof, class));
    bool ok = mark_home_made_collections(hprof, own, error);
    for (ClassId class = 1; ok && class < count; ++class) {
        uint32_t traits = inherit(hprof, class, own);
        if (set_traits) hprof->heap->classes.items[class].traits = traits;
    }
    column_free(own);
    return ok;
}
