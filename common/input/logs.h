/* The kinds of log. Each splits a line into the fields that are wanted. */
#ifndef COMMON_INPUT_LOGS_H
#define COMMON_INPUT_LOGS_H

#include "common/input/format.h"

enum {
    CAUSE_SIZE = 768,
    MADE_VALUE_MAX = 64 /* the most bytes by which a value can be longer than its line */
};

enum log_line {
    LINE_ROW,
    LINE_DIRECTIVE,
    LINE_BAD,      /* `fault` says why */
    LINE_MISREAD,  /* the same, but the options are more likely at fault than the line */
    LINE_AMBIGUOUS /* the same, but an outsider's text can cause it, so it must not stop a run */
};

/* One thread's reading of one file. */
struct log {
    const struct log_kind *kind;
    const struct input_format *format;
    size_t count;                 /* of the wanted fields */
    hlg_bytes values[WANTED_MAX]; /* of the latest row; size 0 is "no value" */
    char *decoded, *decoded_end;  /* the values that the line does not hold as they are */
    unsigned absent;              /* a bit for each wanted field that no row has had */
    char fault[CAUSE_SIZE];
    void *state; /* the kind's own, of `state_size` bytes, and zeroed at first */
};

struct log_kind {
    const char *name;
    bool has_directives; /* so that a line's meaning depends on the lines before it */
    size_t state_size;
    bool (*open)(struct log *log, struct problem *problem);
    enum log_line (*split)(struct log *log, hlg_bytes line);
};

extern const struct log_kind text_log, w3c_log, zeek_log, json_log;

/* A log must be closed even if this fails, and may be closed if it is zeroed. */
bool log_open(struct log *log, const struct input_format *format, struct problem *problem);
/* The line is not empty, has no NUL byte, and is at most ELEMENT_MAX long. */
enum log_line log_split(struct log *log, hlg_bytes line);
void log_close(struct log *log);

/* The option that reads lines like this one, such as "--log json"; NULL if it is like no log. */
const char *log_option_for(hlg_bytes line);

/* For the kinds. */
__attribute__((format(printf, 3, 4))) enum log_line
log_fault(struct log *log, enum log_line outcome, const char *format, ...);
/* These two return bytes that last until the next line. */
hlg_bytes log_copy(struct log *log, hlg_bytes value);
hlg_bytes log_unescape(struct log *log, hlg_bytes value, const char *escapes);

#endif
