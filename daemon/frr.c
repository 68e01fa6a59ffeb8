// SPDX-License-Identifier: GPL-2.0
/*
 * All that is known of a switch's FRR is in its FRR_FOLDER, for the next spxd:
 *
 *	etc/		frr.conf, which users may edit, and vtysh.conf
 *	run/		the daemons' sockets; the only place where they can write
 *	generated.conf	the last configuration from the library
 *	DAEMON.missed	changes that it was too slow to take
 *	starting	is there until the daemons have their configuration
 *	frr.log, DAEMON.lock
 */
#include <jansson.h>
#include <pwd.h>
#include <sys/stat.h>

#include "daemon/frr.h"
#include "daemon/frr_process.h"
#include "daemon/vty.h"
#include "tools/lib/routing/config_diff.h"

#define FRR_USER	"frr"
#define VTYSH		"/usr/bin/vtysh"
#define VTYSH_SECONDS	300
#define VRF_TRIES	50
#define VRF_PAUSE_US	100000

#define CONFIG		"etc/frr.conf"
#define GENERATED	"generated.conf"
#define BASE		"base.conf"	/* GENERATED as it was before CONFIG's appendix */
#define STARTING	"starting"

static char *read_file(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	char *text = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	return text;
}

static bool write_file(const char *folder, const char *name, const char *text, GError **error)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autoptr(GError) cause = NULL;

	return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0640,
					&cause) || fail_code(error, EIO, "%s", cause->message);
}

static bool find_user(struct passwd *user, GError **error)
{
	struct passwd *found = NULL;
	char strings[1024];

	getpwnam_r(FRR_USER, user, strings, sizeof(strings), &found);
	return found || fail_code(error, ENOPKG, "FRR's user '" FRR_USER
				  "' is missing; install Debian's frr package again");
}

bool frr_check(struct backend *be, GError **error)
{
	struct passwd user;

	for (enum frr_daemon daemon = 0; daemon < FRR_DAEMON_COUNT; daemon++) {
		g_autofree char *path = g_build_filename(FRR_PROGRAMS, frr_daemon_names[daemon],
							 NULL);

		if (access(path, X_OK))
			return fail_code(error, ENOPKG,
					 "'routing bgp' needs FRR, and %s is missing; install Debian's frr package, or for tools/vm run tools/setup",
					 path);
	}
	return find_user(&user, error);
}

static bool create_folder(const char *folder, const char *config, GError **error)
{
	g_autofree char *etc = g_build_filename(folder, "etc", NULL);
	g_autofree char *run = g_build_filename(folder, "run", NULL);
	struct passwd user;

	if (!find_user(&user, error))
		return false;
	if (g_mkdir_with_parents(etc, 0755) || g_mkdir_with_parents(run, 0750) ||
	    chown(run, user.pw_uid, user.pw_gid))
		return fail_errno(error, "cannot create %s", folder);
	return write_file(etc, "vtysh.conf", "service integrated-vtysh-config\n", error) &&
	       write_file(folder, CONFIG, config, error) &&
	       write_file(folder, STARTING, "", error) &&
	       write_file(folder, GENERATED, config, error);
}

/* Of the library's blocks and lines, by the first line. */
static enum frr_daemon find_owner(const char *line)
{
	if (g_str_has_prefix(line, "no "))
		line += strlen("no ");
	if (g_str_has_prefix(line, "zebra ") || g_str_has_prefix(line, "interface ") ||
	    g_str_has_prefix(line, "vrf "))
		return FRR_ZEBRA;
	return g_str_equal(line, "bfd") ? FRR_BFDD : FRR_BGPD;
}

static bool tell(int vty, const char *command, GError **error)
{
	g_autofree char *answer = vty_ask(vty, command, error);

	return answer;
}

/* FRR gives up a VRF, and then its BGP instance, only when it has heard that the device is gone. */
static bool insist(int vty, const char *line, GError **error)
{
	const char *command = line + strspn(line, " ");
	bool removes_vrf = g_str_has_prefix(line, "no ") && strstr(line, " vrf ");

	for (int tries = removes_vrf ? VRF_TRIES : 0;; tries--) {
		g_autoptr(GError) refusal = NULL;

		if (tell(vty, command, &refusal))
			return true;
		/* After a time-out, the late answer would be taken for the next one's. */
		if (!tries || refusal->code != EINVAL) {
			g_propagate_error(error, g_steal_pointer(&refusal));
			return false;
		}
		g_usleep(VRF_PAUSE_US);
	}
}

/* Unless @strict, it goes on after a refusal: a user may have got there first. */
static bool configure_daemon(const char *folder, enum frr_daemon daemon, char **lines, bool strict,
			     GError **error)
{
	auto_close int vty = vty_open(folder, frr_daemon_names[daemon]);
	bool mine = false;

	if (vty < 0 || !tell(vty, "configure terminal", NULL))
		return fail_code(error, EIO, "FRR's %s does not answer", frr_daemon_names[daemon]);
	for (char **line = lines; *line; line++) {
		g_autoptr(GError) refusal = NULL;

		if (!**line || **line == '!')
			continue;
		if (**line != ' ' && !g_str_has_prefix(*line, "exit"))
			mine = find_owner(*line) == daemon;
		if (!mine || insist(vty, *line, &refusal))
			continue;
		if (strict || refusal->code != EINVAL) {
			g_propagate_error(error, g_steal_pointer(&refusal));
			return false;
		}
		say("%s: %s", folder, refusal->message);
	}
	return true;
}

/* vtysh would wait for ever for a daemon that has hung, and all other commands with it. */
static void limit_time(void *data)
{
	alarm(VTYSH_SECONDS);
}

/* Only vtysh knows which daemon takes each line of a user's. */
static bool load_with_vtysh(const char *folder, GError **error)
{
	g_autofree char *etc = g_build_filename(folder, "etc", NULL);
	g_autofree char *run = g_build_filename(folder, "run", NULL);
	char **words = (char *[]){ VTYSH, "--boot", "--config_dir", etc, "--vty_socket", run,
				   NULL };
	g_autofree char *errors = NULL;
	g_autoptr(GError) cause = NULL;
	int status;

	if (!g_spawn_sync("/", words, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, limit_time, NULL, NULL,
			  &errors, &status, &cause))
		return fail_code(error, EIO, "%s", cause->message);
	if (WIFSIGNALED(status))
		return fail_code(error, ETIMEDOUT, "FRR did not answer while it read %s/%s", folder,
				 CONFIG);
	return !status ||
	       fail(error, "FRR runs without part of %s/%s; correct it and restart: %.*s", folder,
		    CONFIG, (int)strcspn(errors, "\n"), errors);
}

static bool load(const char *folder, const char *generated, GError **error)
{
	g_auto(GStrv) lines = g_strsplit(generated, "\n", 0);
	g_autofree char *file = read_file(folder, CONFIG);

	if (file && !g_str_equal(file, generated))
		return load_with_vtysh(folder, error);
	for (enum frr_daemon daemon = 0; daemon < FRR_DAEMON_COUNT; daemon++)
		if (!configure_daemon(folder, daemon, lines, true, error))
			return false;
	return file || write_file(folder, CONFIG, generated, error);
}

static bool answers(const char *folder, enum frr_daemon daemon)
{
	auto_close int vty = vty_open(folder, frr_daemon_names[daemon]);

	return vty >= 0;
}

/* zebra is first, because a daemon that misses it waits ten seconds to try again. */
static bool continue_start(const char *folder, const struct live_node *node, const char *config,
			   bool *ready, GError **error)
{
	*ready = false;
	if (!frr_launch(folder, node, FRR_ZEBRA, error))
		return false;
	if (!answers(folder, FRR_ZEBRA))
		return true;
	if (!frr_launch(folder, node, FRR_BFDD, error) ||
	    !frr_launch(folder, node, FRR_BGPD, error))
		return false;
	*ready = answers(folder, FRR_BFDD) && answers(folder, FRR_BGPD);
	return !*ready || load(folder, config, error);
}

static char *missed_name(enum frr_daemon daemon)
{
	return g_strconcat(frr_daemon_names[daemon], ".missed", NULL);
}

static void forget_missed(const char *folder, enum frr_daemon daemon)
{
	g_autofree char *name = missed_name(daemon);
	g_autofree char *path = g_build_filename(folder, name, NULL);

	unlink(path);
}

/* A daemon that has ended will read the file. One that lives must hear every change, in order. */
static bool deliver(const char *folder, enum frr_daemon daemon, const char *changes, GError **error)
{
	g_autofree char *name = missed_name(daemon);
	g_autofree char *missed = read_file(folder, name);
	g_autofree char *all = g_strconcat(missed ?: "", changes, NULL);
	g_auto(GStrv) lines = g_strsplit(all, "\n", 0);
	g_autoptr(GError) problem = NULL;

	if (*all && !configure_daemon(folder, daemon, lines, false, &problem)) {
		if (frr_is_alive(folder, daemon))
			return write_file(folder, name, all, error) &&
			       fail_code(error, EIO,
					 "%s: %s; when it does, run 'spx fabric reroute'",
					 folder, problem->message);
		say("%s: %s", folder, problem->message);
	}
	if (missed)
		forget_missed(folder, daemon);
	return true;
}

static char *appendix(const char *base, const char *config)
{
	g_autofree char *changes = config_diff(base, config);

	return g_strconcat("\n! Added by spx\n", changes, NULL);
}

/*
 * An edited file gets the net change since BASE, in place of the last one while that is
 * intact. FRR would refuse a history, such as the removal of a VRF that has come back.
 */
static bool extend(const char *folder, const char *file, const char *before, const char *after,
		   GError **error)
{
	g_autofree char *base = read_file(folder, BASE);
	g_autofree char *old = base ? appendix(base, before) : NULL;
	const char *place = old ? g_strrstr(file, old) : NULL;
	g_autofree char *new = appendix(place ? base : before, after);
	g_autoptr(GString) text = g_string_new(file);

	if (place)
		g_string_insert(g_string_erase(text, place - file, strlen(old)), place - file, new);
	else
		g_string_append(text, new);
	return (place || write_file(folder, BASE, before, error)) &&
	       write_file(folder, CONFIG, text->str, error);
}

/* A stopped FRR's file is kept up to date too. */
static bool record(const char *folder, const char *before, const char *after, GError **error)
{
	g_autofree char *file = read_file(folder, CONFIG);
	bool edited = file && !g_str_equal(file, before);

	return (edited ? extend(folder, file, before, after, error) :
			 write_file(folder, CONFIG, after, error)) &&
	       write_file(folder, GENERATED, after, error);
}

static bool update(const char *folder, const char *before, const char *after, bool running,
		   GError **error)
{
	bool same = g_str_equal(before, after), ok = true;
	g_autofree char *changes = same ? g_strdup("") : config_diff(before, after);

	for (enum frr_daemon daemon = 0; running && daemon < FRR_DAEMON_COUNT; daemon++)
		ok &= deliver(folder, daemon, changes, ok ? error : NULL);
	return (same || record(folder, before, after, ok ? error : NULL)) && ok;
}

/* The caller frees it. */
static char *find_folder(struct backend *be, const char *name, u32 index, struct live_node **node,
			 GError **error)
{
	struct live_fabric *fabric = inventory_get(be, name, error);

	*node = fabric ? inventory_node(fabric, index, error) : NULL;
	return *node ? g_strdup_printf(FRR_FOLDER, name, (*node)->name) : NULL;
}

bool frr_set(struct backend *be, const char *fabric, u32 index, const char *config, bool *ready,
	     GError **error)
{
	struct live_node *node;
	g_autofree char *folder = find_folder(be, fabric, index, &node, error);
	g_autofree char *before = NULL, *marker = NULL;
	bool ok;

	if (!folder)
		return false;
	before = read_file(folder, GENERATED);
	if (!before && !create_folder(folder, config, error))
		return false;

	marker = g_build_filename(folder, STARTING, NULL);
	*ready = access(marker, F_OK);
	if (before && !update(folder, before, config, *ready, error))
		return false;
	if (*ready)
		return true;

	/* A start that has failed is reported once. */
	ok = continue_start(folder, node, config, ready, error);
	if (!ok || *ready)
		unlink(marker);
	return ok;
}

bool frr_stop(struct backend *be, const char *fabric, u32 index, GError **error)
{
	struct live_node *node;
	g_autofree char *folder = find_folder(be, fabric, index, &node, error);

	if (!folder || !write_file(folder, STARTING, "", error))
		return false;
	frr_kill(folder);
	for (enum frr_daemon daemon = 0; daemon < FRR_DAEMON_COUNT; daemon++)
		forget_missed(folder, daemon);
	return true;
}

static char *ask_once(const char *folder, enum frr_daemon daemon, const char *command)
{
	auto_close int vty = vty_open(folder, frr_daemon_names[daemon]);

	return vty < 0 ? NULL : vty_ask(vty, command, NULL);
}

static void read_peer(const char *name, json_t *object, struct frr_status *status)
{
	json_int_t drops = 0, sent = 0, received = 0;
	const char *state = "", *bfd = "";
	struct bgp_peer peer = {};
	int shut_down = false;

	json_unpack(object, "{s?s, s?b, s?I, s?{s?I, s?I}, s?{s?s}}", "bgpState", &state,
		    "adminShutDown", &shut_down, "connectionsDropped", &drops,
		    "messageStats", "updatesSent", &sent, "updatesRecv", &received,
		    "peerBfdInfo", "status", &bfd);
	g_strlcpy(peer.name, name, sizeof(peer.name));
	g_strlcpy(peer.state, state, sizeof(peer.state));
	g_strlcpy(peer.bfd, bfd, sizeof(peer.bfd));
	peer.shut_down = shut_down;
	peer.drops = drops;
	status->activity += sent + received;
	g_array_append_val(status->peers, peer);
}

bool frr_get(struct backend *be, const char *fabric, u32 index, struct frr_status *status,
	     GError **error)
{
	struct live_node *node;
	g_autofree char *folder = find_folder(be, fabric, index, &node, error);
	g_autofree char *neighbours = NULL, *counters = NULL;
	json_t *peers, *peer;
	const char *name;

	if (!folder)
		return false;
	neighbours = ask_once(folder, FRR_BGPD, "show bgp neighbors json");
	counters = ask_once(folder, FRR_ZEBRA, "show zebra dplane");
	status->running = neighbours && counters;
	if (!status->running)
		return true;

	status->activity = g_str_hash(counters);
	peers = json_loads(neighbours, 0, NULL);
	json_object_foreach(peers, name, peer)
		read_peer(name, peer, status);
	json_decref(peers);
	return true;
}
