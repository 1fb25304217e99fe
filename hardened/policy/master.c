#include "hardened/policy/master.h"

#include "hardened/policy/mark.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FINGERPRINT_SCOPE "hllguard-module"
#define MAKE_ONE "; make one with hllguard keygen"

enum {
    KEY_FILE_MAX = 1 << 14
};

void master_describe(struct master *master)
{
    _Alignas(HLG_SCOPE_ALIGNMENT) uint8_t memory[HLG_SCOPE_SIZE];
    hlg_scope *scope;

    if (hlg_scope_init(&scope, memory, sizeof memory, master->key, HLG_CANON_NONE,
                       FINGERPRINT_SCOPE, strlen(FINGERPRINT_SCOPE)) != HLG_OK)
        abort(); /* every argument is a constant */
    memcpy(master->fingerprint, hlg_scope_key_id(scope), sizeof master->fingerprint);
    hlg_scope_free(scope);

    const uint64_t number = strtoull(master->fingerprint, NULL, 16);
    master->multiplier = (uint32_t)(number >> 32);
    master->addend = (uint32_t)number;
    master->colour = number % COLOURS;
}

/* The check bits vary with the life, so that a wrong master cannot pass on every key at once. */
unsigned master_life_mark(const struct master *master, hlg_canon canon, unsigned life)
{
    const uint32_t hash = master->multiplier * life + master->addend;

    return MARK_TOP_BIT | master->colour << 21 | ((hash >> 27) + canon) % 32 << 16 | life;
}

static bool parse(struct master *master, const char *text, size_t size, struct problem *problem)
{
    size_t line;

    if (size > KEY_FILE_MAX)
        return bad_input(problem, "%s: too large to be a key file" MAKE_ONE, master->path);

    const hlg_status status = hlg_key_parse(&master->key, text, size, &line);
    if (status == HLG_OK) {
        master_describe(master);
        return true;
    }
    if (status == HLG_ERR_VERSION)
        return bad_input(problem, "%s: line %zu: this key is from a later hllguard; upgrade",
                         master->path, line);
    if (status != HLG_ERR_KEY_SYNTAX)
        return no_memory(problem);
    if (line == 0)
        return bad_input(problem, "%s has no key in it" MAKE_ONE, master->path);
    return bad_input(problem,
                     "%s: line %zu: a key file has one line, \"hllguard-key-v1 PRF\" and 64 hex "
                     "digits, in UTF-8" MAKE_ONE,
                     master->path, line);
}

static bool cannot_read(const char *path, struct problem *problem)
{
    return bad_input(problem, "cannot read the key file %s: %s%s", path, strerror(errno),
                     errno == ENOENT ? MAKE_ONE : "");
}

/* Not through stdio, whose buffer would keep the key in ordinary memory. */
static bool read_text(struct master *master, int file, struct problem *problem)
{
    char *text = sodium_init() >= 0 ? sodium_malloc(KEY_FILE_MAX + 1) : NULL;
    size_t size = 0;
    ssize_t got;

    if (text == NULL)
        return no_memory(problem);
    while ((got = read(file, text + size, KEY_FILE_MAX + 1 - size)) > 0 ||
           (got < 0 && errno == EINTR))
        size += got > 0 ? (size_t)got : 0;

    const bool parsed =
        got < 0 ? cannot_read(master->path, problem) : parse(master, text, size, problem);
    sodium_free(text);
    return parsed;
}

bool master_read(struct master *master, const char *path, enum master_source source,
                 struct problem *problem)
{
    struct stat status;

    *master = (struct master){path};
    /* A key given in place of its file's name is not repeated into a log. */
    if (strstr(path, "hllguard-key-v") != NULL || strspn(path, "0123456789abcdefABCDEF") == 64)
        return bad_input(problem, "give the name of a key file, never the key itself");

    const int file = open(path, O_RDONLY | O_CLOEXEC | (source == FROM_FILE ? O_NONBLOCK : 0));
    if (file < 0)
        return cannot_read(path, problem);

    const bool regular = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    const bool done =
        regular || source == FROM_FILE_OR_PIPE
            ? read_text(master, file, problem)
            : bad_input(problem,
                        "%s is not a key file, which is a regular file of one line" MAKE_ONE, path);
    master->exposed = regular && (status.st_mode & (S_IRWXG | S_IRWXO)) != 0;
    close(file);
    return done;
}
