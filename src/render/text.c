/* Aligned text for a terminal. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "render/people.h"
#include "render/render.h"

/* Rows are measured this many at a time, so a stream of millions needs no more memory. */
enum { BATCH_ROWS = 4096 };

/* Deeper rows of a tree show their depth as a number. */
enum { MAX_INDENT_LEVELS = 40 };

static const char BOLD[] = "\033[1m", DIM[] = "\033[2m", ACCENT[] = "\033[1;33m";

typedef struct {
    Canvas canvas;
    Text line;
    bool failed;
} Page;

static void write_table(Page *page, const Table *table, size_t indent);

static void pad(const Page *page, size_t columns) {
    fprintf(page->canvas.out, "%*s", (int)columns, "");
}

static void write_styled(const Page *page, const char *style, const char *text, size_t length) {
    bool styled = style && page->canvas.colour && length;
    if (styled) fputs(style, page->canvas.out);
    fwrite(text, 1, length, page->canvas.out);
    if (styled) fputs("\033[0m", page->canvas.out);
}

/* Up to the next space, but a figure stays with its unit and with what it counts. */
static size_t word_length(const char *text) {
    size_t length = strcspn(text, " ");
    while (length && text[length] &&
           (starts_with(text + length, " ×") ||
            (isdigit((unsigned char)text[length - 1]) && strchr("BKMGT(", text[length + 1]))))
        length += 1 + strcspn(text + length + 1, " ");
    return length;
}

/* Ends the line with the cell, which begins at column `indent`, breaking it at spaces. */
static void write_prose(Page *page, const char *style, ValueType type, const Cell *cell,
                        size_t indent) {
    text_cut(&page->line, 0);
    spell_cell(&page->line, type, cell);
    for (const char *rest = text_string(&page->line);; pad(page, indent)) {
        size_t length = word_length(rest), column = indent + utf8_width(rest, length);
        while (rest[length]) {
            size_t word = 1 + word_length(rest + length + 1);
            column += utf8_width(rest + length, word);
            if (column > page->canvas.width) break;
            length += word;
        }
        write_styled(page, style, rest, length);
        fputc('\n', page->canvas.out);
        if (!rest[length]) return;
        rest += length + 1;
    }
}

static void write_line(Page *page, const char *style, const char *text, size_t indent) {
    Cell cell = cell_text(text);
    pad(page, indent);
    write_prose(page, style, TYPE_TEXT, &cell, indent);
}

static void write_labelled(Page *page, const Heading *heading, const Cell *cell, size_t indent,
                           size_t label_width) {
    if (is_block(cell)) {
        if (*heading->title) write_line(page, DIM, heading->title, indent);
        write_table(page, cell->table, indent + (*heading->title ? 2 : 0));
        return;
    }
    pad(page, indent);
    if (*heading->title) {
        text_cut(&page->line, 0);
        text_add_inert(&page->line, heading->title);
        size_t width = utf8_width(text_string(&page->line), page->line.length);
        write_styled(page, DIM, text_string(&page->line), page->line.length);
        pad(page, MAX(label_width, width) - width + 2);
        indent += MAX(label_width, width) + 2;
    }
    write_prose(page, NULL, heading->type, cell, indent);
}

/* The row's columns from `first` on, a line each. */
static void write_record(Page *page, const Table *table, const Row *row, size_t first,
                         size_t indent) {
    size_t label_width = 0;
    for (size_t at = first; at < table->width; at++) {
        const char *title = table->headings[at].title;
        if (title) label_width = MAX(label_width, utf8_width(title, strlen(title)));
    }
    for (size_t at = first; at < table->width; at++)
        if (table->headings[at].title && !is_blank(&row->cells[at]))
            write_labelled(page, &table->headings[at], &row->cells[at], indent, label_width);
}

static void write_cards(Page *page, const Table *table, size_t indent) {
    size_t head = 0, number = 0;
    while (!table->headings[head].title) head++;
    for (const Row *row = NULL; (row = table_next(table, row));) {
        if (number++) fputc('\n', page->canvas.out);
        pad(page, indent);
        int printed = fprintf(page->canvas.out, "%zu. ", number);
        size_t margin = indent + (size_t)MAX(printed, 0);
        write_prose(page, ACCENT, table->headings[head].type, &row->cells[head], margin);
        write_record(page, table, row, head + 1, margin);
    }
}

/* Rows that are spelled and wait to be written: each cell ends in a NUL. */
typedef struct {
    const Table *table;
    size_t width;
    size_t *column_widths;
    Text cells;
    size_t rows;
    bool dim[BATCH_ROWS];
} Batch;

static void batch_add(Batch *batch, const Row *row) {
    for (size_t at = 0; at < batch->width; at++) {
        const Heading *heading = &batch->table->headings[at];
        if (!heading->title) continue;
        size_t start = batch->cells.length;
        if (row && at + 1 == batch->width) {
            for (uint32_t level = 0; level < MIN(row->depth, MAX_INDENT_LEVELS); level++)
                text_add(&batch->cells, "  ");
            if (row->depth > MAX_INDENT_LEVELS) text_format(&batch->cells, "[%u] ", row->depth);
        }
        if (row)
            spell_cell(&batch->cells, heading->type, &row->cells[at]);
        else
            text_add_inert(&batch->cells, heading->title);
        size_t width = utf8_width(text_string(&batch->cells) + start, batch->cells.length - start);
        batch->column_widths[at] = MAX(batch->column_widths[at], width);
        text_add_bytes(&batch->cells, "", 1);
    }
    batch->dim[batch->rows++] = !row || row->aside;
}

static void batch_write(Page *page, Batch *batch, size_t indent) {
    const char *cell = text_string(&batch->cells);
    for (size_t row = 0; row < batch->rows && !batch->cells.failed; row++) {
        size_t owed = indent; /* spaces are written only if something follows them */
        for (size_t at = 0; at < batch->width; at++) {
            const Heading *heading = &batch->table->headings[at];
            if (!heading->title) continue;
            size_t length = strlen(cell);
            size_t spare = batch->column_widths[at] - utf8_width(cell, length);
            owed += is_figure(heading->type) ? spare : 0;
            if (length) {
                pad(page, owed);
                owed = 0;
                bool dim = batch->dim[row] || heading->type == TYPE_ID;
                write_styled(page, dim ? DIM : NULL, cell, length);
            }
            owed += (is_figure(heading->type) ? 0 : spare) + (batch->column_widths[at] ? 2 : 0);
            cell += length + 1;
        }
        fputc('\n', page->canvas.out);
    }
    batch->rows = 0;
    text_cut(&batch->cells, 0);
}

static bool has_header(const Table *table) {
    for (size_t at = 0; at < table->width; at++)
        if (table->headings[at].title && *table->headings[at].title) return true;
    return false;
}

static void write_rows(Page *page, const Table *table, size_t indent) {
    Batch batch = {table, titled_width(table), calloc(table->width + 1, sizeof(size_t))};
    page->failed |= !batch.column_widths;
    if (!batch.column_widths) return;
    if (table->count && table->layout != LAYOUT_LIST && has_header(table)) batch_add(&batch, NULL);
    for (const Row *row = NULL; !ferror(page->canvas.out) && (row = table_next(table, row));) {
        batch_add(&batch, row);
        if (batch.rows == BATCH_ROWS) batch_write(page, &batch, indent);
    }
    batch_write(page, &batch, indent);
    page->failed |= batch.cells.failed;
    text_free(&batch.cells);
    free(batch.column_widths);
}

static void write_table(Page *page, const Table *table, size_t indent) {
    if (table->layout == LAYOUT_CARDS)
        write_cards(page, table, indent);
    else if (table->layout != LAYOUT_RECORD)
        write_rows(page, table, indent);
    else if (table->first)
        write_record(page, table, table->first, 0, indent);
    if (table->footer) write_line(page, table->count ? DIM : NULL, table->footer, indent);
}

bool render_text(const Result *result, const Canvas *canvas) {
    Page page = {*canvas};
    size_t label_width = 0;
    for (const Entry *entry = result->first; entry; entry = entry->next) {
        const char *title = entry->heading.title;
        if (title && !is_block(&entry->cell) && !is_blank(&entry->cell))
            label_width = MAX(label_width, utf8_width(title, strlen(title)));
    }
    const Entry *previous = NULL;
    for (const Entry *entry = result->first; entry; entry = entry->next) {
        if (!entry->heading.title || is_blank(&entry->cell)) continue;
        if (previous && (is_block(&previous->cell) || is_block(&entry->cell)))
            fputc('\n', canvas->out);
        if (is_block(&entry->cell)) {
            if (*entry->heading.title) write_line(&page, BOLD, entry->heading.title, 0);
            write_table(&page, entry->cell.table, 0);
        } else {
            write_labelled(&page, &entry->heading, &entry->cell, 0, label_width);
        }
        previous = entry;
    }
    bool whole = !page.failed && !page.line.failed;
    text_free(&page.line);
    return whole;
}
