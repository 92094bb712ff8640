# Compiles the analysis layer of tare into one archive in the working folder. Give it ROOT.
SOURCES := $(wildcard $(ROOT)/src/analysis/*.c $(ROOT)/src/analysis/*/*.c)
CFLAGS := -O2 -D_GNU_SOURCE -I$(ROOT)/src $(shell pkg-config --cflags glib-2.0)
OBJECTS := $(SOURCES:$(ROOT)/src/%.c=%.o)

analysis.a: $(OBJECTS)
	$(AR) rc $@ $^

$(OBJECTS): %.o: $(ROOT)/src/%.c
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -c -o $@ $<
