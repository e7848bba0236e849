#!/bin/sh
# Installs PostgreSQL's server programs unless Lodge would find some already.
# Lodge runs a cluster of its own, so no system service is wanted.
set -eu

oldest_major=13
user_prefix="${HOME:-}/.local/share/lodge/postgresql"

has() { command -v "$1" >/dev/null 2>&1; }

usable() {
	[ -x "$1/initdb" ] || return 1
	major=$("$1/postgres" --version 2>/dev/null | sed -n 's/.*(PostgreSQL) \([0-9]*\).*/\1/p')
	[ "${major:-0}" -ge "$oldest_major" ]
}

# The same places as searchPatterns in internal/embedded/postgres/binaries.go.
found() {
	for dir in /usr/lib/postgresql/*/bin /usr/pgsql-*/bin /usr/lib/postgresql*/bin \
		/usr/libexec/postgresql* /usr/local/pgsql/bin /opt/homebrew/opt/postgresql*/bin \
		/usr/local/opt/postgresql*/bin /home/linuxbrew/.linuxbrew/opt/postgresql*/bin \
		/Applications/Postgres.app/Contents/Versions/*/bin "$user_prefix/bin"; do
		usable "$dir" && return
	done
	has postgres && usable "$(dirname "$(realpath "$(command -v postgres)")")"
}

is_root() { [ "$(id -u)" -eq 0 ]; }

as_root() { if is_root; then "$@"; else sudo "$@"; fi; }

install_with_apt() {
	apt_install() { as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends "$@"; }
	# Debian creates and starts a cluster unless told not to. The setting is
	# taken back afterwards, so later installations behave as usual.
	setting=/etc/postgresql-common/createcluster.d/lodge-no-cluster.conf
	as_root apt-get update -q
	as_root mkdir -p "$(dirname "$setting")"
	trap 'as_root rm -f "$setting"' EXIT
	echo 'create_main_cluster = false' | as_root tee "$setting" >/dev/null
	apt_install postgresql
}

install_system_package() {
	if has apt-get; then
		install_with_apt
	elif has dnf; then
		as_root dnf install -y postgresql-server postgresql-contrib
	elif has zypper; then
		as_root zypper --non-interactive install postgresql-server postgresql-contrib
	elif has pacman; then
		as_root pacman -S --needed --noconfirm postgresql
	elif has apk; then
		as_root apk add postgresql postgresql-contrib
	fi
}

conda_client() {
	for client in micromamba mamba conda; do
		has "$client" && echo "$client" && return
	done
	return 1
}

if [ -n "${LODGE_POSTGRES_BIN:-}" ]; then
	usable "$LODGE_POSTGRES_BIN" && exit
	echo "LODGE_POSTGRES_BIN is set, but $LODGE_POSTGRES_BIN has no PostgreSQL server of version $oldest_major or later." >&2
	exit 1
fi
found && exit

echo "Installing PostgreSQL's server programs, as none were found." >&2
# Ways that ask for no password come first.
if ! is_root && has brew; then
	brew install postgresql@17
elif is_root || { has sudo && sudo -n true 2>/dev/null; }; then
	install_system_package
elif client=$(conda_client); then
	"$client" create -y -q -p "$user_prefix" --override-channels -c conda-forge postgresql
elif has sudo; then
	install_system_package
fi

found && exit
echo "Install PostgreSQL $oldest_major or later with its contrib modules, or set LODGE_POSTGRES_BIN to its bin directory. Without sudo, install micromamba and try again." >&2
exit 1
