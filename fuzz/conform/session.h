/*
 * Writes to a private server, each made on our own sketch too and then read back.
 *
 * A check is a series of cases. Once a case has gone wrong, every call does nothing until the next
 * case begins, so a check is written as its commands alone.
 */
#ifndef FUZZ_CONFORM_SESSION_H
#define FUZZ_CONFORM_SESSION_H

#include "fuzz/conform/conform.h"

/* A key's name is one of these letters. */
#define SESSION_KEYS "abc"
#define SESSION_KEY_COUNT (sizeof SESSION_KEYS - 1)

struct session {
    struct conformance *conformance;
    struct problem *problem; /* its cause is set if the server could not be started again */
    struct write_check *check;
    uint64_t random;
    hlg_sketch *ours[SESSION_KEY_COUNT], *theirs;
    bool exists[SESSION_KEY_COUNT];
    hlg_format format; /* of the value that was last read back */

    char case_name[64];
    struct examination *examination; /* of the value that the case is about, or NULL */
    char subject[40];                /* the last write, for messages */
    const char *command;             /* the last that was sent */
    enum judgement judgement;        /* of the case */
};

/* Empties the keys. Returns false if the check cannot go on. */
bool session_begin_case(struct session *session, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void session_record(struct session *session, enum judgement judgement, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Stores any bytes. */
void session_set(struct session *session, char key, hlg_bytes value);

/* These must succeed, and are followed by session_verify on each key that they name. */
void session_add(struct session *session, char key, const hlg_bytes *elements, size_t count);
void session_add_random(struct session *session, char key, size_t count);
void session_merge(struct session *session, const char *keys); /* the destination first */
void session_count_union(struct session *session, const char *keys);
void session_restore(struct session *session, char from, char to);

/* The key has our registers, and PFCOUNT gives their count, both before and after it is cached. */
void session_verify(struct session *session, char key);

/* For a write that should fail; the arguments are send_command's. Each returns the reply, or NULL
 * if the case is over. */
const redisReply *session_try(struct session *session, const char *command, const char *keys,
                              const hlg_bytes *words, size_t count);
const redisReply *session_get(struct session *session, char key);

#endif
