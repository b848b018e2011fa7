#include "runtime/report.h"

#include "runtime/memory.h"
#include "runtime/text.h"

static size_t text_size(const char *text) {
    return text ? strlen(text) + 1 : 0;
}

static const void *append(char **end, const void *data, size_t size) {
    if (size == 0) return NULL;
    const void *copy = memcpy(*end, data, size);
    *end += size;
    return copy;
}

hh_report *hh__report_copy(const hh_report *report) {
    size_t tags = report->tag_count * sizeof *report->tags;
    size_t phases = report->phase_count * sizeof *report->phases;
    size_t kind = text_size(report->kind), name = text_size(report->name);
    size_t peak_phase = text_size(report->peak_phase), phase = text_size(report->current_phase);
    hh_report *copy = hh__allocate(sizeof *copy + tags + phases + kind + name + peak_phase + phase);
    if (!copy) return NULL;
    char *end = (char *)(copy + 1);
    *copy = *report;
    copy->tags = append(&end, report->tags, tags);
    copy->phases = append(&end, report->phases, phases);
    copy->kind = append(&end, report->kind, kind);
    copy->name = append(&end, report->name, name);
    copy->peak_phase = append(&end, report->peak_phase, peak_phase);
    copy->current_phase = append(&end, report->current_phase, phase);
    return copy;
}

void hh_report_free(hh_report *report) {
    hh__release(report);
}

hh_status hh__print_table(hh_table table, FILE *out, const hh_print_options *options) {
    hh_print_options chosen = options ? *options : (hh_print_options){0};
    while (table.row_count > 0 && table.rows[table.row_count - 1]->peak < chosen.min_peak)
        table.row_count--;
    flockfile(out);
    if (chosen.format == HH_FORMAT_JSON)
        hh__print_json(&table, out);
    else
        hh__print_text(&table, out, &chosen);
    return hh__finish_printing(out);
}

hh_status hh_report_print(const hh_report *report, FILE *out, const hh_print_options *options) {
    if (!report) return HH_INVALID;
    if (options && report->peak < options->min_peak) return HH_OK;
    return hh__print_table((hh_table){.rows = &report, .row_count = 1}, out, options);
}
