#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The kernel's NFS client on h1 and its server on h0.

source "$(dirname "$0")/lib.sh"

EXPORT=/dev/shm/export

# The server stops when its control file system goes, with this mount namespace.
nfs_server()
{
	mount -t nfsd nfsd /proc/fs/nfsd
	exportfs -i -o rw,insecure,no_root_squash,fsid=0 "h1:$1"
	rpc.nfsd --no-nfs-version 3 --rdma=20049 --grace-time 10 --lease-time 10
	exec rpc.mountd --foreground --no-nfs-version 2 --no-nfs-version 3
}

start_server()
{
	modprobe -a nfsd nfsv4 rpcrdma
	mkdir -p $EXPORT /var/lib/nfs
	defer rm -r $EXPORT
	touch /var/lib/nfs/{etab,rmtab}
	export -f nfs_server
	serve bash -ec "nfs_server $EXPORT"
	defer stop_server
}

stop_server()
{
	pkill -P "$server"
	wait "$server"
}

# mounted CMD ARG...: on h1, with the export on /mnt.
mounted()
{
	# shellcheck disable=SC2016 # for the inner shell
	on h1 sh -ec 'mount.nfs h0:/ /mnt -o vers=4.2,proto=rdma,port=20049; "$@"; umount /mnt' \
		sh "$@"
}

# One test, because each start of the server has a grace period.
test_copy_and_fio()
{
	# Odd, so that the last chunk needs padding.
	local size=$((8 * MB + 1))

	start_server
	head -c $size /dev/urandom >"$TEST_DIR/file"
	over_rdma $size mounted cp "$TEST_DIR/file" /mnt
	cmp "$TEST_DIR/file" $EXPORT/file
	over_rdma $size mounted cmp "$TEST_DIR/file" /mnt/file
	over_rdma $((2 * 32 * MB)) mounted "${FIO[@]}" --filename=/mnt/fio --size=32m
}

share_fabric
run_tests test_copy_and_fio
