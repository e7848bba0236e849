#!/bin/sh
# Builds a release into dist/: an archive for each platform, and their checksums. Run by `make dist`.
set -eu
: "${VERSION:?}" "${PLATFORMS:?}" "${DIST_FLAGS=}"
case $VERSION in *[!0-9A-Za-z.+_-]*)
	echo "VERSION must be like v1.2.3, not $VERSION." >&2
	exit 2 ;;
esac
export CGO_ENABLED=0
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
trap 'exit 1' INT TERM
umask 022

# build OS ARCH makes that platform's folder, with the program in it.
build() {
	folder="$stage/lodge_${VERSION}_$1_$2"
	[ ! -d "$folder" ] || return 0
	echo "Building for $1/$2" >&2
	# shellcheck disable=SC2086 # DIST_FLAGS is a list of words
	GOOS=$1 GOARCH=$2 go build $DIST_FLAGS -ldflags "-s -w -X main.version=$VERSION" -o "$folder/lodge" ./cmd/lodge
}

# notices OS ARCH prints the licences and notices of Go and of each module that is linked in. Code
# that a module has taken from elsewhere has its own, in the package's folder or one above it.
notices() {
	echo "Lodge includes the software below, unchanged. Each module's source is at https://pkg.go.dev/MODULE@VERSION."
	GOOS=$1 GOARCH=$2 go list -deps \
		-f '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}|{{.Dir}}|{{$.Dir}}{{end}}{{end}}' ./cmd/lodge >"$stage/packages"
	goroot=$(go env GOROOT)
	[ -f "$goroot/LICENSE" ] || goroot=$(dirname "$goroot") # Homebrew moves it
	echo "$(go env GOVERSION)|$goroot|$goroot" >>"$stage/packages"
	awk -F'|' '{ for (dir = $3; length(dir) >= length($2); sub("/[^/]*$", "", dir)) print $1 "|" $2 "|" dir }' "$stage/packages" |
		LC_ALL=C sort -u >"$stage/folders"
	while IFS='|' read -r module root dir; do
		find "$dir/" -maxdepth 1 -type f ! -name '*.go' \
			\( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -iname 'patents*' \) | LC_ALL=C sort >"$stage/files"
		if [ "$dir" = "$root" ] && [ ! -s "$stage/files" ]; then
			echo "$module has no licence file; its notice gives what its source says." >&2
			printf '\n\n==== %s: no licence file. Its source says:\n\n' "$module"
			grep -rhiE -A2 '^// *copyright' "$root" | awk '$0 != "--" && !seen[$0]++'
		fi
		while read -r file; do
			printf '\n\n==== %s%s: %s\n\n' "$module" "${dir#"$root"}" "${file##*/}"
			cat "$file"
		done <"$stage/files"
	done <"$stage/folders"
}

# Completions come from the program itself, so this machine's is always built.
build "$(go env GOHOSTOS)" "$(go env GOHOSTARCH)"
mkdir "$stage/completions" "$stage/dist"
"$folder/lodge" completion bash >"$stage/completions/lodge.bash"
"$folder/lodge" completion zsh >"$stage/completions/_lodge"
"$folder/lodge" completion fish >"$stage/completions/lodge.fish"

for platform in $PLATFORMS; do
	build "${platform%/*}" "${platform#*/}"
	notices "${platform%/*}" "${platform#*/}" >"$folder/THIRD-PARTY-NOTICES"
	cp -R LICENSE README.md CHANGELOG.md deploy docs examples "$stage/completions" "$folder"
	chmod -R u+w,a+rX "$folder"
	# Unpacked by root, its files must not belong to whoever has the builder's user ID.
	COPYFILE_DISABLE=1 tar --owner=0 --group=0 --numeric-owner -czf "$stage/dist/${folder##*/}.tar.gz" -C "$stage" "${folder##*/}"
done

sum=sha256sum
command -v $sum >/dev/null || sum="shasum -a 256"
(cd "$stage/dist" && $sum -- *.tar.gz >SHA256SUMS)
rm -rf dist
mv "$stage/dist" dist
cat dist/SHA256SUMS
