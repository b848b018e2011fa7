#include "watch/daemons.h"

#include <string.h>

const DaemonKind daemon_kinds[] = {
    {"the Gradle daemon",
     "gradle gradlew gradle-wrapper.jar org.gradle.launcher.GradleMain "
     "org.gradle.wrapper.GradleWrapperMain",
     "org.gradle.launcher.daemon.bootstrap.GradleDaemon",
     "run Gradle with --no-daemon -Pkotlin.compiler.execution.strategy=in-process"},
    {"the Maven daemon", "mvnd", "org.mvndaemon.mvnd.common.MavenDaemon", "run mvn instead"},
    {"the sbt server", "sbtn sbtn-x86_64-pc-linux sbtn-aarch64-pc-linux", "sbt-launch.jar",
     "run sbt without --client"},
    {"the Bloop server", "bloop", "bloop.BloopServer bloop.Server", "compile without Bloop"},
    {"the Scala compile server", "fsc", "scala.tools.nsc.CompileServer", "run scalac instead"},
    {"the Bazel server", "bazel bazelisk", "A-server.jar", "run bazel --batch"},
    {"the Buck2 daemon", "buck2", "buck2d", "run buck2 --no-buckd"},
    {"the sccache server", "sccache", "", "build without sccache"},
    {"another machine", "distcc icecc", "", "compile locally"},
    {"the container engine", "docker", "", "run heaphound inside the container"},
    {0},
};

/* They trace their own children, or are setuid. */
static const char UNTRACEABLE[] = "gdb lldb lldb-server strace ltrace rr sudo su doas";

/* A JVM is known by its main class or jar, which may be any word; others by their first, or by
 * their script. */
static bool runs_one_of(char *const *words, const char *programs) {
    const char *program = basename(words[0]);
    if (is_one_of(program, programs)) return true;
    if (words[1] && is_one_of(program, "sh bash dash"))
        return is_one_of(basename(words[1]), programs);
    if (strcmp(program, "java") != 0 && !starts_with(program, "bazel(")) return false;
    for (char *const *word = words + 1; *word; word++)
        if (strchr(basename(*word), '.') && is_one_of(basename(*word), programs)) return true;
    return false;
}

void notice_special_program(Build *build, Job *job, char *const *words) {
    for (const DaemonKind *kind = daemon_kinds; kind->name; kind++) {
        uint32_t bit = 1U << (kind - daemon_kinds);
        bool is_client = runs_one_of(words, kind->clients);
        if (runs_one_of(words, kind->servers) || (is_client && job->is_daemon)) {
            build->daemons |= bit;
            job->is_daemon = true;
        } else if (is_client) {
            build->daemon_clients |= bit;
            job->waits_for_daemon = true;
        }
    }
    bool only_asks = words[1] && !strcmp(words[1], "--version");
    if (!build->polled && !only_asks && is_one_of(basename(words[0]), UNTRACEABLE))
        build->needs_polling = build_keep(build, basename(words[0]));
}

bool worked_outside(const Build *build, const DaemonKind *kind) {
    return (build->daemon_clients & ~build->daemons) >> (kind - daemon_kinds) & 1;
}
