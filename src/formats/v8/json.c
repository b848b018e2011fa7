#include "formats/v8/json.h"

#include <ctype.h>

#include "base/macros.h"
#include "formats/v8/scan.h"

enum { END = -1 };

static ALWAYS_INLINE int peek_ahead(JsonStream *json, size_t ahead) {
    if (json->failed || json->offset + ahead >= json->window.source->size) return END;
    const uint8_t *bytes = window_at(&json->window, json->offset, ahead + 1, json->error);
    json->failed = !bytes;
    return bytes ? bytes[ahead] : END;
}

static ALWAYS_INLINE int peek(JsonStream *json) {
    return peek_ahead(json, 0);
}

static int peek_past_space(JsonStream *json) {
    while (is_json_space(peek(json))) json->offset++;
    return peek(json);
}

bool v8_json_take(JsonStream *json, char byte) {
    if (peek_past_space(json) != byte) return false;
    json->offset++;
    return true;
}

/* The UTF-16 unit of the `\uXXXX` that comes next, or -1. */
static int32_t peek_unit(JsonStream *json) {
    if (peek(json) != '\\' || peek_ahead(json, 1) != 'u') return -1;
    int32_t unit = 0;
    for (size_t ahead = 2; ahead < 6; ahead++) {
        int byte = peek_ahead(json, ahead);
        if (!isxdigit(byte)) return -1;
        unit = unit << 4 | (is_digit(byte) ? byte - '0' : (byte | 0x20) - 'a' + 10);
    }
    return unit;
}

static bool add_escape(JsonStream *json, Text *out) {
    static const char meanings[128] = {
        ['"'] = '"',  ['\\'] = '\\', ['/'] = '/',  ['b'] = '\b',
        ['f'] = '\f', ['n'] = '\n',  ['r'] = '\r', ['t'] = '\t',
    };
    int letter = peek_ahead(json, 1);
    if (letter > 0 && letter < 128 && meanings[letter]) {
        text_add_bytes(out, &meanings[letter], 1);
        json->offset += 2;
        return true;
    }
    int32_t unit = peek_unit(json), low;
    if (unit < 0) return false;
    json->offset += 6;
    if ((unit & 0xFC00) == 0xD800 && ((low = peek_unit(json)) & ~0x3FF) == 0xDC00) {
        unit = 0x10000 + ((unit & 0x3FF) << 10 | (low & 0x3FF));
        json->offset += 6;
    }
    text_add_code_point(out, unit);
    return true;
}

static void add_raw_character(JsonStream *json, Text *out) {
    char bytes[5] = {0};
    for (size_t ahead = 0; ahead < 4; ahead++) bytes[ahead] = (char)peek_ahead(json, ahead);
    const char *next = bytes;
    text_add_code_point(out, utf8_next(&next));
    json->offset += (uint64_t)(next - bytes);
}

/* After a peek, so the window has the next byte. */
static void add_ascii(JsonStream *json, Text *out) {
    const Window *window = &json->window;
    const uint8_t *start = window->bytes + (json->offset - window->start), *at = start;
    const uint8_t *end = window->bytes + window->length;
    while (at < end && (int8_t)*at > 0 && *at != '"' && *at != '\\') at++;
    text_add_bytes(out, start, (size_t)(at - start));
    json->offset += (uint64_t)(at - start);
}

bool v8_json_string(JsonStream *json, Text *out) {
    if (!v8_json_take(json, '"')) return false;
    for (int byte; (byte = peek(json)) != '"';) {
        if (byte == END || !byte) return false;
        if (byte >= 0x80)
            add_raw_character(json, out);
        else if (byte != '\\')
            add_ascii(json, out);
        else if (!add_escape(json, out))
            return false;
    }
    json->offset++;
    return true;
}

bool v8_json_skip_value(JsonStream *json) {
    uint64_t depth = 0;
    bool in_string = false;
    for (int byte; (byte = peek(json)) > 0; json->offset++) {
        if (byte == '"') {
            in_string = !in_string;
        } else if (in_string) {
            json->offset += byte == '\\';
        } else if (byte == '[' || byte == '{') {
            depth++;
        } else if (byte == ']' || byte == '}' || byte == ',') {
            if (!depth) return true;
            depth -= byte != ',';
        }
    }
    return false;
}
