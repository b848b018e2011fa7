/* A look at the first few objects of pieces from all over the file. It depends only on the file,
 * never on timing, and takes in all of a small dump. */
#include "formats/hprof/hprof.h"

enum { SAMPLE_BYTES = 8 << 20, SAMPLE_PIECES = 1024 };

static bool visit_span(const Hprof *hprof, Span span, Window *window, SampleVisitor *visit,
                       void *context, Error *error) {
    Walk walk = walk_over(span, window, error);
    for (Record record; walk_next(&walk, hprof->id_size, &record);) {
        const uint8_t *values = NULL;
        if (record.tag == DUMP_INSTANCE) {
            const JavaClass *class = &hprof->classes.items[class_with_id(hprof, record.class_id)];
            if (record.length < class->value_bytes) continue;
            if (!(values = window_at(window, record.body, class->value_bytes, error))) return false;
        }
        if (is_object(&record)) visit(context, &record, values);
    }
    return walk.outcome != WALK_UNREADABLE;
}

bool visit_sample(const Hprof *hprof, SampleVisitor *visit, void *context, Error *error) {
    Window window = {&hprof->heap->source, WALK_BYTES};
    size_t count = MIN(hprof->pieces.count, SAMPLE_PIECES);
    bool ok = true;
    for (size_t at = 0; ok && at < count; at++) {
        Span span = hprof->pieces.items[at * hprof->pieces.count / count];
        span.end = MIN(span.end, span.start + SAMPLE_BYTES / count);
        ok = visit_span(hprof, span, &window, visit, context, error);
    }
    window_free(&window);
    return ok;
}
