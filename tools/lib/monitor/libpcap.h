/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libpcap, loaded at the first capture. It brings nine more libraries, which
 * would triple the time that every spx takes to start in an emulated guest.
 */
#ifndef SPX_LIB_LIBPCAP_H
#define SPX_LIB_LIBPCAP_H

#include <pcap/pcap.h>

#include "tools/lib/base/error.h"

struct libpcap {
	typeof(pcap_open_dead_with_tstamp_precision) *open_dead_with_tstamp_precision;
	typeof(pcap_close) *close;
	typeof(pcap_dump_fopen) *dump_fopen;
	typeof(pcap_dump) *dump;
	typeof(pcap_dump_flush) *dump_flush;
	typeof(pcap_dump_close) *dump_close;
};

bool libpcap_load(struct libpcap *pcap, GError **error);

#endif /* SPX_LIB_LIBPCAP_H */
