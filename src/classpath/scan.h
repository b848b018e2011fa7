/* scan.h - a snapshot of a classpath. */
#ifndef CLASSPATH_SCAN_H
#define CLASSPATH_SCAN_H

#include "classpath/jar_cache.h"

typedef enum { LEVEL_MEMBER, LEVEL_CLASS, LEVEL_AUTO } AbiLevel;

typedef struct {
    const char *path;
    AbiLevel level;
} ClasspathEntry;

typedef struct {
    uint64_t entries, class_files, shadowed;
    uint64_t hits, misses; /* of jars in the cache */
    uint64_t bytes_saved;  /* the size of the jars that hit */
} ScanFigures;

typedef struct {
    Workspace *workspace;
    JarCache cache;
    void (*warn)(void *context, const char *message);
    void *context;
    ScanFigures figures; /* each scan adds to them */
} ScanSetting;

/* Fills an empty snapshot. Free it even after a failure. For the main thread. */
bool abi_scan(ScanSetting *setting, const ClasspathEntry *entries, size_t count, Snapshot *snapshot,
              Error *error);

#endif
