// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <poll.h>
#include <sched.h>
#include <sys/pidfd.h>
#include <sys/resource.h>

#include "daemon/frr_process.h"
#include "daemon/netns.h"

/* Ahead of RDMA programs, which poll without sleeping */
#define NICENESS	(-5)
#define EXIT_MS		10000
/* FRR sizes its tables by this limit, and needs a few descriptors for each port. */
#define DESCRIPTORS	(4 * SPX_MAX_SWITCH_PORTS)
#define LOG_BUFFERS	"/var/tmp/frr"

const char * const frr_daemon_names[FRR_DAEMON_COUNT] = {
	[FRR_ZEBRA] = "zebra",
	[FRR_BFDD] = "bfdd",
	[FRR_BGPD] = "bgpd",
};

struct birth {
	const char *lock;
	const char *host_name;
};

struct victim {
	enum frr_daemon daemon;
	pid_t pid;
	int pidfd;
};

static char *lock_path(const char *folder, enum frr_daemon daemon)
{
	return g_strdup_printf("%s/%s.lock", folder, frr_daemon_names[daemon]);
}

static pid_t lock_holder(const char *path)
{
	auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct flock lock = { .l_type = F_WRLCK };

	return fd >= 0 && !fcntl(fd, F_GETLK, &lock) && lock.l_type != F_UNLCK ? lock.l_pid : 0;
}

bool frr_is_alive(const char *folder, enum frr_daemon daemon)
{
	g_autofree char *lock = lock_path(folder, daemon);

	return lock_holder(lock);
}

/* Between fork() and exec(). The descriptor and its lock pass to the daemon. */
static void prepare_child(void *data)
{
	const struct birth *birth = data;
	struct flock lock = { .l_type = F_WRLCK };
	int fd = open(birth->lock, O_WRONLY | O_CREAT, 0600);
	struct rlimit files;

	if (fd < 0 || fcntl(fd, F_SETLK, &lock) || setsid() < 0 || unshare(CLONE_NEWUTS) ||
	    sethostname(birth->host_name, strlen(birth->host_name)))
		_exit(1);
	setpriority(PRIO_PROCESS, 0, NICENESS);
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = MIN(files.rlim_max, DESCRIPTORS);
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

static void add_path(GStrvBuilder *words, const char *option, const char *folder, const char *file)
{
	g_autofree char *path = g_build_filename(folder, "run", file, NULL);

	g_strv_builder_add_many(words, option, path, NULL);
}

/* It gets no configuration yet, and no TCP port for commands. */
static char **command_line(const char *folder, enum frr_daemon daemon)
{
	g_autofree char *program = g_build_filename(FRR_PROGRAMS, frr_daemon_names[daemon], NULL);
	g_autofree char *pid_file = g_strconcat(frr_daemon_names[daemon], ".pid", NULL);
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();

	g_strv_builder_add_many(words, program, "--profile=datacenter", "--config_file=/dev/null",
				"--vty_port=0", "--log=stdout", "--log-level=informational", NULL);
	add_path(words, "--vty_socket", folder, NULL);
	add_path(words, "--pid_file", folder, pid_file);
	add_path(words, "--socket", folder, "zserv.api");
	if (daemon == FRR_BFDD)
		add_path(words, "--bfdctl", folder, "bfdd.sock");
	/* An IPv6 route is replaced, without a moment in which there is none. */
	if (daemon == FRR_ZEBRA)
		g_strv_builder_add(words, "--v6-rr-semantics");
	return g_strv_builder_end(words);
}

static bool spawn(char **words, const char *log_path, const struct live_node *node,
		  struct birth *birth, GError **error)
{
	auto_close int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	g_autoptr(GError) cause = NULL;
	bool ok;

	if (log < 0)
		return fail_errno(error, "cannot open %s", log_path);
	if (!netns_enter(node->netns_path, error))
		return false;
	ok = g_spawn_async_with_fds("/", words, NULL, G_SPAWN_DEFAULT, prepare_child, birth, NULL,
				    -1, log, log, &cause);
	netns_leave();
	return ok || fail_code(error, EIO, "%s", cause->message);
}

static bool explain_death(const char *log_path, enum frr_daemon daemon, GError **error)
{
	g_autofree char *log = NULL;
	const char *last = "";

	if (g_file_get_contents(log_path, &log, NULL, NULL))
		last = strrchr(g_strchomp(log), '\n') ?: log;
	return fail_code(error, ECHILD, "FRR's %s ended as it started; its log ends: %s",
			 frr_daemon_names[daemon], last + (*last == '\n'));
}

bool frr_launch(const char *folder, const struct live_node *node, enum frr_daemon daemon,
		GError **error)
{
	g_autofree char *log = g_build_filename(folder, "frr.log", NULL);
	g_autofree char *lock = lock_path(folder, daemon);
	struct birth birth = { lock, node->name };
	g_auto(GStrv) words = NULL;

	if (!access(lock, F_OK))
		return lock_holder(lock) || explain_death(log, daemon, error);
	words = command_line(folder, daemon);
	return spawn(words, log, node, &birth, error);
}

/* A killed daemon leaves these behind, in a folder of FRR's user. So no link is followed. */
static void remove_log_buffers(const struct victim *victim)
{
	g_autofree char *name = g_strdup_printf("%s.%d", frr_daemon_names[victim->daemon],
						victim->pid);
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	auto_close int top = open(LOG_BUFFERS, flags);
	DIR *dir = fdopendir(openat(top, name, flags));
	const struct dirent *entry;

	if (!dir)
		return;
	while ((entry = readdir(dir)))
		unlinkat(dirfd(dir), entry->d_name, 0);
	closedir(dir);
	unlinkat(top, name, AT_REMOVEDIR);
}

static void signal_daemons(const char *folder, GArray *victims)
{
	for (enum frr_daemon daemon = FRR_DAEMON_COUNT; daemon--;) {
		g_autofree char *lock = lock_path(folder, daemon);
		struct victim victim = { daemon, lock_holder(lock), -1 };

		if (victim.pid)
			victim.pidfd = pidfd_open(victim.pid, 0);
		/* The number could have passed to another process before it was opened. */
		if (victim.pidfd >= 0 && lock_holder(lock) == victim.pid) {
			pidfd_send_signal(victim.pidfd, SIGKILL, NULL, 0);
			g_array_append_val(victims, victim);
		} else {
			close_fd(&victim.pidfd);
		}
		unlink(lock);
	}
}

void frr_kill(const char *folder)
{
	g_autoptr(GArray) victims = g_array_new(false, false, sizeof(struct victim));

	signal_daemons(folder, victims);
	for (u32 i = 0; i < victims->len; i++) {
		const struct victim *victim = &g_array_index(victims, struct victim, i);
		struct pollfd ended = { .fd = victim->pidfd, .events = POLLIN };

		TEMP_FAILURE_RETRY(poll(&ended, 1, EXIT_MS));
		close(victim->pidfd);
		remove_log_buffers(victim);
	}
}

void frr_kill_fabric(const char *fabric)
{
	g_autofree char *top = g_strdup_printf(FRR_FOLDER, fabric, "");
	g_autoptr(GDir) switches = g_dir_open(top, 0, NULL);
	const char *name;

	while (switches && (name = g_dir_read_name(switches))) {
		g_autofree char *folder = g_build_filename(top, name, NULL);

		frr_kill(folder);
	}
}
