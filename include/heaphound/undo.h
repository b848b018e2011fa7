/* undo.h - a log of speculative changes, to be rolled back or committed.
 *
 * Scopes nest. Outside all scopes nothing could be undone, so nothing is recorded, and closing the
 * outermost scope frees every entry. So a log cannot grow over the life of a process. Give each
 * inference context its own log; one thread at a time may use it.
 */
#ifndef HH_UNDO_H
#define HH_UNDO_H

#include "base.h"

typedef struct hh_undo_log hh_undo_log;

/* Names an open scope of one log. */
typedef uint64_t hh_undo_scope;

/* The entries are kept in an arena with this tag. */
HH_API hh_undo_log *hh_undo_create(hh_tag tag);

/* Accepts NULL. The changes of scopes that are still open stay. */
HH_API void hh_undo_destroy(hh_undo_log *log);

HH_API hh_status hh_undo_begin(hh_undo_log *log, hh_undo_scope *scope);

/* Call it before changing these bytes; a rollback puts them back. They must stay valid until the
 * outermost scope closes. If it fails, don't make the change. */
HH_API hh_status hh_undo_save(hh_undo_log *log, void *address, size_t size);

#define HH_UNDO_SAVE(log, lvalue) hh_undo_save(log, &(lvalue), sizeof(lvalue))

/* For a change that bytes cannot undo, such as an insertion into a table. A rollback calls `undo`
 * with a copy of the `size` bytes at `data`, aligned for any type. While it runs the log records
 * nothing, and refuses to open or close scopes. */
HH_API hh_status hh_undo_on_rollback(hh_undo_log *log, void (*undo)(void *data), const void *data,
                                     size_t size);

/* These close `scope`, and any scope that is still open inside it. They allocate nothing, and fail
 * only with HH_INVALID, if it is not open. A rollback undoes the changes, newest first. After a
 * commit, an enclosing scope can still roll them back. */
HH_API hh_status hh_undo_rollback(hh_undo_log *log, hh_undo_scope scope);
HH_API hh_status hh_undo_commit(hh_undo_log *log, hh_undo_scope scope);

/* The number of open scopes, and of entries. */
HH_API size_t hh_undo_depth(const hh_undo_log *log);
HH_API size_t hh_undo_size(const hh_undo_log *log);

#endif
