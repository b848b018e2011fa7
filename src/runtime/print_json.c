/* print_json.c - the statistics table as one line of JSON. */
#include <inttypes.h>

#include "runtime/report.h"
#include "runtime/text.h"

static void put_text(FILE *out, const char *before, const char *text) {
    fputs(before, out);
    if (text)
        hh__put_json(out, text, strlen(text));
    else
        fputs("null", out);
}

static void put_tags(FILE *out, const hh_report *row, const char *key, bool own_peak) {
    fprintf(out, ",\"%s\":{", key);
    for (size_t i = 0; i < row->tag_count; i++) {
        put_text(out, i ? "," : "", hh_tag_name(row->tags[i].tag));
        fprintf(out, ":%" PRIu64, own_peak ? row->tags[i].own_peak : row->tags[i].at_peak);
    }
    putc('}', out);
}

static void put_phases(FILE *out, const hh_report *row) {
    fputs(",\"phases\":[", out);
    for (size_t i = 0; i < row->phase_count; i++) {
        const hh_phase_figures *phase = &row->phases[i];
        put_text(out, i ? ",{\"name\":" : "{\"name\":", phase->name);
        fprintf(out, ",\"time_ns\":%" PRIu64 ",\"peak\":%" PRIu64 "}", phase->time_ns, phase->peak);
    }
    putc(']', out);
}

static void put_row(FILE *out, const hh_report *row) {
    put_text(out, "{\"name\":", row->name);
    put_text(out, ",\"kind\":", row->kind);
    put_text(out, ",\"result\":", result_name(row->result));
    fprintf(out, ",\"total\":%" PRIu64, row->peak);
    put_tags(out, row, "by_tag", false);
    put_tags(out, row, "own_peak_by_tag", true);
    put_text(out, ",\"peak_phase\":", row->peak_phase);
    fprintf(out, row->has_gauge ? ",\"gauge\":%" PRId64 : ",\"gauge\":null", row->gauge);
    fprintf(out, row->limit ? ",\"limit\":%" PRIu64 : ",\"limit\":null", row->limit);
    fprintf(out, ",\"time_ns\":%" PRIu64 ",\"total_time_ns\":%" PRIu64, row->time_ns,
            row->total_time_ns);
    fprintf(out, ",\"runs\":%" PRIu64 ",\"thread\":%" PRId64, row->runs, row->thread);
    put_phases(out, row);
    putc('}', out);
}

void hh__print_json(const hh_table *table, FILE *out) {
    fputs("{\"schema\":1,\"jobs\":[", out);
    for (size_t i = 0; i < table->row_count; i++) {
        if (i > 0) putc(',', out);
        put_row(out, table->rows[i]);
    }
    fprintf(out, "],\"runs_left_out\":%" PRIu64 "}\n", table->runs_left_out);
}
