#include "support/unit.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "watch/invocation.h"

enum { MAX_WORDS = 32 };

static void expect(const char *command, const char *name, Work work, const char *output) {
    char *line = strdup(command), *rest = line, *words[MAX_WORDS] = {0};
    for (size_t at = 0; rest; at++) words[at] = strsep(&rest, " ");
    Invocation call = invocation_of(words);
    Text text = {0};
    invocation_name(&call, "/project", &text);
    assert_string_equal(text_string(&text), name);
    assert_int_equal(call.work, work);
    assert_string_equal(call.output ? call.output : "", output);
    text_free(&text);
    free(line);
}

TEST(names_c_compilers) {
    expect("gcc -O2 -c a.c -o a.o", "gcc a.c", WORK_COMPILE, "a.o");
    expect("/usr/bin/c++ -include pch.h -MD -MT x.cpp -MF x.d -ox.o -c /project/src/x.cpp",
           "c++ src/x.cpp", WORK_COMPILE, "x.o");
    expect("clang-14 -c /project2/a.c", "clang-14 /project2/a.c", WORK_COMPILE, "");
    expect("x86_64-w64-mingw32-g++-12-posix a.cc b.cc c.cc -o app",
           "x86_64-w64-mingw32-g++-12-posix a.cc and 2 more", WORK_COMPILE, "app");
    expect("cc -x c -c table.inc -o table.o", "cc table.inc", WORK_COMPILE, "table.o");
    expect("clang @flags.rsp", "clang @flags.rsp", WORK_COMPILE, "");
    expect("ccache g++ -c a.cpp", "g++ a.cpp", WORK_COMPILE, "");
}

TEST(names_links) {
    expect("g++ a.o b.o -o app", "g++ link app", WORK_LINK, "app");
    expect("cc @objects.rsp -o lib.so", "cc link lib.so", WORK_LINK, "lib.so");
    expect("cc a.o", "cc link a.out", WORK_LINK, "");
    expect("ld.lld -o app a.o", "ld.lld app", WORK_LINK, "app");
    expect("aarch64-linux-gnu-ld a.o", "aarch64-linux-gnu-ld a.out", WORK_LINK, "");
}

TEST(names_other_languages) {
    expect("rustc --crate-name serde src/lib.rs -C metadata=1f", "rustc serde", WORK_COMPILE,
           "metadata=1f");
    expect("rustc --crate-name build_script_build libc/build.rs", "rustc libc/build.rs",
           WORK_COMPILE, "");
    expect("javac -d out A.java B.java", "javac A.java and 1 more", WORK_COMPILE, "out");
    expect("bash /opt/kotlin/bin/kotlinc Main.kt", "kotlinc Main.kt", WORK_COMPILE, "");
    expect("java -Xmx1g -cp scala.jar scala.tools.nsc.Main A.scala", "scalac A.scala", WORK_COMPILE,
           "");
    expect("/usr/bin/env node node_modules/.bin/tsc", "tsc tsconfig.json", WORK_COMPILE, "");
    expect("node --max-old-space-size=99 bin/tsc -p web", "tsc web", WORK_COMPILE, "");
    expect("/go/pkg/tool/linux_amd64/compile -o /tmp/1/a.a -p net/http a.go b.go",
           "go compile net/http", WORK_COMPILE, "");
    expect("/go/pkg/tool/linux_amd64/link -o /tmp/1/exe/app a.a", "go link app", WORK_LINK, "");
}

TEST(tells_questions_from_work) {
    expect("gcc --version", "gcc --version", WORK_LIGHT, "");
    expect("gcc -E a.c", "gcc a.c", WORK_LIGHT, "");
    expect("gcc -x c -c - -o a.o", "gcc -x c -c - -o a.o", WORK_LIGHT, "a.o");
    expect("rustc - --crate-name ___ --print=file-names",
           "rustc - --crate-name ___ --print=file-names", WORK_LIGHT, "");
}

TEST(leaves_other_programs_their_command) {
    expect("/usr/bin/make -j8", "make -j8", WORK_OTHER, "");
    expect("gcc-ar-12 rcs lib.a a.o", "gcc-ar-12 rcs lib.a a.o", WORK_OTHER, "");
    expect("clang-format a.c", "clang-format a.c", WORK_OTHER, "");
    expect("sh -c gcc", "sh -c gcc", WORK_OTHER, "");
    expect("ccache --show-stats", "ccache --show-stats", WORK_OTHER, "");
    expect("link a b", "link a b", WORK_OTHER, "");
    expect("java -Xmx1g -cp a.jar:b.jar app.Main serve", "java app.Main serve", WORK_OTHER, "");
}

TEST(any_words_give_a_name_of_bounded_length) {
    static char *const vocabulary[] = {"",
                                       "-",
                                       "-o",
                                       "-c",
                                       "gcc",
                                       "ld",
                                       "java",
                                       "-cp",
                                       "ccache",
                                       "env",
                                       "@",
                                       "-p",
                                       "/",
                                       ".c",
                                       "-1",
                                       "--crate-name",
                                       "rustc",
                                       "a.rs",
                                       "tsc",
                                       "--",
                                       "-d",
                                       "é€é€é€",
                                       "/pkg/tool/link",
                                       "scala.tools.nsc.Main"};
    uint64_t seed = 7;
    for (int round = 0; round < 50000; round++) {
        size_t count = 1 + random_below(&seed, 20);
        char **words = calloc(count + 1, sizeof *words);
        for (size_t at = 0; at < count; at++)
            words[at] = vocabulary[random_below(&seed, COUNT_OF(vocabulary))];
        Invocation call = invocation_of(words);
        Text name = {0};
        invocation_name(&call, "/", &name);
        assert_true(starts_with(text_string(&name), call.tool));
        assert_in_range(name.length, 0, 80 + strlen("…"));
        for (const char *at = text_string(&name); *at;)
            assert_int_not_equal(utf8_next(&at), 0xFFFD);
        text_free(&name);
        free(words);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_c_compilers),
        cmocka_unit_test(names_links),
        cmocka_unit_test(names_other_languages),
        cmocka_unit_test(tells_questions_from_work),
        cmocka_unit_test(leaves_other_programs_their_command),
        cmocka_unit_test(any_words_give_a_name_of_bounded_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
