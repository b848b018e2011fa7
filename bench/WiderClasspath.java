import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/**
 * Prints a list of ten times as many jars, for classpath.mjs. A classpath hides a class that it has
 * twice, so each of the nine copies of a jar has its outermost packages renamed.
 *
 * <p>java bench/WiderClasspath.java JAR-LIST OUT-FOLDER
 */
public class WiderClasspath {
    public static void main(String[] args) throws IOException {
        List<String> jars = Files.readAllLines(Path.of(args[0]));
        Path folder = Files.createDirectories(Path.of(args[1]).toAbsolutePath());
        jars.forEach(System.out::println);
        for (int copy = 1; copy < 10; copy++) {
            for (int at = 0; at < jars.size(); at++) {
                Path out = folder.resolve(copy + "-" + at + ".jar");
                copyClasses(jars.get(at), out, copy);
                System.out.println(out);
            }
        }
    }

    static void copyClasses(String jar, Path to, int copy) throws IOException {
        try (var in = new ZipFile(jar);
                var out = new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(to)))) {
            out.setLevel(Deflater.BEST_SPEED);
            List<String> names = in.stream().map(ZipEntry::getName).distinct()
                    .filter(name -> name.endsWith(".class") && !name.startsWith("META-INF/")).toList();
            List<String> packages = names.stream().filter(name -> name.indexOf('/') > 0)
                    .map(name -> name.substring(0, name.indexOf('/'))).distinct().toList();
            for (String name : names) {
                String bytes = new String(in.getInputStream(in.getEntry(name)).readAllBytes(), ISO_8859_1);
                out.putNextEntry(new ZipEntry(rename(name, packages, copy)));
                out.write(rename(bytes, packages, copy).getBytes(ISO_8859_1));
            }
        }
    }

    /** org/ becomes or1/: with the length kept, a class file needs no parsing. */
    static String rename(String text, List<String> packages, int copy) {
        for (String name : packages)
            text = text.replace(name + "/", name.substring(0, name.length() - 1) + copy + "/");
        return text;
    }
}
