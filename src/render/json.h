/* json.h - the parts of the JSON renderer, for formats that embed JSON.
 *
 * It writes as it goes, since a result can have more rows than a JSON library's tree could hold.
 */
#ifndef RENDER_JSON_H
#define RENDER_JSON_H

#include <stdio.h>

#include "result/result.h"

void write_json_string(FILE *out, const char *text);

/* `indent` is the level of nesting, or JSON_ONE_LINE. */
enum { JSON_ONE_LINE = -1 };
void write_json_cell(FILE *out, const Cell *cell, int indent);
void write_json_result(FILE *out, const Result *result, int indent);

#endif
