/* weakmap.h - V8 gives the value of a WeakMap entry two edges, from the key and from the table.
 * Both are named `N / part of key (X @K) -> value (Y @V) pair in WeakMap (table @T)`.
 */
#ifndef FORMATS_V8_WEAKMAP_H
#define FORMATS_V8_WEAKMAP_H

#include <stdbool.h>
#include <stdint.h>

/* Whether the name has that form, and if so the table's id, T. */
bool v8_names_weak_entry(const char *name, uint64_t *table_id);

#endif
