# The program as it is, with each fix, and with both.
CFLAGS ?= -O2 -g

all: shop shop-lock shop-strlen shop-both

shop: libescape.so
shop-lock: libescape.so
shop-strlen: libescape-fixed.so
shop-both: libescape-fixed.so
shop-lock shop-both: private FIX = -DFIX_LOCK
libescape-fixed.so: private FIX = -DFIX_STRLEN

shop shop-lock shop-strlen shop-both: shop.c
	$(CC) $(CFLAGS) $(FIX) -pthread -o $@ $^ -Wl,-rpath,'$$ORIGIN'

libescape.so libescape-fixed.so: escape.c
	$(CC) $(CFLAGS) $(FIX) -shared -fPIC -o $@ $^
