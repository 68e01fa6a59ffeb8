// SPDX-License-Identifier: GPL-2.0
#include <sys/mount.h>
#include <sys/stat.h>

#include "daemon/frr_process.h"
#include "daemon/netns.h"
#include "daemon/sockets.h"
#include "daemon/store.h"

#define RETIRING_THREADS	32

static char *store_path(const char *fabric, const char *file)
{
	return g_build_filename(FABRICS_DIR, fabric, file, NULL);
}

char *store_netns_path(const char *fabric, const char *node)
{
	return g_strdup_printf(NETNS_HANDLE, fabric, node);
}

/* Names end up in paths, so this does not rely on anyone else's checks. */
static bool check_name(const char *name, GError **error)
{
	if (!*name || *name == '.' || strchr(name, '/'))
		return fail(error, "a name must not be empty, start with '.' or contain '/'");
	return true;
}

bool store_exists(const char *fabric)
{
	g_autofree char *path = store_path(fabric, "netns");

	return check_name(fabric, NULL) && !access(path, F_OK);
}

bool store_is_unfinished(const char *fabric)
{
	g_autofree char *path = store_path(fabric, "unfinished");

	return check_name(fabric, NULL) && !access(path, F_OK);
}

bool store_set_unfinished(const char *fabric, bool unfinished, GError **error)
{
	g_autofree char *path = store_path(fabric, "unfinished");

	if (!check_name(fabric, error))
		return false;
	if (unfinished)
		return !mknod(path, S_IFREG, 0) || errno == EEXIST ||
		       fail_errno(error, "cannot create %s", path);
	return !unlink(path) || errno == ENOENT || fail_errno(error, "cannot remove %s", path);
}

bool store_create(const char *fabric, GError **error)
{
	g_autofree char *netns = store_path(fabric, "netns");
	g_autofree char *top = store_path(fabric, NULL);

	if (!check_name(fabric, error))
		return false;

	/* The kernel may have lost a fabric of this name without our knowing. */
	store_remove(fabric);

	if (g_mkdir_with_parents(top, 0755) ||
	    mount("spx", top, "tmpfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, "mode=755") ||
	    mkdir(netns, 0700))
		fail_errno(error, "cannot create %s", top);
	else if (store_set_unfinished(fabric, true, error) &&
		 store_set_hosts(fabric, NULL, 0, error))
		return true;

	store_remove(fabric);
	return false;
}

/* Removes @dir/hosts if it links to @target, and then @dir if that empties it. */
static void unlink_hosts(const char *dir, const char *target)
{
	g_autofree char *path = g_build_filename(dir, "hosts", NULL);
	g_autofree char *actual = g_file_read_link(path, NULL);

	if (!g_strcmp0(actual, target) && !unlink(path))
		rmdir(dir);
}

/* A hosts file that the user has put there stays. */
static bool link_hosts(const char *fabric, const char *node, GError **error)
{
	g_autofree char *dir = g_strdup_printf(NETNS_ETC_DIR "/%s-%s", fabric, node);
	g_autofree char *path = g_build_filename(dir, "hosts", NULL);
	g_autofree char *target = store_path(fabric, "hosts");

	if (g_mkdir_with_parents(dir, 0755) || (symlink(target, path) && errno != EEXIST))
		return fail_errno(error, "cannot create %s", path);
	return true;
}

static void retire_node(const char *fabric, const char *node)
{
	g_autofree char *etc = g_strdup_printf(NETNS_ETC_DIR "/%s-%s", fabric, node);
	g_autofree char *name = g_strdup_printf(NETNS_DIR "/%s-%s", fabric, node);
	g_autofree char *netns = store_netns_path(fabric, node);
	g_autofree char *hosts = store_path(fabric, "hosts");

	if (netns_kind(netns) == NETNS_OTHER)
		sockets_abort(netns);
	if (netns_same(name, netns) || netns_kind(name) == NETNS_UNMOUNTED)
		netns_unmount(name);
	unlink_hosts(etc, hosts);
	/* It may never have got its link. */
	rmdir(etc);
}

void store_remove_node(const char *fabric, const char *node)
{
	g_autofree char *netns = store_netns_path(fabric, node);

	retire_node(fabric, node);
	netns_unmount(netns);
}

bool store_add_node(const char *fabric, const char *node, bool named, GError **error)
{
	g_autofree char *name = g_strdup_printf(NETNS_DIR "/%s-%s", fabric, node);
	g_autofree char *netns = store_netns_path(fabric, node);

	if (!check_name(node, error))
		return false;
	if (named && !access(name, F_OK))
		return fail_code(error, EEXIST,
				 "the namespace %s-%s exists: use another name, or `ip netns del %s-%s`",
				 fabric, node, fabric, node);

	if (!netns_mount(netns, error))
		return false;
	if ((!named || netns_mount(name, error)) && link_hosts(fabric, node, error))
		return true;

	store_remove_node(fabric, node);
	return false;
}

static void retire_pooled(void *node, void *fabric)
{
	retire_node(fabric, node);
	g_free(node);
}

/* Each unmount waits for an RCU grace period, which those that overlap share. */
static void retire_nodes(const char *fabric)
{
	g_autofree char *netns = store_path(fabric, "netns");
	g_autoptr(GDir) nodes = g_dir_open(netns, 0, NULL);
	GThreadPool *pool;
	const char *node;

	if (!nodes)
		return;
	pool = g_thread_pool_new(retire_pooled, (char *)fabric, RETIRING_THREADS, false, NULL);
	while ((node = g_dir_read_name(nodes)))
		g_thread_pool_push(pool, g_strdup(node), NULL);
	g_thread_pool_free(pool, false, true);
}

void store_remove(const char *fabric)
{
	g_autofree char *top = store_path(fabric, NULL);

	if (!check_name(fabric, NULL))
		return;

	frr_kill_fabric(fabric);
	retire_nodes(fabric);

	/* One grace period for all the namespaces. rmdir() reaches other mount namespaces. */
	umount2(top, MNT_DETACH | UMOUNT_NOFOLLOW);
	rmdir(top);
}

/* Links in /etc outlast a reboot, and their fabrics do not. */
static void sweep_hosts_links(void)
{
	g_autoptr(GDir) names = g_dir_open(NETNS_ETC_DIR, 0, NULL);
	const char *name;

	while (names && (name = g_dir_read_name(names))) {
		g_autofree char *dir = g_build_filename(NETNS_ETC_DIR, name, NULL);
		g_autofree char *fabric = g_strndup(name, strcspn(name, "-"));
		g_autofree char *hosts = store_path(fabric, "hosts");

		if (!store_exists(fabric))
			unlink_hosts(dir, hosts);
	}
}

void store_sweep(GPtrArray *alive)
{
	g_autoptr(GDir) fabrics = g_dir_open(FABRICS_DIR, 0, NULL);
	const char *fabric;

	while (fabrics && (fabric = g_dir_read_name(fabrics))) {
		if (!g_ptr_array_find_with_equal_func(alive, fabric, g_str_equal, NULL))
			store_remove(fabric);
	}
	sweep_hosts_links();
}

bool store_set_hosts(const char *fabric, const struct host_name *hosts, u32 count,
		     GError **error)
{
	g_autofree char *path = store_path(fabric, "hosts");
	g_autoptr(GString) text = g_string_new(NULL);
	g_autofree char *machine_hosts = NULL;
	g_autoptr(GError) cause = NULL;
	auto_close int fd = -1;

	for (u32 i = 0; i < count; i++) {
		u32 address = hosts[i].address;

		g_string_append_printf(text, "%s\t%s\n",
				       unit_format(SPX_UNIT_ADDRESS, address).text, hosts[i].name);
		if (hosts[i].ipv6)
			g_string_append_printf(text, "%s\t%s-6\n", ipv6_format(address).text,
					       hosts[i].name);
	}
	if (g_file_get_contents("/etc/hosts", &machine_hosts, NULL, &cause))
		g_string_append(text, machine_hosts);
	else if (cause->code != G_FILE_ERROR_NOENT)
		return fail_code(error, EIO, "%s", cause->message);

	/* In place, because running programs have this very file mounted. */
	fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
	if (fd < 0 || write(fd, text->str, text->len) != text->len || ftruncate(fd, text->len))
		return fail_errno(error, "cannot write %s", path);
	return true;
}

/* The file is sparse. */
static off_t interface_offset(u32 node, u32 port)
{
	return ((off_t)node * SPX_MAX_SWITCH_PORTS + port) * sizeof(struct interface);
}

bool store_get_interface(const char *fabric, u32 node, u32 port, struct interface *interface,
			 GError **error)
{
	g_autofree char *path = store_path(fabric, "interfaces");
	auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);

	memset(interface, 0, sizeof(*interface));
	if (fd < 0 && errno == ENOENT)
		return true;
	if (fd < 0 || pread(fd, interface, sizeof(*interface), interface_offset(node, port)) < 0)
		return fail_errno(error, "cannot read %s", path);
	return true;
}

bool store_set_interface(const char *fabric, const struct interface *interface, GError **error)
{
	off_t offset = interface_offset(interface->node, interface->port);
	g_autofree char *path = store_path(fabric, "interfaces");
	auto_close int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0 || pwrite(fd, interface, sizeof(*interface), offset) != sizeof(*interface))
		return fail_errno(error, "cannot write %s", path);
	return true;
}

void store_clear_interfaces(const char *fabric, u32 first_node)
{
	g_autofree char *path = store_path(fabric, "interfaces");

	if (truncate(path, interface_offset(first_node, 0)) && errno != ENOENT)
		say("cannot truncate %s: %s", path, g_strerror(errno));
}

bool store_get_text(const char *fabric, const char *file, char **text, GError **error)
{
	g_autofree char *path = store_path(fabric, file);
	g_autoptr(GError) cause = NULL;

	if (!check_name(fabric, NULL) || (access(path, F_OK) && errno == ENOENT))
		*text = g_strdup("");
	else if (!g_file_get_contents(path, text, NULL, &cause))
		return fail_code(error, EIO, "%s", cause->message);
	return true;
}

bool store_set_text(const char *fabric, const char *file, const char *text, GError **error)
{
	g_autofree char *path = store_path(fabric, file);
	g_autoptr(GError) cause = NULL;

	if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &cause))
		return fail_code(error, EIO, "%s", cause->message);
	return true;
}
