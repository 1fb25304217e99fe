#include "common/util/child.h"
#include "common/util/table.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static struct child *volatile running;

const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");

    return folder != NULL && *folder == '/' ? folder : "/tmp";
}

/* Only the first report is read, so a failed exec hides the exit that follows it. */
static bool report(int news, struct ending ending)
{
    return write(news, &ending, sizeof ending) == sizeof ending;
}

static _Noreturn void become_child(const char *folder, child_main *run, const void *context,
                                   int news)
{
    sigset_t none;

    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    run(folder, context);
    report(news, (struct ending){.error = errno});
    _exit(127);
}

/* Returns when the lifeline closes. Orphans are reaped here, but an ended child is not, so that no
 * other process can take the id of its group before the group is killed. */
static void watch(pid_t process, int lifeline, int news)
{
    sigset_t ends;

    sigemptyset(&ends);
    sigaddset(&ends, SIGCHLD);

    struct pollfd watched[] = {{lifeline, POLLIN, 0}, {signalfd(-1, &ends, 0), POLLIN, 0}};
    while (poll(watched, 2, -1) >= 0 && watched[0].revents == 0) {
        struct signalfd_siginfo caught;
        siginfo_t how = {0};

        if (read(watched[1].fd, &caught, sizeof caught) <= 0)
            continue;
        while (waitid(P_ALL, 0, &how, WEXITED | WNOHANG | WNOWAIT) == 0 && how.si_pid != 0 &&
               how.si_pid != process)
            waitpid(how.si_pid, NULL, 0);
        if (waitid(P_PID, (id_t)process, &how, WEXITED | WNOHANG | WNOWAIT) == 0 && how.si_pid != 0)
            report(news, (struct ending){.status = how.si_code == CLD_EXITED
                                                       ? W_EXITCODE(how.si_status, 0)
                                                       : W_EXITCODE(0, how.si_status)});
    }
}

/* A daemon leaves the child's group, but the keeper adopts it when its parent dies. Returns false
 * if there is no orphan left that can be killed. */
static bool kill_an_orphan(void)
{
    const int children = open("/proc/thread-self/children", O_RDONLY);
    char first[32] = "";
    const pid_t orphan =
        read(children, first, sizeof first - 1) > 0 ? (pid_t)strtol(first, NULL, 10) : 0;

    close(children);
    return orphan > 0 && kill(orphan, SIGKILL) == 0 && waitpid(orphan, NULL, 0) == orphan;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

/* Runs with every signal blocked, and outside the terminal's process group. */
static _Noreturn void become_keeper(const char *folder, child_main *run, const void *context,
                                    int lifeline, int news)
{
    setpgid(0, 0);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    const pid_t process = fork();
    if (process == 0)
        become_child(folder, run, context, news);
    if (process < 0) {
        report(news, (struct ending){.error = errno});
    } else {
        setpgid(process, process);
        watch(process, lifeline, news);
        kill(-process, SIGKILL);
        waitpid(process, NULL, 0);
        while (kill_an_orphan())
            continue;
    }
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    _exit(0);
}

void child_stop(struct child *child)
{
    if (child->keeper <= 0)
        return;
    close(child->lifeline);
    close(child->news);
    while (waitpid(child->keeper, NULL, 0) < 0 && errno == EINTR)
        continue;
    child->keeper = 0;
    running = NULL;
}

/* The keeper would clean up anyway. Waiting for it means that all is gone when the prompt shows. */
static void stop_and_die(int signal_number)
{
    if (running != NULL)
        child_stop(running);
    raise(signal_number);
}

static void catch_interruptions(void)
{
    static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    struct sigaction action = {.sa_handler = stop_and_die, .sa_flags = (int)SA_RESETHAND}, before;

    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < LENGTH(interruptions); i++)
        if (sigaction(interruptions[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
            sigaction(interruptions[i], &action, NULL);
}

/* Returns 0 or errno. */
static int start_keeper(struct child *child, child_main *run, const void *context)
{
    int lifeline[2] = {-1, -1}, news[2] = {-1, -1};

    if (mkdtemp(child->folder) == NULL)
        return errno;
    if (pipe2(lifeline, O_CLOEXEC) == 0 && pipe2(news, O_CLOEXEC) == 0 &&
        (child->keeper = fork()) == 0) {
        close(lifeline[1]);
        become_keeper(child->folder, run, context, lifeline[0], news[1]);
    }
    const int error = errno;

    close(lifeline[0]);
    close(news[1]);
    child->lifeline = lifeline[1];
    child->news = news[0];
    if (child->keeper > 0) {
        running = child;
        catch_interruptions();
        return 0;
    }
    close(lifeline[1]);
    close(news[0]);
    rmdir(child->folder);
    child->keeper = 0;
    return error;
}

bool child_start(struct child *child, child_main *run, const void *context)
{
    sigset_t all, before;

    *child = (struct child){0};
    snprintf(child->folder, sizeof child->folder, "%s/hllguard-XXXXXX", temporary_folder());
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);

    const int error = start_keeper(child, run, context);
    sigprocmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return error == 0;
}

bool child_has_ended(struct child *child, int milliseconds)
{
    if (child->ended || poll(&(struct pollfd){child->news, POLLIN, 0}, 1, milliseconds) <= 0)
        return child->ended;
    if (read(child->news, &child->ending, sizeof child->ending) != sizeof child->ending)
        child->ending.error = ECHILD; /* someone killed the keeper */
    return child->ended = true;
}
