package greeting;

public class Greeter {
    public static final String EVERYONE = "world";

    public String greet(String name) {
        return "Hello, " + name + "!";
    }
}
