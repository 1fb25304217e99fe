/* One thread's work on a file: blocks become lines, lines become rows, and rows go to the handler.
 * A function here returns false if the reading must stop. */
#ifndef COMMON_INPUT_READER_H
#define COMMON_INPUT_READER_H

#include "common/input/input.h"
#include "common/input/line_reader.h"
#include "common/input/timestamp.h"

enum {
    CAUSE_SIZE = 768,
    MADE_VALUE_MAX = 64 /* the most bytes by which a value can be longer than its line */
};

/* What is odd about a row. Some oddities, in enough rows, are a doubt about the whole file. */
enum oddity {
    ODD_FORWARDED, /* the element is a list of addresses, or an address and more */
    ODD_WHOLE_ROW, /* it is several cells, or a log's line */
    ODD_ROUNDED,   /* it is a long number that a spreadsheet has rounded */
    ODD_CANON,     /* it is among the first, and will not parse under the canonical form */
    ODD_UNPARSED,  /* it did not parse, and was counted as it stands */
    ODD_NULL,      /* it is a common mark for "no value" */
    ODD_TITLE,
    ODD_REPEAT, /* of a table's header */
    ODD_JOINED, /* a cell has several lines */
    ODD_VALUELESS,
    ODD_OUTSIDE_PERIOD,
    ODD_SKIPPED,
    ODDITIES
};

/* Of one file. */
struct tally {
    uint64_t rows;
    struct odd_rows {
        uint64_t count, line, hash; /* the line and the cause are the first row's */
        bool differ;                /* not all have the text of that hash */
        char cause[CAUSE_SIZE];
    } odd[ODDITIES];
};

struct moment {
    struct timestamp written;
    time_t wall; /* on the service's clock */
};

/* The options, as all the threads share them. */
struct settings {
    struct input_format format;  /* with the field of --time added last */
    size_t period_field;         /* that field, or FIELDS_MAX */
    size_t forwarded;            /* for pick_forwarded, or 0 */
    const struct row_kind *kind; /* NULL for a list */
    uint64_t header_line;        /* as stated, or 0 */
    struct moment since, until;  /* with no date if they were not given */
};

struct reader {
    struct batch batch; /* first, so that a handler's batch leads back here */
    const struct input_job *input;
    const struct settings *settings;
    const struct input_format *format; /* that of the settings */
    void *context;
    bool reads_in_order; /* no other thread could have shared the file */
    bool stopped, block_has_nul;
    uint64_t line, taken;
    hlg_bytes whole_line; /* with any byte-order mark and CR, which are text in a quoted cell */
    struct tally tally;

    void *state;                  /* the kind's own, zeroed for each file */
    size_t wanted;                /* fields, with the element */
    unsigned present;             /* in JSON, a bit for each of them that some row has had */
    hlg_bytes values[WANTED_MAX]; /* in the block or in `kept`; size 0 is "no value" */
    struct latest_time {          /* most rows have the time of the row before */
        char text[64];
        size_t size;
        struct moment moment;
    } latest[FIELDS_MAX];
    size_t kept_size;
    char kept[(WANTED_MAX + 3) * (ELEMENT_MAX + MADE_VALUE_MAX)];
    struct block block;
};

/* A table, or a kind of log. */
struct row_kind {
    const char *name;
    bool needs_order; /* a line's meaning depends on the lines before it */
    size_t state_size;
    bool (*open)(struct reader *reader); /* this, `finish` and `close` may be NULL */
    /* Fills reader->values and calls take_row, or refuses the line, or passes over it. */
    bool (*take_line)(struct reader *reader, hlg_bytes line);
    bool (*finish)(struct reader *reader);
    void (*close)(struct reader *reader);
};

extern const struct row_kind table_rows, text_log, w3c_log, zeek_log, json_log;

static inline const char *wanted_name(const struct input_format *format, size_t index)
{
    return index == 0 ? format->column : format->fields[index - 1];
}

static inline bool wants_time(const struct input_format *format, size_t index)
{
    return index > 0 && format->kinds[index - 1] != FIELD_TEXT;
}

/* settings.c */
bool choose_settings(struct settings *settings, struct problem *problem);
/* Reads a whole number from 1 to `highest`. Returns 0 for anything else. */
size_t ordinal(const char *text, size_t highest);

/* rows.c */
enum severity {
    FATAL,   /* --skip-invalid does not lift it */
    MISREAD, /* it does, but is not offered, since the row is likely to hold an identifier */
    INVALID  /* it is offered */
};

/* `line` is 0 for the file as a whole. */
__attribute__((format(printf, 4, 5))) bool refuse(struct reader *reader, enum severity severity,
                                                  uint64_t line, const char *format, ...);
bool is_missing(const struct input_format *format, hlg_bytes value); /* by --missing */
bool take_block(struct reader *reader);
bool take_row(struct reader *reader, uint64_t line);
/* These copy a value to `kept`, which has room for a row after make_room. */
hlg_bytes keep(struct reader *reader, hlg_bytes value);
hlg_bytes keep_unescaped(struct reader *reader, hlg_bytes value, const char *escapes);
bool make_room(struct reader *reader);

/* doubts.c */
__attribute__((format(printf, 5, 6))) void count_odd(struct reader *reader, enum oddity oddity,
                                                     uint64_t line, hlg_bytes text,
                                                     const char *format, ...);
void merge_tally(struct tally *into, const struct tally *from);
/* The option to suggest, if a block starts as another kind of log does; or NULL. */
const char *likely_option(const struct reader *reader);
bool examine_start(struct reader *reader);
void examine_element(struct reader *reader, hlg_bytes element, uint64_t line);
/* Fails for a doubt about the whole file. */
bool judge_tally(struct reader *reader);
void note_tally(const struct reader *reader);
/* The first of `separators` that seems to separate cells in the text, as --separator takes it; or
 * NULL. */
const char *separator_in(hlg_bytes text, const char *separators);

/* times.c */
/* Also makes --zone the time zone of the process. */
bool set_period(struct settings *settings, struct problem *problem);
/* Puts the row's times in the batch. Clears `*is_wanted` for a row that must be left out. */
bool take_times(struct reader *reader, uint64_t line, bool *is_wanted);

#endif
