/* source_map.h - which line of which file a line number in a class stands for (JSR 45).
 *
 * Kotlin gives code that it inlines made-up line numbers past the end of the file. Those move
 * whenever anything else in the file does, though the lines that they stand for stay.
 */
#ifndef CLASSPATH_JVM_SOURCE_MAP_H
#define CLASSPATH_JVM_SOURCE_MAP_H

#include "classpath/jvm/classfile.h"

typedef struct {
    uint64_t file; /* a hash of its name */
    uint32_t first, count, first_in_file;
} LineRange;

typedef struct {
    uint64_t own_file;
    LineRange *ranges; /* in the order of `first` */
    size_t range_count;
} SourceMap;

SourceMap source_map_read(ClassFile *file);
uint64_t source_map_line_hash(const SourceMap *map, unsigned line);

#endif
