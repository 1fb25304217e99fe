/* Glue for `make fuzz TARGET=decoder.c` may include the kit's header by this name. */
#include <hllguard/fuzz.h>
