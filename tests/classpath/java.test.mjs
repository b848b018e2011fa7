import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';
import { binary, must, project, scratch } from '../support/heaphound.mjs';
import { optionalTool } from '../support/tools.mjs';
import { execute, testEdits } from './edits.mjs';
import { changed, write } from './support.mjs';

const one = (source, symbols, spared) => ({ files: { 'A.java': source }, symbols, spared });
const NOTE = 'import java.lang.annotation.*; @Target({ElementType.TYPE_USE}) @interface Note {}';

testEdits({
  body: one('public class A { int f() { return «1¦"one".length()»; } static { «¦System.gc();» } }'),
  locking: one(`public class A { «¦synchronized» void f() {} «¦volatile transient» int x;
    «void g() {}¦native void g();» }`),
  privates: one(`public class A { A() {} «¦private A(int x) {} private int y; private static final int Z = 1;
    private enum E { ONE } private interface I { class Deep {} }» }`),
  helpers: one(`public class A { Object f(Thread.State s) { «return null;¦assert s != null;
    switch (s) { case NEW: return new Object() { class Within { public int x; } }; default: }
    record Pair(int a) {} return (Runnable) () -> new Pair(1);» } }`),
  order: one(`public class A { «@Deprecated(since = "1", forRemoval = true) void f() throws Error, Exception {} int x;¦
    int x; @Deprecated(forRemoval = true, since = "1") void f() throws Exception, Error {}» }`),
  enum_body: one('public enum A { «ONE, TWO¦TWO, ONE { public String toString() { return "1"; } }» }'),
  record_body: one('public record A(int x) { «¦public A { assert x > 0; } public String toString() { return ""; }» }'),
  permits_order: one('public sealed interface A permits «B, C¦C, B» {} record B() implements A {} record C() implements A {}'),
  note_in_code: one(`${NOTE} public class A { Object f() { return new «¦@Note» Object(); } }`),
  private_in_interface: one('public interface A { default void f() { «¦g();» } «¦private void g() {}» }'),

  one_member: one('public class A { «int¦long» f() { return 0; } void g() {} }', ['A#f'], ['A#g', '#A']),
  negative_zero: one('public class A { static final double D = «0.0¦-0.0»; static final long L = 1L << «40¦41»; }', ['A#D', 'A#L']),
  instance_constant: one('public class A { final char c = «\'a\'¦\'b\'»; }', ['A#c']),
  now_private: one('public class A { «public¦private» void f() {} «protected¦private» static class B {} }', ['A#f', 'A#B']),
  now_protected: one('public class A { «public¦protected» static class B {} }', ['A#B'], ['#A']),
  varargs: one('public class A { void f(«int[]¦int...» all) {} }', ['A#f']),
  constructor: one('public class A { A(«int¦long» x) {} A() {} } class B extends A {}', ['#A', 'A#<init>'], ['A#f', '#B']),
  abstract_added: one('public interface A { void f(); «¦void g();» } interface B extends A {}',
    ['A#g', '#A', '#B', 'B#g', 'B#<SAM-CONSTRUCTOR>'], ['A#f']),
  override_removed: one('abstract class B { abstract void f(); } public abstract class A extends B { «void f() {}¦» }', ['#A']),
  type_note: one(`${NOTE} public class A { java.util.List<«¦@Note» String> names; }`, ['A#names']),
  parameter_note: one('public class A { void f(«@Deprecated int a, int b¦int a, @Deprecated int b») {} }', ['A#f']),
  nested_value: one('@interface In { int[] value(); } @interface Out { In[] value(); } public class A { @Out(@In({«1, 2¦2, 1»})) int x; }', ['A#x']),
  default_value: one('public @interface A { int size() default «1¦2»; }', ['A#size', '#A']),
  javadoc_deprecated: one('public class A { «¦/** @deprecated */» void f() {} }', ['A#f']),
  bound: one('public class A<T «¦extends Number»> {}', ['#A']),
  component_order: one('public record A(«int x, int y¦int y, int x») {}', ['#A']),
  deep_cases: one('public sealed interface A {} sealed interface B extends A {} enum C implements B { ONE «¦, TWO» }', ['#A', '#B', '#C']),
  hiding_field: one('class B { public int x; } public class A extends B { «¦private int x;» }', ['A#x'], ['B#x']),
  inherited_nested: one('class B { «¦public static class Entry {}» } public class A extends B {}', ['A#Entry'], ['#A']),
  through_private: one(`public class A { private static class B { public static class C { «int¦long» x; } }
    public static class D extends B {} }`, ['A.B.C#x']),
  outer_note: one('«¦@Deprecated» public class A { public static class B {} }', ['#A', 'A#B']),
  dollar: one('class A$B { «int¦long» x; static class C$D { «int¦long» y; } }', ['A$B#x', 'A$B.C$D#y']),
  looks_anonymous: one('class A { Object x = new Object() {}; } class A$7 { «int¦long» y; }', ['A$7#y']),
  unicode: one('public class A { «int¦long» größe, 𝒜; }', ['A#größe', 'A#𝒜']),
  class_removed: { files: { 'A.java': 'public class A {}', '«B.java¦»': 'public class B {}' }, symbols: ['#B'], spared: ['#A'] },
  package_note: {
    files: { 'A.java': 'public class A {}', 'package-info.java': '@Deprecated(since = "«1¦2»") package package_note;' },
    symbols: ['#A'],
  },
}, (sources, classes) => execute('javac', ['-J-XX:TieredStopAtLevel=1', '-g', '-encoding', 'UTF-8', '-d', classes, ...sources]));

const [jdk8, jdk25] = [optionalTool('jdk8'), optionalTool('jdk25')];
test('Java 8 and Java 25 compile a library to the same ABI', { skip: jdk8.skip || jdk25.skip }, () => {
  const folder = scratch();
  const source = write(`${folder}/A.java`, `public class A<T> { private int x; public enum E { ONE }
    public class B { public String f(T t) { Runnable r = () -> x++; return "x" + x + t; } } }`);
  for (const [jdk, out] of [[jdk8, `${folder}/8`], [jdk25, `${folder}/25`]]) {
    fs.mkdirSync(out);
    must(`${jdk.bin}/javac`, ['-d', out, source]);
  }
  assert.equal(fs.readFileSync(`${folder}/25/A.class`).readUInt16BE(6), 69);
  assert.deepEqual(changed(`${folder}/8`, `${folder}/25`), []);
});

test('the example recompiles the application only when the ABI changes', () => {
  const folder = scratch();
  fs.cpSync(`${project}/examples/abi-make`, folder, { recursive: true, filter: (file) => !file.endsWith('/build') });
  const make = () => must('make', ['-s', '-C', folder, `HEAPHOUND=${binary}`, 'run']);
  const library = `${folder}/lib/greeting/Greeter.java`;
  const edit = (from, to) => fs.writeFileSync(library, fs.readFileSync(library, 'utf8').replace(from, to));
  assert.match(make(), /compiling lib\ncompiling app\nHello, world!/);
  edit('Hello', 'Welcome');
  assert.match(make(), /compiling lib\nWelcome, world!/);
  edit('"world"', '"reader"');
  assert.match(make(), /compiling lib\ncompiling app\nWelcome, reader!/);
});
