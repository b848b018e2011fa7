/* code.h - a hash of a method's code, for code that callers copy.
 *
 * It covers what a copy holds: instructions, handlers, lines and local variables. It does not
 * depend on the order of the constant pool, which also decides how wide some instructions are.
 */
#ifndef CLASSPATH_JVM_CODE_H
#define CLASSPATH_JVM_CODE_H

#include "classpath/jvm/source_map.h"

typedef struct {
    ClassFile *file;
    SourceMap lines;
    void (*mention)(void *context, Bytes class_name); /* for each use of a class */
    void *context;
} CodeHasher;

/* 0 for a method without code. */
uint64_t jvm_code_hash(const CodeHasher *hasher, const JvmMember *method);

#endif
