#include "record/launch/launch.h"

#include "base/exhaustion.h"
#include "base/fail.h"
#include "record/launch/rank_env.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The runtime's file. TARE_RUNTIME_NAME is a link to it, for ASan: see runtime/CMakeLists.txt. */
#define RUNTIME_FILE "libtare-runtime.so"

/* The contents of link_dir. The runtime looks for the GPU tracer in its own folder. */
static const struct {
    const char *name, *target;
} links[] = { { TARE_RUNTIME_NAME, RUNTIME_FILE }, { TARE_GPU_TRACER_NAME, TARE_GPU_TRACER_NAME } };

bool launch_find_runtime(char *library, GError **err)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", err);
    if (!self)
        return false;
    g_autofree char *dir = g_path_get_dirname(self);
    g_autofree char *installed = g_canonicalize_filename("../lib/tare/" RUNTIME_FILE, dir);
    g_autofree char *built = g_build_filename(dir, RUNTIME_FILE, NULL);
    g_strlcpy(library, access(built, R_OK) == 0 ? built : installed, PATH_MAX);
    return access(library, R_OK) == 0 ||
           fail_errno(err, "cannot read tare's own library %s", library);
}

static bool make_links(struct launch *launch, const char *dir)
{
    g_autofree char *link_dir = g_strdup("/tmp/tare-XXXXXX");
    if (!g_mkdtemp_full(link_dir, 0755))
        return false;
    launch->link_dir = g_steal_pointer(&link_dir);
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++) {
        g_autofree char *link = g_build_filename(launch->link_dir, links[i].name, NULL);
        g_autofree char *target = g_build_filename(dir, links[i].target, NULL);
        if (symlink(target, link) != 0)
            return false;
    }
    return true;
}

/* Changes the runtime's path to that of a link to it. A temporary link is made if the installed one
 * was lost or became a file when tare was copied, or if its path has a character that is special in
 * LD_PRELOAD. */
static bool choose_link(struct launch *launch, GError **err)
{
    char *library = launch->preload.library;
    g_autofree char *dir = g_path_get_dirname(library);
    g_autofree char *installed = g_build_filename(dir, TARE_RUNTIME_NAME, NULL);
    bool is_plain_path = !strpbrk(library, " :$");
    if (is_plain_path && g_file_test(installed, G_FILE_TEST_IS_SYMLINK) &&
        access(installed, R_OK) == 0)
        g_strlcpy(library, installed, PATH_MAX);
    else if (make_links(launch, dir))
        g_snprintf(library, PATH_MAX, "%s/" TARE_RUNTIME_NAME, launch->link_dir);
    /* With a plain path, the file itself works for every program that does not use ASan. */
    else if (!is_plain_path)
        return fail_errno(
            err, "tare's path has a space, a colon or a $, and a link in /tmp cannot be made");
    return true;
}

static int explain_failure(const struct launch *launch, int error, GError **err)
{
    const char *name = launch->argv[0];
    bool is_there = launch->path && g_file_test(launch->path, G_FILE_TEST_EXISTS);
    if (error == ENOENT && is_there)
        fail(err, "cannot run %s: its interpreter or loader is missing", name);
    else if (error == ENOENT && !launch->path)
        fail(err, "cannot find %s on PATH%s%s", name, access(name, F_OK) == 0 ? "; try ./" : "",
             access(name, F_OK) == 0 ? name : "");
    else if (error == EACCES && is_there && g_file_test(launch->path, G_FILE_TEST_IS_DIR))
        fail(err, "cannot run %s: it is a folder", name);
    else if (error == EACCES && is_there)
        fail(err, "cannot run %s: it is not executable (permission denied)", name);
    else
        fail(err, "cannot run %s: %s", name, g_strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int launch_prepare(struct launch *launch, char **argv, GError **err)
{
    /* Fill any closed standard stream, so that none of tare's descriptors takes its number. */
    int spare = 0;
    while ((spare = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && spare <= STDERR_FILENO)
        ;
    close(spare);

    *launch = (struct launch){ .argv = argv };
    sigprocmask(SIG_SETMASK, NULL, &launch->mask);
    /* While SIGCHLD is ignored, the kernel discards the exit status of children. */
    launch->child_action = signal(SIGCHLD, SIG_DFL);
    getrlimit(RLIMIT_NOFILE, &launch->descriptors);

    launch->path = strchr(argv[0], '/') ? g_strdup(argv[0]) : g_find_program_in_path(argv[0]);
    if (!launch->path)
        return explain_failure(launch, ENOENT, err);
    if (access(launch->path, X_OK) != 0)
        return explain_failure(launch, errno, err);
    if (!launch_find_runtime(launch->preload.library, err) || !choose_link(launch, err))
        return EXIT_TARE_FAILED;
    launch->fit = preload_fit(&launch->preload, AT_FDCWD, launch->path);
    return 0;
}

static G_GNUC_NORETURN void become_program(const struct launch *launch, int gate, int exec_error)
{
    setrlimit(RLIMIT_NOFILE, &launch->descriptors);
    signal(SIGCHLD, launch->child_action);
    sigprocmask(SIG_SETMASK, &launch->mask, NULL);
    for (int fd = STDOUT_FILENO; launch->output && fd <= STDERR_FILENO; fd++)
        dup2(launch->output, fd);
    char **env = environ;
    if (launch->fit == PRELOAD_FITS)
        env = preload_add(&launch->preload, environ,
                          g_malloc(preload_size(&launch->preload, environ)));
    char go = 0;
    if (read(gate, &go, 1) != 1)
        _exit(EXIT_TARE_FAILED);
    /* Unlike execve(), this runs a script without #! with sh. */
    execvpe(launch->path, launch->argv, env);
    int error = errno;
    _exit(write(exec_error, &error, sizeof error) < 0 ? EXIT_TARE_FAILED : EXIT_CANNOT_RUN);
}

/* Whoever reads the program's output must see end of file as soon as the program closes it. */
static void drop_inherited_descriptors(void)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup3(null, STDIN_FILENO, O_CLOEXEC);
    dup3(null, STDOUT_FILENO, O_CLOEXEC);
    close(null);
    g_autoptr(GDir) dir = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        int fd = (int)strtol(name, NULL, 10);
        if (fd > STDERR_FILENO && !rank_env_launcher_watches(fd) && fcntl(fd, F_GETFD) == 0)
            close(fd);
    }
}

int launch_fork(struct launch *launch, bool is_last, GError **err)
{
    int gate[2], exec_error[2];
    if (pipe2(gate, O_CLOEXEC) != 0 || pipe2(exec_error, O_CLOEXEC) != 0) {
        fail_errno(err, "cannot make a pipe");
        return EXIT_TARE_FAILED;
    }
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    launch->pid = fork();
    if (launch->pid == 0) {
        close(gate[1]);
        become_program(launch, gate[0], exec_error[1]);
    }
    if (launch->pid < 0) {
        fail_errno(err, "cannot start a process");
        return EXIT_TARE_FAILED;
    }
    close(gate[0]);
    close(exec_error[1]);
    launch->gate = gate[1];
    launch->exec_error = exec_error[0];
    if (is_last)
        drop_inherited_descriptors();
    return 0;
}

int launch_release(struct launch *launch, GError **err)
{
    int error = 0;
    bool has_failed =
        write(launch->gate, "", 1) == 1 && read(launch->exec_error, &error, sizeof error) > 0;
    close(launch->gate);
    close(launch->exec_error);
    if (!has_failed) {
        exhaustion_set_child(launch->pid);
        return 0;
    }
    waitpid(launch->pid, NULL, 0);
    return explain_failure(launch, error, err);
}

void launch_clear(struct launch *launch)
{
    for (size_t i = 0; launch->link_dir && i < G_N_ELEMENTS(links); i++) {
        g_autofree char *link = g_build_filename(launch->link_dir, links[i].name, NULL);
        unlink(link);
    }
    if (launch->link_dir)
        rmdir(launch->link_dir);
    g_free(launch->link_dir);
    g_free(launch->path);
}
