/* declarations.h - what Kotlin code sees of a class, beyond the JVM members that Java code sees. */
#ifndef CLASSPATH_KOTLIN_DECLARATIONS_H
#define CLASSPATH_KOTLIN_DECLARATIONS_H

#include "classpath/draft.h"

/* Extends a draft that has its header and, unless the class is `local`, its JVM members. */
void kotlin_add_declarations(Draft *draft, Bytes annotation, bool local);

#endif
