# Two Java modules. `app` depends on the ABI of `lib`, not on its classes, so it is recompiled only
# when something that it can see has changed.
#
#   make run                                         compiles both
#   edit "Hello" in lib/greeting/Greeter.java        a method body
#   make run                                         compiles only lib
#   edit "world" in the same file                    a constant, which app holds a copy of
#   make run                                         compiles both

HEAPHOUND ?= heaphound

LIB_SOURCES := $(wildcard lib/*/*.java)
APP_SOURCES := $(wildcard app/*/*.java)

.PHONY: all run clean
all: build/app.done

run: all
	@java -cp build/app:build/lib hello.Main

build/lib.done: $(LIB_SOURCES)
	@echo compiling lib
	@rm -rf build/lib
	@javac -d build/lib $(LIB_SOURCES)
	@touch $@

# The same ABI gives the same bytes, and then the file keeps its date.
build/lib.abi: build/lib.done
	@$(HEAPHOUND) abi snapshot build/lib -o $@.new >/dev/null
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

build/app.done: $(APP_SOURCES) build/lib.abi
	@echo compiling app
	@rm -rf build/app
	@javac -cp build/lib -d build/app $(APP_SOURCES)
	@touch $@

clean:
	rm -rf build
