package hello;

import greeting.Greeter;

public class Main {
    public static void main(String[] args) {
        System.out.println(new Greeter().greet(Greeter.EVERYONE));
    }
}
