#include "classpath/jvm/source_map.h"

#include "classpath/hash.h"

static Scanner next_line(Scanner *in) {
    const uint8_t *end = in->left ? memchr(in->at, '\n', in->left) : NULL;
    Bytes line = scan_bytes(in, end ? (size_t)(end - in->at) : in->left);
    scan_bytes(in, end != NULL);
    return scanner_on(line);
}

static bool skip(Scanner *in, uint8_t expected) {
    return in->left && *in->at == expected && scan_u1(in);
}

static uint32_t scan_decimal(Scanner *in) {
    uint32_t number = 0;
    while (in->left && *in->at >= '0' && *in->at <= '9') number = number * 10 + scan_u1(in) - '0';
    return number;
}

static int by_first_line(const void *left, const void *right) {
    return COMPARE(((const LineRange *)left)->first, ((const LineRange *)right)->first);
}

/* "+ ID NAME" with a path on the next line, or "ID NAME". Ids count from 1. */
static void read_file(Scanner *in, Scanner line, uint64_t *files, size_t capacity) {
    if (skip(&line, '+') && skip(&line, ' ')) next_line(in);
    uint32_t id = scan_decimal(&line);
    if (skip(&line, ' ') && id < capacity) files[id] = hash_bytes(scan_rest(&line));
}

/* "LINE#FILE,COUNT:FIRST", where a missing file is the one before. */
static LineRange read_range(Scanner line, uint32_t *file) {
    LineRange range = {.first_in_file = scan_decimal(&line)};
    if (skip(&line, '#')) *file = scan_decimal(&line);
    range.count = skip(&line, ',') ? scan_decimal(&line) : 1;
    range.first = skip(&line, ':') ? scan_decimal(&line) : 0;
    return range;
}

/* Reads the first stratum. The second says from where each piece was inlined. */
static void read_ranges(ClassFile *file, Bytes text, SourceMap *map) {
    size_t lines = 1;
    for (size_t at = 0; at < text.size; at++) lines += text.data[at] == '\n';
    uint64_t *files = CLASSFILE_NEW(file, uint64_t, lines);
    map->ranges = CLASSFILE_NEW(file, LineRange, lines);
    if (!files || !map->ranges) return;
    memset(files, 0, lines * sizeof *files);
    unsigned section = 0;
    uint32_t id = 0;
    for (Scanner in = scanner_on(text); in.left;) {
        Scanner line = next_line(&in);
        if (skip(&line, '*')) {
            if (section == 'L') break;
            section = scan_u1(&line);
        } else if (section == 'F') {
            read_file(&in, line, files, lines);
        } else if (section == 'L') {
            LineRange range = read_range(line, &id);
            range.file = id < lines ? files[id] : id;
            map->ranges[map->range_count++] = range;
        }
    }
    sort_items(map->ranges, map->range_count, sizeof *map->ranges, by_first_line);
}

SourceMap source_map_read(ClassFile *file) {
    SourceMap map = {0};
    const Attribute *name = classfile_attribute(file->attributes, ATTRIBUTE_SOURCE_FILE);
    if (name) {
        Scanner in = scanner_on(name->content);
        map.own_file = hash_bytes(classfile_text(file, scan_u2(&in)));
    }
    const Attribute *ranges = classfile_attribute(file->attributes, ATTRIBUTE_SOURCE_MAP);
    if (ranges) read_ranges(file, ranges->content, &map);
    return map;
}

static int locate_line(const void *key, const void *item) {
    const unsigned line = *(const unsigned *)key;
    const LineRange *range = item;
    return line < range->first ? -1 : line - range->first >= range->count;
}

uint64_t source_map_line_hash(const SourceMap *map, unsigned line) {
    const LineRange *range =
        map->ranges ? bsearch(&line, map->ranges, map->range_count, sizeof *range, locate_line)
                    : NULL;
    return range ? hash_mix(range->file, range->first_in_file + (line - range->first))
                 : hash_mix(map->own_file, line);
}
