#include "cli/heap/path_table.h"

#include <string.h>

#include "base/units.h"
#include "cli/heap/describe.h"

/* A path that doesn't fold can still be millions long. Of such a one, these many steps at each end
 * are given in a table, and in a line. */
enum { TABLE_ENDS = 5000, LINE_ENDS = 6, MOST_ENTRIES_SEARCHED = 4096 };

void spell_step(Text *out, Inquiry *inquiry, Edge edge, bool brief) {
    const Heap *heap = inquiry->heap;
    Link link = link_of(heap, edge);
    const Frame *frame = frame_of(heap, edge);
    if (link.kind == LINK_ROOT && edge.from == ROOT) {
        text_format(out, "root (%s)", link.name);
    } else if (link.kind == LINK_LOCAL && heap_thread_at(heap, edge.from)) {
        text_add(out, "thread \"");
        spell_preview(out, inquiry, edge.from);
        text_add(out, "\": local in ");
        spell_frame(out, heap, frame ? frame : &(Frame){NO_CLASS, "native code"}, brief);
    } else if (!strcmp(link.name, "[]") || link.kind == LINK_ROOT) {
        spell_class_of(out, heap, edge.from, brief);
    } else {
        spell_holder(out, link, brief);
    }
}

/* The steps that are left out of a long path, without cutting through a cycle. */
typedef struct {
    size_t from, to;
    uint64_t links;
} Gap;

static Gap gap_in(const Path *path, size_t kept_at_each_end) {
    if (path->count <= 2 * kept_at_each_end + 3) return (Gap){path->count, path->count};
    Gap gap = {kept_at_each_end, path->count - kept_at_each_end};
    while (gap.from < gap.to && !path->items[gap.from].cycle) gap.from++;
    while (gap.from < gap.to && !path->items[gap.to].cycle) gap.to--;
    for (size_t at = gap.from; at < gap.to; at++) gap.links += path->items[at].repeat;
    return gap.links ? gap : (Gap){path->count, path->count};
}

/* If the step enters a map, the key under which the path goes on. */
static void spell_key(Text *out, Inquiry *inquiry, const Path *path, size_t at) {
    const Heap *heap = inquiry->heap;
    Node map = path->items[at].edge.from;
    if (!heap_is(heap, map, TRAIT_COLLECTION) || !inquiry->with_contents) return;
    CollectionEntries entries = {0};
    heap->reader->entries(&inquiry->cursor, map, &(Slice){0, MOST_ENTRIES_SEARCHED}, &entries);
    size_t start = out->length;
    for (; at < path->count && !is_holder(path->items[at].link) && out->length == start; at++)
        FOR_EACH (entry, &entries)
            if (entry->value.kind == VALUE_OBJECT && entry->value.node == path->items[at].edge.to &&
                out->length == start)
                spell_value(out, inquiry, entry->key);
    vec_free(&entries);
}

static void add_step(Inquiry *inquiry, Table *table, const Path *path, size_t at) {
    const Step *step = &path->items[at];
    Node from = step->edge.from;
    Result *result = inquiry->result;
    const Frame *frame = frame_of(inquiry->heap, step->edge);
    bool is_user_root = from == ROOT && step->link.kind == LINK_STATIC && step->link.owner;
    Cell class = is_user_root ? cell_text(result_text(result, "class %s", step->link.owner))
                              : class_cell(inquiry, from);
    Cell field = step->link.kind == LINK_LOCAL ? holder_cell(inquiry, step->link)
                                               : cell_text(step->link.name);
    Cell preview = preview_cell(inquiry, from);
    spell_key(&inquiry->scratch, inquiry, path, at);
    const char *key = keep_scratch(inquiry);
    if (frame) spell_frame(&inquiry->scratch, inquiry->heap, frame, false);
    Cell place = cell_text(keep_scratch(inquiry));

    Text *line = &inquiry->scratch;
    if (step->cycle != 1) text_add(line, step->cycle ? "┌ " : "│ ");
    spell_step(line, inquiry, step->edge, false);
    if (step->repeat > 1) text_format(line, " ×%s", human_count(step->repeat).text);
    if (key) text_format(line, "  [%s]", key);
    if (preview.text && step->link.kind != LINK_LOCAL) text_format(line, "  %s", preview.text);
    Cell shown = cell_text(keep_scratch(inquiry));
    table_add(table, class, field, cell_integer(step->repeat), cell_integer(step->cycle),
              id_cell(inquiry, from), preview, cell_text(key), place, shown);
}

static void spell_end(Text *out, Inquiry *inquiry, Node end, bool brief) {
    spell_class_of(out, inquiry->heap, end, brief);
    size_t bare = out->length;
    text_add(out, " ");
    spell_preview(out, inquiry, end);
    if (out->length == bare + 1) text_cut(out, bare);
}

Table *path_table(Inquiry *inquiry, const Path *path, Node end) {
    static const Heading headings[] = {
        {"class"},
        {"field"},
        {"repeat", NULL, TYPE_COUNT},
        {"cycle", NULL, TYPE_COUNT},
        {"id", "", TYPE_ID},
        {"preview"},
        {"key"},
        {"frame"},
        {NULL, ""},
    };
    Table *table = table_new(inquiry->result, LAYOUT_ROWS, HEADINGS(headings));
    Gap gap = gap_in(path, TABLE_ENDS);
    for (size_t at = 0; at < path->count; at++) {
        if (at == gap.from) {
            const char *shown = counted(inquiry->result, gap.links, "more link");
            table_add(table, cell_text("…"), cell_text("…"), cell_integer(gap.links),
                      cell_integer(1), cell_null(), cell_null(), cell_null(), cell_null(),
                      cell_text(shown));
            at = gap.to;
        }
        add_step(inquiry, table, path, at);
    }
    Cell id = id_cell(inquiry, end);
    spell_end(&inquiry->scratch, inquiry, end, false);
    Cell cells[COUNT_OF(headings)] = {[4] = id, [8] = cell_text(keep_scratch(inquiry))};
    table_add_row(table, 0, true, cells, COUNT_OF(cells));
    return table;
}

Cell path_cell(Inquiry *inquiry, const Path *path, Node end) {
    Table *table = path_table(inquiry, path, end);
    if (!path->count) return with_brief(cell_table(table), "");
    Text *line = &inquiry->scratch;
    Gap gap = gap_in(path, LINE_ENDS);
    for (size_t at = 0; at < path->count;) {
        const Step *first = &path->items[at];
        if (at == gap.from) {
            text_format(line, "… %s links … → ", human_count(gap.links).text);
            at = gap.to;
            continue;
        }
        for (uint32_t member = 0; member < first->cycle; member++) {
            text_add(line, member ? " → " : first->cycle > 1 ? "(" : "");
            spell_step(line, inquiry, path->items[at++].edge, true);
        }
        text_add(line, first->cycle > 1 ? ")" : "");
        if (first->repeat > 1) text_format(line, " ×%s", human_count(first->repeat).text);
        text_add(line, " → ");
    }
    spell_end(line, inquiry, end, true);
    return with_brief(cell_table(table), keep_scratch(inquiry));
}
