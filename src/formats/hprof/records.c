#include "formats/hprof/records.h"

/* The records that are an id and a little more. */
static const struct {
    const char *root_name;
    uint8_t ids, bytes;
} short_records[256] = {
    [ROOT_JNI_GLOBAL] = {"JNI global", 2},
    [ROOT_JNI_LOCAL] = {"JNI local", 1, 8},
    [ROOT_FRAME] = {"local", 1, 8},
    [ROOT_NATIVE_STACK] = {"native stack", 1, 4},
    [ROOT_SYSTEM_CLASS] = {"system class", 1},
    [ROOT_THREAD_BLOCK] = {"thread block", 1, 4},
    [ROOT_MONITOR] = {"monitor", 1},
    [ROOT_THREAD] = {"thread", 1, 8},
    [ROOT_UNKNOWN] = {"unknown root", 1},
    [ROOT_INTERNED_STRING] = {"interned string", 1},
    [ROOT_FINALIZING] = {"finalizing", 1},
    [ROOT_DEBUGGER] = {"debugger", 1},
    [ROOT_REFERENCE_CLEANUP] = {"reference cleanup", 1},
    [ROOT_VM_INTERNAL] = {"VM internal", 1},
    [ROOT_JNI_MONITOR] = {"JNI monitor", 1, 8},
    [MARK_UNREACHABLE] = {NULL, 1},
    [MARK_HEAP_NAME] = {NULL, 1, 4},
};

const char *root_name(uint8_t tag) {
    return short_records[tag].root_name;
}

bool is_sub_record(uint8_t tag) {
    return short_records[tag].ids || tag == DUMP_CLASS || is_object(&(Record){tag});
}

/* Takes `size` bytes off the front of `rest`. */
static const uint8_t *take(Window *window, Span *rest, size_t size, WalkEnd *outcome,
                           Error *error) {
    bool fits = size <= rest->end - rest->start;
    const uint8_t *bytes = fits ? window_at(window, rest->start, size, error) : NULL;
    if (!bytes) *outcome = fits ? WALK_UNREADABLE : WALK_CUT_OFF;
    rest->start += size;
    return bytes;
}

/* Checks every type on the way, so that whoever decodes the record later needn't. */
static uint64_t end_of_class(Window *window, Span rest, unsigned id_size, WalkEnd *outcome,
                             Error *error) {
    enum { CONSTANTS, STATICS, FIELDS, LISTS };
    const uint8_t *bytes = take(window, &rest, 1 + 7 * id_size + 8, outcome, error);
    if (!bytes) return 0;
    *outcome = WALK_INVALID;
    if (!id_at(bytes + 1, id_size)) return 0;
    for (int list = CONSTANTS; list < LISTS; list++) {
        unsigned key_size = list == CONSTANTS ? 2 : id_size;
        if (!(bytes = take(window, &rest, 2, outcome, error))) return 0;
        for (unsigned left = be16(bytes); left; left--) {
            if (!(bytes = take(window, &rest, key_size + 1, outcome, error))) return 0;
            unsigned width = width_of(bytes[key_size], id_size);
            if (!width || (list != FIELDS && !take(window, &rest, width, outcome, error))) return 0;
        }
    }
    *outcome = WALK_DONE;
    return rest.start;
}

uint64_t end_of_other(Window *window, Span rest, unsigned id_size, WalkEnd *outcome, Error *error) {
    Span after_tag = rest;
    const uint8_t *tag = take(window, &after_tag, 1, outcome, error);
    if (!tag) return 0;
    if (*tag == DUMP_CLASS) return end_of_class(window, rest, id_size, outcome, error);
    if (short_records[*tag].ids)
        return after_tag.start + short_records[*tag].ids * id_size + short_records[*tag].bytes;
    bool cut_off = is_sub_record(*tag) && rest.end - rest.start < RECORD_HEAD;
    *outcome = cut_off ? WALK_CUT_OFF : WALK_INVALID;
    return 0;
}
