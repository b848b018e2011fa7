/* json.h - steps through JSON text of any size, building nothing.
 *
 * A function that meets something unexpected, or the end of the file, is false and leaves `offset`
 * there. A failure to read looks like the end, and is remembered in `failed`.
 */
#ifndef FORMATS_V8_JSON_H
#define FORMATS_V8_JSON_H

#include "base/source.h"
#include "base/text.h"

typedef struct {
    Window window;
    uint64_t offset;
    bool failed;
    Error *error;
} JsonStream;

/* Steps over white space, and then over `byte` if that is next. */
bool v8_json_take(JsonStream *json, char byte);

/* Adds the next value, a string, as UTF-8. */
bool v8_json_string(JsonStream *json, Text *out);

bool v8_json_skip_value(JsonStream *json);

#endif
