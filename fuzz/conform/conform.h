/* The malformed-value suite, how another decoder answers it, and what a server's writes leave. */
#ifndef FUZZ_CONFORM_CONFORM_H
#define FUZZ_CONFORM_CONFORM_H

#include "common/redis/private_server.h"
#include "common/util/list.h"
#include "common/util/problem.h"

#include <hllguard/value.h>

struct suite {
    struct list names; /* each ends in NUL, and is safe as a file name */
    struct list values;
};

/* Fills a zeroed suite. Returns false if memory ran out. Call suite_free either way. */
bool suite_generate(struct suite *suite, hlg_encoding encoding, uint64_t seed);
void suite_free(struct suite *suite);

static inline const char *suite_name(const struct suite *suite, size_t index)
{
    return list_at(&suite->names, index).data;
}

enum response {
    RESPONSE_NONE,
    RESPONSE_REFUSED,
    RESPONSE_ACCEPTED,
    RESPONSE_CRASHED
};

/* From best to worst. JUDGED_MISCOUNTS and those after it are failures. */
enum judgement {
    JUDGED_PASSES,
    JUDGED_INCOMPLETE, /* the server lacks or refuses a command that the check needs */
    JUDGED_NOTED,      /* the value is irregular or saturated, so any answer will do */
    JUDGED_MISCOUNTS,
    JUDGED_REFUSES_VALID,
    JUDGED_ACCEPTS_INVALID,
    JUDGED_CRASHES,
    JUDGEMENTS
};

struct answer {
    enum response response;
    double count;     /* if accepted; NaN if it gave none */
    char detail[160]; /* what it said, or how it ended */
};

/* One value of the suite: what is right, and the decoder's worst answer. */
struct examination {
    hlg_value_info info;
    uint64_t count; /* UINT64_MAX if there is none */
    struct answer answer;
    enum judgement judgement;
    bool miswritten; /* a check of writes failed on it */
};

/* Keeps the answer if it is the first, or worse than those before. */
void examination_record(struct examination *examination, const struct answer *answer);

/* From best to worst. WRITE_FAILS and WRITE_CRASHES are failures. */
enum write_outcome {
    WRITE_PASSES,
    WRITE_NOTED, /* not ideal, but harmless */
    WRITE_INCOMPLETE,
    WRITE_FAILS,
    WRITE_CRASHES,
    WRITE_OUTCOMES
};

struct write_check {
    const char *name;
    enum write_outcome outcome; /* the worst of its cases */
    size_t cases[WRITE_OUTCOMES];
    char detail[300]; /* about the first case with that outcome, unless it passes */
};

/* What a server is sent. */
enum server_command {
    SERVER_SET,
    SERVER_GET,
    SERVER_DEL,
    SERVER_PFADD,
    SERVER_PFCOUNT,
    SERVER_PFMERGE,
    SERVER_DUMP,
    SERVER_RESTORE,
    SERVER_COMMANDS
};

enum conform_result {
    CONFORM_PASSES,
    CONFORM_INCOMPLETE, /* nothing failed, but not everything could be checked */
    CONFORM_FAILS
};

struct conformance {
    struct launch launch; /* of a private server; without its `binary`, `program` is run */
    char *const *program; /* a command line, ended by NULL, in which @@ stands for a file */
    int refusal_code;     /* an exit code by which the program refuses, or 0 for none */
    unsigned timeout_seconds;
    hlg_encoding encoding;
    hlg_estimator estimator;
    uint64_t seed;
    unsigned only; /* a bit for each check to run, numbered as by conform_check_name; 0 for all */
    void (*progress)(double done);

    struct suite suite;
    struct examination *examinations; /* one for each value */
    size_t judged;                    /* all of the values; or none, if that check was left out */
    size_t totals[JUDGEMENTS];
    ARRAY(struct write_check) writes; /* none for a program */
    bool missing[SERVER_COMMANDS];
    char refusal[120]; /* the first SET or DEL that the server has, but refused */
    size_t failures;   /* values, and checks of writes */
    enum conform_result result;
    bool accepted_any; /* a decoder that refuses everything is probably set up wrongly */
    struct server server;
};

/* Call conformance_free afterwards, even if this fails. */
bool conform(struct conformance *conformance, struct problem *problem);
void conformance_free(struct conformance *conformance);

enum {
    CHECK_OF_VALUES /* the checks of writes follow it */
};

/* Returns NULL past the last. */
const char *conform_check_name(int index);

static inline bool is_chosen(const struct conformance *conformance, size_t check)
{
    return conformance->only == 0 || (conformance->only >> check & 1) != 0;
}

const char *judgement_name(enum judgement judgement);
const char *response_name(enum response response);
const char *write_outcome_name(enum write_outcome outcome);
const char *server_command_name(enum server_command command);

/* Returns UINT64_MAX if the sketch is saturated. */
uint64_t estimate_of(const hlg_sketch *sketch, hlg_estimator estimator);
bool counts_agree(double theirs, uint64_t ours);

/* The two kinds of decoder. These fail only if the decoder could not be started. */
bool ask_server(struct conformance *conformance, hlg_bytes value, struct examination *examination,
                struct problem *problem);
bool ask_program(struct conformance *conformance, hlg_bytes value, struct examination *examination,
                 struct problem *problem);
/* Runs the chosen checks of writes, after the check of values. */
bool check_writes(struct conformance *conformance, struct problem *problem);

/* Starts the server unless it is running. After a success, call client_close. */
bool connect_to_server(struct conformance *conformance, struct client *client,
                       struct problem *problem);
/* Whether `reply` says that the server has no such command, or refuses a SET or DEL. If so, the run
 * is marked incomplete. */
bool lacks_command(struct conformance *conformance, const redisReply *reply,
                   enum server_command command);
/* What was wrong with the server's reply, or NULL if it died or hung instead. */
const char *protocol_error(const struct client *client);

#endif
