# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # the caller sets the variables listed here
#
# Boot a guest, relay its input and output, and exit with its status.  This is
# what tools/vm and the image's launcher share.  It ships with the image, so it
# may use only bash, coreutils, grep and QEMU.
#
# The caller sets $program, $kernels and, if it offers --web, $relay.  It defines
# two functions and calls launch:
#
#   prepare	sets $kernel_folder, $initramfs, $guest_build, $guest_cache,
#		and $modules if the guest's /lib/modules is elsewhere
#   attach_root	adds the guest's root to $qemu
#
# Either may add kernel parameters to $cmdline.

shopt -s extglob

readonly EXIT_TIMEOUT=124 EXIT_GUEST=125 SPXD_PORT=9731
# Most of these panic the guest as well, but not all.
readonly SPLAT='WARNING:|BUG:|Oops|Kernel panic|Call Trace:|UBSAN:|rcu: INFO:|waiting for .* to become free'

kernel=6.12
cpus=2
mem=4G
timeout=
out=
web=
modules=
cmdline=(console=ttyS0 loglevel=5 printk.devkmsg=on mitigations=off init_on_alloc=0
	 cryptomgr.notests audit=0 panic=-1 oops=panic panic_on_warn=1 softlockup_panic=1
	 sysctl.kernel.hung_task_panic=1 sysctl.kernel.panic_on_rcu_stall=1)

usage()
{
	cat <<-EOT
	Usage: $program [OPTION...] [-- CMD ARG...]
	Runs CMD, or a shell, as root in a guest that has spx loaded.
	  --kernel NAME      one of: ${kernels[*]} (6.12)
	  --cpus N           the guest's processors (2)
	  --mem SIZE         the guest's memory (4G)
	  --timeout SECONDS  0 is no limit (600; none for a shell)
	  --out DIR          the one folder whose changes reach the host
	EOT
	[[ -z ${relay-} ]] ||
		echo "  --web [PORT]       spxd's page and metrics, on the host's loopback ($SPXD_PORT)"
}

die()
{
	echo "$program: $*" >&2
	exit $EXIT_GUEST
}

parse_options()
{
	while (($#)); do
		case $1 in
		--kernel | --cpus | --mem | --timeout | --out)
			(($# > 1)) || die "$1 needs a value"
			printf -v "${1#--}" %s "$2"
			shift 2
			;;
		--web)
			[[ ${relay-} ]] || die "--web needs tools/vm, in a checkout of spx"
			web=$SPXD_PORT
			shift
			[[ ${1--} == -* ]] || { web=${1:-none} && shift; }
			;;
		-h | --help)
			usage
			exit
			;;
		--)
			shift
			break
			;;
		*)
			die "unknown option '$1': a command goes after --; see --help"
			;;
		esac
	done
	command=("$@")
	: "${timeout:=$(($# ? 600 : 0))}"

	[[ $kernel != *' '* && " ${kernels[*]} " == *" $kernel "* ]] ||
		die "unknown kernel '$kernel': use one of: ${kernels[*]}"
	[[ $cpus =~ ^[1-9][0-9]*$ ]] || die "--cpus takes a number, not '$cpus'"
	[[ $mem =~ ^[1-9][0-9]*[MG]$ ]] || die "--mem takes a size such as 4G, not '$mem'"
	[[ $timeout =~ ^[0-9]+$ ]] || die "--timeout takes seconds, not '$timeout'"
	[[ -z $web ]] || { [[ $web =~ ^[1-9][0-9]{0,4}$ ]] && ((web < 65536)); } ||
		die "--web takes a port, not '$web'; a command goes after --"
	[[ -z $out ]] || out=$(realpath -m -- "$out")
}

quote()
{
	local word

	for word; do
		printf "'%s' " "${word//\'/\'\\\'\'}"
	done
}

# The settings and the command, as a script for tools/guest/ to source.
write_job()
{
	local rows=24 columns=80

	[[ ! -t 0 ]] || read -r rows columns < <(stty size)
	cat <<-EOT
	program=$(quote "$program")
	release=$(<"$kernel_folder/release")
	modules=$(quote "$modules")
	cwd=$(quote "$cwd")
	web_port=${web:+$SPXD_PORT}
	rows=$rows
	columns=$columns
	export PATH=$(quote "$guest_build:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
	export HOME=/root LANG=C.UTF-8 TERM=$(quote "${TERM:-dumb}")
	export SPX_BUILD=$(quote "$guest_build") XDG_CACHE_HOME=$(quote "$guest_cache")
	export SPX_OUT=$(quote "$out")
	set -- $(quote "${command[@]}")
	EOT
}

# share TAG FOLDER [OPTIONS]
share()
{
	qemu+=(-fsdev "local,id=$1,path=${2//,/,,},security_model=none,multidevs=remap${3:+,$3}"
	       -device "virtio-9p-pci,fsdev=$1,mount_tag=$1")
}

choose_cpu()
{
	# /dev/kvm can exist and still not work.
	if [[ -r /dev/kvm && -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo; then
		qemu+=(-accel kvm -cpu host)
		return
	fi

	# Emulated string instructions and vector extensions are slower than plain
	# code, so offer an old CPU and keep Linux from copying with "rep movs".
	qemu+=(-accel "tcg,thread=multi" -cpu "Nehalem,+rdtscp,+rdrand,+smep,+smap")
	cmdline+=(clearcpuid=rep_good)
	# The TSC is the host's own, and far cheaper to read than a timer device.
	cmdline+=(tsc=reliable no_timer_check)
	# QEMU before 8.1 can keep a stale translation of code that another CPU patches, and
	# Linux patches its busiest code while it boots.  So "main" starts the other CPUs.
	cmdline+=(maxcpus=1 noreplace-smp)
	# Translated code is reused only at the same address.
	cmdline+=(norandmaps)
	# The default machine computes its interrupt routes in ACPI code, which takes
	# a second, or minutes on the debug kernel.  That one needs ACPI to find its
	# second CPU, so it gets the machine whose routes are a table.
	if [[ $kernel == debug* ]]; then
		qemu+=(-machine "q35,sata=off,smbus=off")
	else
		cmdline+=(pci=noacpi)
	fi
}

# The guest still has no network: see tools/guest/relay.c.
relay_web()
{
	qemu=("$relay" host "$web" "${qemu[@]}"
	      -chardev "socket,id=web,fd=9" -device "virtserialport,chardev=web,nr=2")
	echo "$program: the page will be at http://127.0.0.1:$web/" >&2
}

configure_qemu()
{
	qemu=(qemu-system-x86_64 -nodefaults -no-user-config -no-reboot -display none -nic none
	      -smp "$cpus" -m "$mem" -kernel "$kernel_folder/vmlinux" -initrd "$initramfs"
	      -serial "file:$tmp/console" -device virtio-serial-pci)
	choose_cpu
	attach_root
	qemu+=(-append "${cmdline[*]}")

	share result "$tmp/result"
	[[ -z $out ]] || share out "$out"

	if ((${#command[@]})); then
		qemu+=(-chardev "stdio,id=stdio" -device "virtserialport,chardev=stdio,nr=1")
	else
		qemu+=(-chardev "stdio,id=stdio,signal=off" -device "virtconsole,chardev=stdio")
	fi
	[[ -z $web ]] || relay_web
}

# Sets qemu_status.  QEMU runs in the background so that signals reach the trap.
run_qemu()
{
	local stdout_pid

	if ((${#command[@]})); then
		# QEMU would put a terminal into raw mode, and a pipe into non-blocking.
		exec 3< <(exec cat 2>/dev/null) 4>/dev/null
		stdin_pid=$!
	else
		exec 3<&0 4>&1
	fi
	timeout --foreground -k 5 "$timeout" "${qemu[@]}" <&3 >&4 2>"$tmp/qemu" &
	qemu_pid=$!

	follow stdout &
	stdout_pid=$!
	follow stderr >&2 &
	qemu_status=0
	wait "$qemu_pid" || qemu_status=$?
	qemu_pid=
	wait "$stdout_pid" $! || true
}

follow()
{
	exec tail -c +1 -f -s 0.05 --pid "$qemu_pid" "$tmp/result/$1"
}

# fail STATUS MESSAGE
fail()
{
	{
		echo "$program: kernel log:"
		tr -d '\r' <"$tmp/console"
		echo "$program: $2"
	} >&2
	exit "$1"
}

verdict()
{
	if grep -qE "$SPLAT" "$tmp/console"; then
		fail $EXIT_GUEST "the kernel warned or crashed"
	elif ((qemu_status == EXIT_TIMEOUT)); then
		fail $EXIT_TIMEOUT "timed out after $timeout seconds; see --timeout"
	elif ((qemu_status == EXIT_GUEST)); then
		die "$(<"$tmp/qemu")"
	elif ((qemu_status)); then
		die "QEMU failed with status $qemu_status: $(<"$tmp/qemu")"
	elif [[ ! -s $tmp/result/status ]]; then
		fail $EXIT_GUEST "the guest stopped without a result"
	fi
	exit "$(<"$tmp/result/status")"
}

# shellcheck disable=SC2317 # called by the trap
cleanup()
{
	kill ${qemu_pid:+"$qemu_pid"} ${stdin_pid:+"$stdin_pid"} 2>/dev/null || true
	rm -rf "$tmp"
}

launch()
{
	parse_options "$@"
	command -v qemu-system-x86_64 >/dev/null ||
		die "QEMU is missing: install qemu-system-x86"
	cwd=$(pwd -P)

	tmp=$(mktemp -d -t spx-vm.XXXXXX)
	trap cleanup EXIT
	prepare
	[[ -z $out ]] || mkdir -p "$out" 2>/dev/null || die "cannot make the folder $out for --out"
	mkdir "$tmp/result"
	touch "$tmp"/console "$tmp"/result/{stdout,stderr}
	write_job >"$tmp/result/job"
	configure_qemu
	run_qemu
	verdict
}
