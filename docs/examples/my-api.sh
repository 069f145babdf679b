#!/usr/bin/env bash
# A wrapper that lets the agent call an API without seeing its key.
# Copy it to scripts/my-api.sh, change it, and then: guard trust scripts/my-api.sh
#
# Keep it narrow. It decides where the key goes, so the caller picks only from a fixed list of actions,
# and every address comes from .env rather than from the caller's environment.
set -euo pipefail

unset API_URL API_KEY
source "$(dirname "${BASH_SOURCE[0]}")/../.env"

request() {
	# -q: no ~/.curlrc, which the agent can write. The header goes by stdin, so ps does not show it.
	curl -q --fail --silent --show-error --header @- "$API_URL/$1" <<<"Authorization: Bearer $API_KEY"
}

case "${1:-}" in
fetch) request items ;;
status) request status ;;
*)
	echo "usage: $0 fetch|status" >&2
	exit 2
	;;
esac
