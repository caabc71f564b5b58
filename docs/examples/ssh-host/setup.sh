#!/bin/sh
# Runs on the host, in the login folder. Every step is safe to repeat.
set -eu

mkdir -p "$DIR/releases/$RELEASE"
cd "$DIR"
ln -sfn "releases/$RELEASE" current

# Install packages and restart services here, with `sudo -n` where they need it.

echo "path=$PWD/current" >&3
