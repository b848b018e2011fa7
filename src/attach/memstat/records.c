/* What JDK 25 prints for `Compiler.memory verbose=true`, before each table by phase:
 *
 *     Method              : Words::count((I)I)
 *     Compiler            : c2
 *     Arena Usage at peak : 4159216 (3.97M)
 *     ...
 *     Timestamp           : 0.490
 */
#include <string.h>

#include "attach/memstat/parser.h"
#include "base/units.h"

/* The value, if the line has this label. */
static const char *value_of(const char *line, const char *label) {
    const char *at = strstr(line, label);
    if (!at) return NULL;
    at += strlen(label);
    at += strspn(at, " ");
    return skip_word(&at, ": ") ? at : NULL;
}

static bool end_record(Parser *parser) {
    Compilation record = parser->record;
    parser->record.method = NULL;
    if (!record.compiler || !record.total) return true;
    record.hit_limit = record.result && !strcmp(record.result, "oom");
    parser->detailed = &parser->statistic->by_form[FORM_RECORDS];
    return add_listed(parser, FORM_RECORDS, &record);
}

bool read_record_field(Parser *parser, const char *line) {
    Compilation *record = &parser->record;
    const char *value = value_of(line, "Method ");
    if (value && strstr(value, "::") && strstr(value, "((")) {
        parser->statistic->unreadable += record->method != NULL;
        *record = (Compilation){0};
        return keep_method(parser, value, strchr(value, '\0'), record);
    }
    if (!record->method) return true;
    if ((value = value_of(line, "Compiler"))) record->compiler = compiler_at(value);
    if ((value = value_of(line, "Arena Usage at peak"))) skip_number(&value, &record->total);
    if ((value = value_of(line, "Nodes at peak"))) skip_number(&value, &record->nodes);
    if ((value = value_of(line, "Compile ID"))) skip_number(&value, &record->id);
    if ((value = value_of(line, "Result"))) record->result = result_at(value);
    if ((value = strstr(line, "limit was: ")) && skip_word(&value, "limit was: "))
        skip_number(&value, &record->limit);
    if (!(value = value_of(line, "Timestamp"))) return true;
    parse_time(value, &record->moment);
    return end_record(parser);
}
