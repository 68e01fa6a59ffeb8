// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>

#include "tools/lib/monitor/libpcap.h"

#define FIND(pcap, library, name)	((pcap)->name = dlsym(library, "pcap_" #name))

/* The library is never unloaded. */
bool libpcap_load(struct libpcap *pcap, GError **error)
{
	/* Debian's name for it, and everyone else's */
	void *library = dlopen("libpcap.so.0.8", RTLD_LAZY) ?: dlopen("libpcap.so.1", RTLD_LAZY);

	if (library && FIND(pcap, library, open_dead_with_tstamp_precision) &&
	    FIND(pcap, library, close) && FIND(pcap, library, dump_fopen) &&
	    FIND(pcap, library, dump) && FIND(pcap, library, dump_flush) &&
	    FIND(pcap, library, dump_close))
		return true;
	return fail_code(error, ENOPKG, "a capture needs libpcap; install libpcap0.8");
}
