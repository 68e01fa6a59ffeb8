# SPDX-License-Identifier: GPL-2.0
"""Checks the ICRC of each RoCEv2 frame in the given captures, and prints how many there were."""

import struct
import sys
import zlib

from scapy.contrib.roce import BTH
from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.utils import rdpcap


def icrc_over_ipv6(frame):
    """Scapy computes only IPv4's, so here it only masks the fields."""
    ip = frame[IPv6].copy()
    ip.tc, ip.fl, ip.hlim = 0xFF, 0xFFFFF, 0xFF
    ip[UDP].chksum = 0xFFFF
    ip[BTH].fecn, ip[BTH].becn, ip[BTH].resv6 = 1, 1, 0x3F
    return struct.pack("<I", zlib.crc32(b"\xff" * 8 + bytes(ip)[:-4]))


counts = {IP: 0, IPv6: 0}
for path in sys.argv[1:]:
    for number, frame in enumerate(rdpcap(path), 1):
        if BTH not in frame:
            continue
        version = IP if IP in frame else IPv6
        right = frame[BTH].compute_icrc(b"") if version is IP else icrc_over_ipv6(frame)
        if struct.pack("!I", frame[BTH].icrc) != right:
            sys.exit(f"{path}: frame {number} has a wrong ICRC")
        counts[version] += 1
print(counts[IP], counts[IPv6])
