#!/bin/sh
# One connection. gtlsclient exits with 0 even if it got nothing, so the download is compared.
set -e
export SSLKEYLOGFILE="$WIRETRIAL_RUN_DIR/tls-keys.log"
gtlsclient --quiet --exit-on-all-streams-close --download "$WIRETRIAL_RUN_DIR" "$@" \
    server 4433 https://server:4433/page.bin
cmp site/page.bin "$WIRETRIAL_RUN_DIR/page.bin"
