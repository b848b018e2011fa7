/* names.h - the one part of the HPROF reader that the reader of histograms shares. */
#ifndef FORMATS_HPROF_NAMES_H
#define FORMATS_HPROF_NAMES_H

#include "base/text.h"

/* Adds `[Ljava/lang/String;` as `java.lang.String[]`. Either separator is accepted. */
void spell_java_class(Text *out, const char *spelled, size_t length);

#endif
