#include "runtime/report.h"

#include <string.h>

#include "runtime/memory.h"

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
    size_t peak_phase = text_size(report->peak_phase);
    hh_report *copy = hh__allocate(sizeof *copy + tags + phases + kind + name + peak_phase);
    if (!copy) return NULL;
    char *end = (char *)(copy + 1);
    *copy = *report;
    copy->tags = append(&end, report->tags, tags);
    copy->phases = append(&end, report->phases, phases);
    copy->kind = append(&end, report->kind, kind);
    copy->name = append(&end, report->name, name);
    copy->peak_phase = append(&end, report->peak_phase, peak_phase);
    return copy;
}

void hh_report_free(hh_report *report) {
    hh__release(report);
}
