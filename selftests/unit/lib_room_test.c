// SPDX-License-Identifier: GPL-2.0
/* The memory that is available, on machines made of a few files. */
#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "tools/lib/base/room.h"

#undef fail	/* cmocka has its own */
#include <cmocka.h>

static char *root;

static void put(const char *name, const char *text)
{
	g_autofree char *path = g_build_filename(root, name, NULL);
	g_autofree char *folder = g_path_get_dirname(path);

	g_mkdir_with_parents(folder, 0700);
	assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static int set_up(void **state)
{
	root = g_dir_make_tmp(NULL, NULL);
	put("proc/meminfo", "MemFree:    1 kB\nMemAvailable:    8000 kB\n");
	return 0;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	return remove(path);
}

static int tear_down(void **state)
{
	int err = nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);

	g_free(root);
	room_share(1, 1);
	return err;
}

static void assert_room(u64 bytes, const char *limit)
{
	struct room room = room_measure(root);

	assert_int_equal(room.bytes, bytes);
	assert_string_equal(room.limit, limit);
}

static void room__is_shared_among_ranks(void **state)
{
	assert_room(8192000, "on this machine");
	room_share(4, 8);
	assert_int_equal(room_part(800), 100);
	assert_room(2048000, "to each rank on this machine");
}

static void room__is_the_least_of_all_groups_above(void **state)
{
	put("proc/self/cgroup", "0::/jobs/one\n");
	put("sys/fs/cgroup/jobs/one/memory.max", "max\n");
	assert_room(8192000, "on this machine");

	put("sys/fs/cgroup/jobs/memory.max", "5000\n");
	put("sys/fs/cgroup/jobs/memory.current", "4000\n");
	put("sys/fs/cgroup/jobs/memory.stat", "anon 9\ninactive_file 200\nactive_file 30\n");
	assert_room(1230, "in this cgroup");

	put("sys/fs/cgroup/jobs/one/memory.max", "100\n");
	put("sys/fs/cgroup/jobs/one/memory.current", "101\n");
	assert_room(0, "in this cgroup");
}

static void room__is_found_in_a_container_with_cgroup_v1(void **state)
{
	put("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/hidden\n0::/\n");
	put("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
	put("sys/fs/cgroup/memory/memory.usage_in_bytes", "3000\n");
	put("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 500\n");
	assert_room(4500, "in this cgroup");
}

#define room_test(test)	cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		room_test(room__is_shared_among_ranks),
		room_test(room__is_the_least_of_all_groups_above),
		room_test(room__is_found_in_a_container_with_cgroup_v1),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
