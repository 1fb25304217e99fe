/* An RDB file that a command was given, loaded into a private server. */
#ifndef CLI_SKETCHES_SNAPSHOT_H
#define CLI_SKETCHES_SNAPSHOT_H

#include "cli/options/options.h"
#include "common/redis/private_server.h"

/* `binary` may be NULL, for redis-server. Returns an exit code, whose cause has been printed. */
int load_snapshot(const char *path, const char *binary, const struct texts *arguments,
                  struct server *server);

#endif
