#!/usr/bin/env python3
"""Sends a capture's first payloads between new sockets on loopback, at eight times the speed, and counts them.

The capture is little-endian pcap of Ethernet, IPv4 and UDP. Its own addresses are never used.
"""
import socket
import struct
import sys
import time
from collections import defaultdict
from pathlib import Path

SECONDS, SPEED = 30, 8


def stand_in() -> socket.socket:
    end = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    end.bind(("127.0.0.1", 0))
    return end


def main(path: str) -> None:
    data, at, sent = Path(path).read_bytes(), 24, 0
    ends: dict[bytes, socket.socket] = defaultdict(stand_in)
    first, began = struct.unpack_from("<I", data, at)[0], time.monotonic()
    while at < len(data):
        seconds, micros, length = struct.unpack_from("<III", data, at)
        frame, at = data[at + 16 : at + 16 + length], at + 16 + length
        if seconds - first > SECONDS:
            break
        time.sleep(max(0, began + (seconds - first + micros / 1e6) / SPEED - time.monotonic()))
        source, destination = ends[frame[26:30] + frame[34:36]], ends[frame[30:34] + frame[36:38]]
        source.sendto(frame[42:], destination.getsockname())
        sent += 1
    time.sleep(1)  # the last ones are still on their way through tcpdump
    print(sent)


if __name__ == "__main__":
    main(sys.argv[1])
