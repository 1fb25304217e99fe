/* Lists that are held in memory: the candidates and the honest users of attack and evaluate. */
#ifndef CLI_OPTIONS_ELEMENT_LIST_H
#define CLI_OPTIONS_ELEMENT_LIST_H

#include "attack/shapes/shape.h"
#include "common/input/input.h"
#include "common/util/set.h"

/* Reads a file's distinct elements into an empty list. */
int load_list(const struct input_format *format, const char *path, struct list *list);

/* Leaves in `honest` one spelling of each identity of the shape's kind, and notes what went. If
 * most are of another kind, they all stay, and the shape loses its canonical form. */
int fit_to_canon(struct list *honest, struct shape *shape);

/* Takes the honest users out of the candidates. */
int remove_honest(struct list *candidates, const struct list *honest);

#endif
