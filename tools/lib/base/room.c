// SPDX-License-Identifier: GPL-2.0
#include <sys/resource.h>

#include "tools/lib/base/room.h"

#define MIB		BIT_ULL(20)
/* Each look leaves this much free, of which half may be taken before the next. */
#define MARGIN		(8 * MIB)
/* The simulator maps this much at a time, which counts towards an rlimit before it is used. */
#define MAPPING		(64 * MIB)
#define NO_NUMBER	(~0ULL)

struct hierarchy {
	const char *controller;		/* as in /proc/self/cgroup */
	const char *mount;
	const char *limit;
	const char *usage;
	const char *cache[2];		/* in memory.stat: used, but given back on demand */
};

static const struct hierarchy hierarchies[] = {
	{ "", "sys/fs/cgroup", "memory.max", "memory.current",
	  { "active_file ", "inactive_file " } },
	{ "memory", "sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
	  { "total_active_file ", "total_inactive_file " } },
};

u64 room_kept;
static u32 ranks_here = 1, all_ranks = 1;

static char **read_lines(const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *text = NULL;

	g_file_get_contents(path, &text, NULL, NULL);
	return g_strsplit(text ?: "", "\n", 0);
}

/* The bytes on the first line that starts with @key, or else @otherwise. */
static u64 read_bytes(const char *folder, const char *name, const char *key, u64 otherwise)
{
	g_auto(GStrv) lines = read_lines(folder, name);

	for (char **line = lines; *line; line++) {
		char *number, *unit;
		u64 value;

		if (!g_str_has_prefix(*line, key))
			continue;
		number = *line + strlen(key);
		value = g_ascii_strtoull(number, &unit, 10);
		return unit == number ? otherwise : value * (strcmp(unit, " kB") ? 1 : 1024);
	}
	return otherwise;
}

static void narrow(struct room *room, u64 most, u64 used, const char *limit)
{
	u64 left = most - spx_min(used, most);

	if (most != NO_NUMBER && left < room->bytes)
		*room = (struct room){ left, limit };
}

/* Each group above @group limits it too. In a container, only the topmost may be visible. */
static void narrow_to_group(struct room *room, const char *root, const struct hierarchy *hierarchy,
			    char *group)
{
	for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
		g_autofree char *folder = NULL;
		u64 used;

		*end = '\0';
		folder = g_build_filename(root, hierarchy->mount, group, NULL);
		used = read_bytes(folder, hierarchy->usage, "", 0);
		for (size_t i = 0; i < ARRAY_SIZE(hierarchy->cache); i++) {
			u64 cache = read_bytes(folder, "memory.stat", hierarchy->cache[i], 0);

			used -= spx_min(used, cache);
		}
		narrow(room, read_bytes(folder, hierarchy->limit, "", NO_NUMBER), used,
		       "in this cgroup");
	}
}

static void narrow_to_groups(struct room *room, const char *root)
{
	g_auto(GStrv) lines = read_lines(root, "proc/self/cgroup");

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, ":", 3);

		for (size_t i = 0; g_strv_length(fields) == 3 && i < ARRAY_SIZE(hierarchies); i++)
			if (!strcmp(fields[1], hierarchies[i].controller))
				narrow_to_group(room, root, &hierarchies[i], fields[2]);
	}
}

static void narrow_to_rlimit(struct room *room, const char *root, int resource, const char *key,
			     const char *name)
{
	struct rlimit limit;

	if (!getrlimit(resource, &limit) && limit.rlim_cur != RLIM_INFINITY)
		narrow(room, limit.rlim_cur, read_bytes(root, "proc/self/status", key, 0) + MAPPING,
		       name);
}

struct room room_measure(const char *root)
{
	struct room room = {
		read_bytes(root, "proc/meminfo", "MemAvailable:", NO_NUMBER), "on this machine"
	};

	narrow_to_groups(&room, root);
	if (ranks_here > 1)
		room = (struct room){ room.bytes / ranks_here, "to each rank on this machine" };
	narrow_to_rlimit(&room, root, RLIMIT_AS, "VmSize:", "under 'ulimit -v'");
	narrow_to_rlimit(&room, root, RLIMIT_DATA, "VmData:", "under 'ulimit -d'");
	return room;
}

void room_share(u32 here, u32 all)
{
	ranks_here = spx_max(here, 1);
	all_ranks = all;
}

u64 room_part(u64 bytes)
{
	return bytes / all_ranks;
}

bool room_check(u64 bytes, const char *what, GError **error)
{
	static u64 credit = MARGIN / 2;
	static GMutex lock;

	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
	struct room room;

	if (bytes <= credit) {
		credit -= bytes;
		return true;
	}
	room = room_measure("/");
	room.bytes += spx_min(room_kept, NO_NUMBER - room.bytes);
	credit = bytes + MARGIN <= room.bytes ? MARGIN / 2 : 0;
	return credit ||
	       fail_code(error, ENOMEM,
			 "%s needs about %llu MiB of memory, but %llu MiB is available %s",
			 what, spx_div_up(bytes + MARGIN, MIB), room.bytes / MIB, room.limit);
}
