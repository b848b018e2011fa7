/* What HotSpot adds to some of the JDK's classes without saying so in a dump: fields of its own,
 * and the padding that @Contended asks for. */
#include "formats/hprof/hprof.h"

#define CONCURRENT "java.util.concurrent."
#define INVOKE "java.lang.invoke."

static const Hidden hidden_parts[] = {
    {"java.lang.ClassLoader", 8, 11, "P", .references_first = true},
    {"java.lang.ClassLoader", 17, 25, "P"},
    {"java.lang.InternalError", 17, 25, "B"},
    {"java.lang.Module", 9, 25, "P"},
    {"java.lang.StackFrameInfo", 9, 25, "S"},
    {"java.lang.Thread", 8, 17, .padded_fields = "threadLocalRandom*"},
    {"java.lang.Thread", 20, 20, "PS"},
    {"java.lang.Thread", 21, 25, "PISB"},
    {"java.lang.VirtualThread", 24, 25, "P"},
    {"jdk.internal.vm.StackChunk", 20, 23, "LPIB"},
    {"jdk.internal.vm.StackChunk", 24, 25, "LPIBB"},
    {INVOKE "CallSite", 17, 25, "PJ", .unless_field = "context"},
    {INVOKE "MemberName", 8, 9, "LPP"},
    {INVOKE "MemberName", 10, 25, "P"},
    {INVOKE "MethodHandleNatives$CallSiteContext", 9, 11, "P"},
    {INVOKE "MethodHandleNatives$CallSiteContext", 17, 24, "PJ"},
    {INVOKE "ResolvedMethodName", 10, 21, "LP"},
    {INVOKE "ResolvedMethodName", 22, 25, "P"},
    {CONCURRENT "ConcurrentHashMap$CounterCell", 8, 25, .padded = true},
    {CONCURRENT "Exchanger$Node", 8, 23, .padded = true},
    {CONCURRENT "Exchanger$Slot", 24, 25, .padded = true},
    {CONCURRENT "ForkJoinPool", 8, 8, .padded = true},
    {CONCURRENT "ForkJoinPool", 9, 25, .padded_fields = "@(ctl|parallelism)"},
    {CONCURRENT "ForkJoinPool$WorkQueue", 8, 11, .padded = true},
    {CONCURRENT "ForkJoinPool$WorkQueue", 17, 17, .padded_fields = "@(top|source|nsteals)"},
    {CONCURRENT "ForkJoinPool$WorkQueue", 20, 21,
     .padded_fields = "@(top|access|phase|source|nsteals)"},
    {CONCURRENT "ForkJoinPool$WorkQueue", 22, 25,
     .padded_fields = "@(top|phase|stackPred|source|nsteals|parking)"},
    {CONCURRENT "SubmissionPublisher$BufferedSubscription", 9, 9, .padded = true},
    {CONCURRENT "SubmissionPublisher$BufferedSubscription", 10, 25, .padded = true,
     .padded_fields = "@(demand|waiting)"},
    {CONCURRENT "atomic.Striped64$Cell", 8, 25, .padded = true},
};

/* Those whose own histograms the table was checked against. */
bool is_known_release(unsigned release) {
    return (release >= 8 && release <= 11) || release == 17 || (release >= 20 && release <= 25);
}

bool may_hide_something(const char *class) {
    for (size_t at = 0; at < COUNT_OF(hidden_parts); at++)
        if (!strcmp(hidden_parts[at].class, class)) return true;
    return false;
}

const Hidden *hidden_in(const Hprof *hprof, ClassId class) {
    for (const Hidden *part = hidden_parts; part < hidden_parts + COUNT_OF(hidden_parts); part++) {
        if (hprof->release < part->first_release || hprof->release > part->last_release ||
            strcmp(part->class, class_name(hprof, class)) != 0)
            continue;
        if (!part->unless_field || !field_named(&hprof->classes.items[class], part->unless_field))
            return part;
    }
    return NULL;
}
