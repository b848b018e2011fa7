/* jar.h - a container that is a zip file. libzip finds the entries, and leaves them compressed. */
#ifndef CLASSPATH_INPUT_JAR_H
#define CLASSPATH_INPUT_JAR_H

#include "classpath/input/container.h"

/* Sets the container's `jar`. */
bool jar_list(Container *container, Error *error);

/* Fills the buffers in `stored`. */
bool jar_fetch(Jar *jar, const ClassItem *const *items, size_t count, const Bytes *stored,
               Error *error);

/* Accepts NULL. */
void jar_close(Jar *jar);

#endif
