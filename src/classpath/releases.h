/* releases.h - one class from the versions of it in a multi-release jar.
 *
 * Which release a dependent is compiled for isn't known, so a change in any version counts. A
 * version adds to a hash only where it differs from the version before it.
 */
#ifndef CLASSPATH_RELEASES_H
#define CLASSPATH_RELEASES_H

#include "classpath/abi.h"

/* The classes are in the order of name and release. Leaves one of each name. */
bool abi_fold_releases(hh_arena *arena, AbiClasses *classes, Error *error);

#endif
