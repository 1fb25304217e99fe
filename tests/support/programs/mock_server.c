/*
 * A server that misbehaves to order: mock_server SOCKET 'COMMAND=REPLY'...
 *
 * A command gets the first rule that matches its start (its words joined by spaces), and * matches
 * any. In a reply, | is CRLF. The reply may instead be `stall`, `close`, `drip` (a line that takes
 * a minute), or `flood` (64 MiB of one string).
 */
#include <hiredis/hiredis.h>

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static const char *reply_for(const redisReply *command, char **rules)
{
    char words[256] = "";

    for (size_t i = 0; i < command->elements; i++)
        snprintf(strchr(words, '\0'), sizeof words - strlen(words), "%s ",
                 command->element[i]->str);
    for (; *rules != NULL; rules++) {
        const size_t size = strcspn(*rules, "=");

        if (**rules == '*' || strncmp(*rules, words, size) == 0)
            return *rules + size + 1;
    }
    return "-ERR no rule|";
}

static bool answer(int peer, const char *reply)
{
    static const char filler[1 << 16];
    bool open = strcmp(reply, "close") != 0;

    if (strcmp(reply, "flood") == 0) {
        dprintf(peer, "$1000000000\r\n");
        for (int i = 0; i < 1024 && open; i++)
            open = write(peer, filler, sizeof filler) > 0;
    } else if (strcmp(reply, "drip") == 0) {
        for (int i = 0; i < 600 && open; i++, usleep(100000))
            open = write(peer, "+", 1) > 0;
    } else if (strcmp(reply, "stall") != 0) {
        for (; open && *reply != '\0'; reply++)
            open = (*reply == '|' ? write(peer, "\r\n", 2) : write(peer, reply, 1)) > 0;
    }
    return open;
}

static void serve(int peer, char **rules)
{
    redisReader *reader = redisReaderCreate();
    char bytes[4096];
    bool open = true;

    for (ssize_t size; open && (size = read(peer, bytes, sizeof bytes)) > 0;) {
        void *command;

        redisReaderFeed(reader, bytes, (size_t)size);
        while (open && redisReaderGetReply(reader, &command) == REDIS_OK && command != NULL) {
            open = answer(peer, reply_for(command, rules));
            freeReplyObject(command);
        }
    }
    redisReaderFree(reader);
    close(peer);
}

int main(int argc, char **argv)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "mock.new"};
    const int listener = socket(AF_UNIX, SOCK_STREAM, 0);

    signal(SIGPIPE, SIG_IGN);
    alarm(120);
    if (argc < 2 || bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, 8) != 0 || rename(address.sun_path, argv[1]) != 0)
        return EXIT_FAILURE;
    for (int peer; (peer = accept(listener, NULL, NULL)) >= 0;)
        serve(peer, argv + 2);
    return EXIT_FAILURE;
}
