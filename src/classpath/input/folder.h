/* folder.h - a container that is a folder of class files. Symbolic links are followed. */
#ifndef CLASSPATH_INPUT_FOLDER_H
#define CLASSPATH_INPUT_FOLDER_H

#include "classpath/input/container.h"

bool folder_list(Container *container, const char *path, Error *error);

/* Fills the buffers in `stored`. */
bool folder_fetch(const Container *container, const ClassItem *const *items, size_t count,
                  const Bytes *stored, Error *error);

#endif
