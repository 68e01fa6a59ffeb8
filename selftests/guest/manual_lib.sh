# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Runs the fenced blocks of the manual.  Documentation/contributing.md has the rules.

source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
source "$TOP/tools/guest/rdma.sh"

NOT_RUN="# Not run by the tests: "

# fences PAGE: for each block, its line's number and the words after the backquotes.
fences()
{
	awk '/^ *```/ && (inside = !inside) { sub(/^ *```/, ""); print NR, $0 }' "$TOP/$1"
}

# block_at PAGE LINE
block_at()
{
	awk -v fence="$2" 'NR > fence { if (/^ *```/) exit; print }' "$TOP/$1"
}

# manual_file PAGE NAME: the block that stands for this file.
manual_file()
{
	block_at "$1" "$(fences "$1" | awk -v name="$2" '$3 == name { print $1 }')"
}

# pages_with REGEX: the pages that have a fence with these words.
pages_with()
{
	(cd "$TOP" && grep -lE "^ *\`\`\`($1)\$" README.md Documentation/*.md)
}

# A simulation repeats exactly.  In a guest, numbers may be a third apart, so 0 matches only 0.
# alike PLACE SHOWN ACTUAL: a last line of "..." in SHOWN stands for the rest.
alike()
{
	local shown=${2%$'\n...'} actual=$3

	[[ $shown == "$2" ]] || actual=$(head -n "$(wc -l <<<"$shown")" <<<"$actual")
	if [[ $1 == host ]]; then
		[[ $shown == "$actual" ]]
		return
	fi
	jq -en --arg a "$shown" --arg b "$actual" '
		def words: gsub("[0-9]+(\\.[0-9]+)?"; "N") | gsub("\\s"; "");
		def numbers: [scan("[0-9]+(?:\\.[0-9]+)?") | tonumber];
		($a | words) == ($b | words) and
		([$a, $b | numbers] | transpose | all(3 * min >= 2 * max))' >/dev/null
}

# step PLACE COMMAND SHOWN: in this shell, where it may define what later steps use.
step()
{
	echo "$ $2"
	if [[ $2 =~ \ (h[0-9]+)\ .*\&$ ]]; then
		local server_netns

		server_netns=$(spx netns "${BASH_REMATCH[1]}")
		eval "$2"
		await_server $! "$server_netns"
	elif [[ -z $3 ]]; then
		eval "$2"
	else
		eval "$2" >.output 2>&1 || true
		cat .output
		alike "$1" "$3" "$(<.output)" || printf '%s\n' "$ $2" "$(<.output)" >>.mismatches
	fi
}

# run_console PLACE TEXT
run_console()
{
	local rows row typed='' shown=''

	mapfile -t rows <<<"$2"
	for row in "${rows[@]}"; do
		if [[ $typed == *\\ ]]; then
			typed+=$'\n'$row
		elif [[ $row == '$ '* ]]; then
			[[ -z $typed ]] || step "$1" "$typed" "$shown"
			typed=${row#$ }
			shown=
		else
			shown+=${shown:+$'\n'}$row
		fi
	done
	step "$1" "$typed" "$shown"
}

# run_page host|guest PAGE: its blocks for that place, in order, in one shell and an empty folder.
run_page()
{
	local fence language word block

	cd "$TEST_DIR" || return
	while read -r -u 3 fence language word; do
		block=$(block_at "$2" "$fence")
		echo "$2:$fence"
		case $1:$language:$word in
		*:*:*.*)
			printf '%s\n' "$block" >"$word"
			;;
		host:spx:)
			[[ $block == "$NOT_RUN"* ]] || timeout 60 spx sim - <<<"$block"
			;;
		host:c:)
			# shellcheck disable=SC2046 # the flags are separate words
			cc -fsyntax-only -Wall -Werror -D_GNU_SOURCE -I"$TOP" \
				$(pkg-config --cflags glib-2.0) -x c - <<<"$block"
			;;
		"$1:sh:$1")
			eval "$block"
			;;
		"$1:console:$1")
			run_console "$1" "$block"
			;;
		esac
	done 3< <(fences "$2")
	[[ ! -e .mismatches ]] || fail "$2 shows other output than this:"$'\n'"$(<.mismatches)"
}
