/* lines.h - the lines of a list of paths or lookups, however an editor has ended them. */
#ifndef CLASSPATH_LINES_H
#define CLASSPATH_LINES_H

#include "base/error.h"

/* Gets each line that isn't empty, and may change it. */
typedef bool LineHandler(void *context, char *line, Error *error);

/* "-" is standard input. Errors name the file and the line. */
bool read_lines(const char *path, LineHandler *handle, void *context, Error *error);

#endif
